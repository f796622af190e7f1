package actors

import "sync"

// workerPool runs up to width jobs at once. It has no goroutine while it is idle.
type workerPool struct {
	width int

	mu             sync.Mutex
	running, holds int
	queue          []func()
}

func (p *workerPool) run(job func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.queue = append(p.queue, job)
	p.startWorkers()
}

// hold starts no further goroutine until release is called.
func (p *workerPool) hold() (release func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.holds++
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.holds--
		p.startWorkers()
	}
}

// startWorkers needs the lock.
func (p *workerPool) startWorkers() {
	for p.holds == 0 && p.running < p.width && len(p.queue) > 0 {
		p.running++
		go p.work(p.pop())
	}
}

func (p *workerPool) work(job func()) {
	for {
		job()
		p.mu.Lock()
		if len(p.queue) == 0 {
			p.queue = nil
			p.running--
			p.mu.Unlock()
			return
		}
		job = p.pop()
		p.mu.Unlock()
	}
}

func (p *workerPool) pop() func() {
	job := p.queue[0]
	p.queue[0], p.queue = nil, p.queue[1:]
	return job
}
