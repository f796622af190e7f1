package console

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// A node writes at most one batch of recordings in each interval, however much its machines print.
const (
	saveInterval  = 500 * time.Millisecond
	maxBatchBytes = 2 << 20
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
	// saving keeps two batches from overtaking each other.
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
		err := s.saveBatch(context.Background())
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

func (s *saver) saveBatch(ctx context.Context) error {
	s.saving.Lock()
	defer s.saving.Unlock()
	var batch []Page
	taken, size := map[*Port][]Page{}, 0
	// Those that wait now, so that no port is in the batch twice.
	for left := s.waiting(); left > 0 && size < maxBatchBytes; left-- {
		port := s.next()
		for _, page := range port.takePages() {
			batch, taken[port], size = append(batch, page), append(taken[port], page), size+len(page.Text)
		}
	}
	if len(batch) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	err := s.store.SaveConsolePages(ctx, batch)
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
		if err := s.saveBatch(ctx); err != nil || s.waiting() == 0 {
			return err
		}
	}
}
