package actors

import "sync"

// lane runs up to width jobs at once. It has no goroutine while it is idle.
type lane struct {
	width int

	mu             sync.Mutex
	running, holds int
	queue          []func()
}

func (l *lane) run(job func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.queue = append(l.queue, job)
	l.staff()
}

// hold starts no further goroutine until release is called.
func (l *lane) hold() (release func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.holds++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.holds--
		l.staff()
	}
}

// staff needs the lock.
func (l *lane) staff() {
	for l.holds == 0 && l.running < l.width && len(l.queue) > 0 {
		l.running++
		go l.work(l.pop())
	}
}

func (l *lane) work(job func()) {
	for {
		job()
		l.mu.Lock()
		if len(l.queue) == 0 {
			l.queue = nil
			l.running--
			l.mu.Unlock()
			return
		}
		job = l.pop()
		l.mu.Unlock()
	}
}

func (l *lane) pop() func() {
	job := l.queue[0]
	l.queue[0], l.queue = nil, l.queue[1:]
	return job
}
