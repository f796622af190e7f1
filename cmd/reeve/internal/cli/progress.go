package cli

import (
	"fmt"
	"strings"
	"sync"
	"time"
)

const (
	redrawInterval = 120 * time.Millisecond
	clearLine      = "\r\x1b[K"
)

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// progress reports on something slow. Its notes stay; below them, on a terminal only, one line
// is drawn again and again.
type progress struct {
	log     *output
	started time.Time
	stop    func()

	mu     sync.Mutex
	status func() string
}

func startProgress(o *output) *progress {
	p := &progress{log: o, started: time.Now(), stop: func() {}}
	if o.terminal == nil {
		return p
	}
	done, gone := make(chan struct{}), make(chan struct{})
	p.stop = sync.OnceFunc(func() {
		close(done)
		<-gone
		o.write(clearLine)
	})
	go func() {
		defer close(gone)
		ticker := time.NewTicker(redrawInterval)
		defer ticker.Stop()
		for frame := 0; ; frame++ {
			select {
			case <-done:
				return
			case <-ticker.C:
				p.draw(spinner[frame%len(spinner)])
			}
		}
	}()
	return p
}

func (p *progress) draw(symbol rune) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.status != nil {
		// A line that wraps cannot be taken back, and the terminal's echo of Ctrl-C needs room too.
		line := truncate(plain(p.status()), max(p.log.width(), narrowest)-len("* ^C "))
		p.log.write(clearLine + p.log.paint(string(symbol), busy) + " " + line)
	}
}

// show sets the live line. The function is called from another goroutine.
func (p *progress) show(status func() string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.status = status
}

// note prints a line that stays, after the time since the start.
func (p *progress) note(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.log.terminal != nil {
		p.log.write(clearLine)
	}
	elapsed := age(p.started)
	for _, line := range wrap(plain(text), p.log.width()-len("12m34s  ")) {
		p.log.say("%6s  %s", elapsed, line)
		elapsed = ""
	}
}

func bar(done, total int) string {
	const length = 24
	share := min(float64(done)/float64(max(total, 1)), 1)
	filled := int(share * length)
	return fmt.Sprintf("%s%s %3.0f%%", strings.Repeat("█", filled), strings.Repeat("░", length-filled), share*100)
}
