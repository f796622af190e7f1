package fair

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// Semaphore gives out permits, of which one caller holds only a few. A caller's other requests queue behind its own,
// so a newcomer waits behind a few of each caller's, however many they have sent.
// On a nil Semaphore, Acquire has no limit.
type Semaphore struct {
	each int64
	all  *semaphore.Weighted

	mutex   sync.Mutex
	callers map[string]*caller
}

type caller struct {
	permits *semaphore.Weighted
	// requests counts those that hold a permit or wait for one.
	requests int
}

// NewSemaphore has some permits in all, and fewer for each caller.
func NewSemaphore(each, all int64) *Semaphore {
	return &Semaphore{each: each, all: semaphore.NewWeighted(all), callers: map[string]*caller{}}
}

// Acquire waits for a permit until the context ends. Only the first call of release counts.
func (s *Semaphore) Acquire(ctx context.Context, name string) (release func(), err error) {
	if s == nil {
		return func() {}, nil
	}
	own := s.enter(name)
	if err := own.permits.Acquire(ctx, 1); err != nil {
		s.leave(name)
		return nil, err
	}
	if err := s.all.Acquire(ctx, 1); err != nil {
		own.permits.Release(1)
		s.leave(name)
		return nil, err
	}
	return s.releasing(name, own, 1), nil
}

// TryAcquire takes several permits, unless it would have to wait for them.
func (s *Semaphore) TryAcquire(name string, permits int64) (release func(), ok bool) {
	own := s.enter(name)
	if !own.permits.TryAcquire(permits) {
		s.leave(name)
		return nil, false
	}
	if !s.all.TryAcquire(permits) {
		own.permits.Release(permits)
		s.leave(name)
		return nil, false
	}
	return s.releasing(name, own, permits), true
}

func (s *Semaphore) releasing(name string, own *caller, permits int64) func() {
	return sync.OnceFunc(func() {
		s.all.Release(permits)
		own.permits.Release(permits)
		s.leave(name)
	})
}

func (s *Semaphore) enter(name string) *caller {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.callers[name] == nil {
		s.callers[name] = &caller{permits: semaphore.NewWeighted(s.each)}
	}
	s.callers[name].requests++
	return s.callers[name]
}

func (s *Semaphore) leave(name string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.callers[name].requests--; s.callers[name].requests == 0 {
		delete(s.callers, name)
	}
}
