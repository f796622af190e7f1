package console

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// saveInterval is the pause after a round, in which each port that waited has been saved.
	saveInterval = 500 * time.Millisecond
	// A round is written in small batches, since each is copied several times on its way. With batchInterval between
	// them, that bounds what a node writes, however much its machines print.
	maxBatchBytes = 128 << 10
	batchInterval = 25 * time.Millisecond
	storeTimeout  = 5 * time.Second
)

// Store keeps the recordings.
type Store interface {
	// SaveConsolePages stores or replaces pages, and drops what each host then has beyond [MaxRecordingBytes].
	SaveConsolePages(ctx context.Context, pages []Page) error
	// ConsolePages gives the stored pages of an attempt, in order.
	ConsolePages(ctx context.Context, host, attempt string) ([]Page, error)
}

// saver writes the ports' pages, each port in its turn. It has a goroutine only while some wait.
type saver struct {
	store Store
	log   *slog.Logger

	mu      sync.Mutex
	queue   []*Port
	queued  map[*Port]bool
	running bool
	closed  bool
	// saving keeps two rounds from overtaking each other.
	saving sync.Mutex
}

// add notes that a port has something to save.
func (s *saver) add(port *Port) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.queued[port] {
		s.queue, s.queued[port] = append(s.queue, port), true
	}
	if !s.running {
		s.running = true
		go s.run()
	}
}

func (s *saver) run() {
	for failing := false; s.goesOn(); time.Sleep(saveInterval) {
		err := s.saveRound(context.Background())
		if err != nil && !failing {
			s.log.Warn("serial consoles' recordings wait in memory, as far as they fit", "error", err)
		}
		failing = err != nil
	}
}

func (s *saver) goesOn() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running = len(s.queue) > 0 && !s.closed
	return s.running
}

func (s *saver) next() *Port {
	s.mu.Lock()
	defer s.mu.Unlock()
	port := s.queue[0]
	s.queue[0], s.queue = nil, s.queue[1:]
	delete(s.queued, port)
	return port
}

func (s *saver) waiting() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.queue)
}

// saveRound is for the ports that wait now, so that none is in a batch twice.
func (s *saver) saveRound(ctx context.Context) error {
	s.saving.Lock()
	defer s.saving.Unlock()
	for left := s.waiting(); left > 0; {
		taken := map[*Port][]Page{}
		for size := 0; left > 0 && size < maxBatchBytes; left-- {
			port := s.next()
			for _, page := range port.takePages() {
				taken[port], size = append(taken[port], page), size+len(page.Text)
			}
		}
		if err := s.saveBatch(ctx, taken); err != nil {
			return err
		}
		if left > 0 {
			sleep(ctx, batchInterval)
		}
	}
	return nil
}

func (s *saver) saveBatch(ctx context.Context, taken map[*Port][]Page) error {
	if len(taken) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	err := s.store.SaveConsolePages(ctx, slices.Concat(slices.Collect(maps.Values(taken))...))
	if err != nil {
		for port, pages := range taken {
			port.takeBackPages(pages)
		}
	}
	return err
}

// close saves what is left, and gives up at the first error.
func (s *saver) close(ctx context.Context) error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	for {
		if err := s.saveRound(ctx); err != nil || s.waiting() == 0 {
			return err
		}
	}
}
