package erase

import (
	"sync"
	"time"
)

// firmwareShare is how far a drive's own methods may move the percent. The percent never falls, and must go on rising
// for hours if such a method fails at its very end and the disk is overwritten.
const firmwareShare = 0.8

// progress is that of the drive that is furthest behind, since all are erased at once.
type progress struct {
	mutex   sync.Mutex
	meters  []*meter
	percent int
	report  func(percent int)
}

// meter is one drive's progress.
type meter struct {
	progress *progress
	done     float64
}

// newMeter must be called for every drive before the first starts.
func (p *progress) newMeter() *meter {
	m := &meter{progress: p}
	p.meters = append(p.meters, m)
	return m
}

func (m *meter) raise(done float64) {
	p := m.progress
	p.mutex.Lock()
	defer p.mutex.Unlock()
	m.done = max(m.done, done)
	least := 1.0
	for _, other := range p.meters {
		least = min(least, other.done)
	}
	if percent := int(least * 100); percent > p.percent {
		p.percent = percent
		p.report(percent)
	}
}

func (m *meter) firmware(done float64) { m.raise(min(done, 1) * firmwareShare) }

// rest gives the last method all that is left.
func (m *meter) rest() func(done float64) {
	from := m.done
	return func(done float64) { m.raise(from + done*(1-from)) }
}

func (m *meter) finish() { m.raise(1) }

// withEstimatedProgress runs a command that tells nothing until it ends, and meanwhile reports the time that has
// passed. It leaves room for a drive that overruns its estimate, since Reeve gives up on an erase whose percent stalls.
func withEstimatedProgress(estimate time.Duration, report func(done float64), command func() error) error {
	const overrun = 1.25
	ended := make(chan error)
	go func() { ended <- command() }()
	start := time.Now()
	for tick := time.Tick(10 * time.Second); ; {
		select {
		case err := <-ended:
			return err
		case <-tick:
			report(float64(time.Since(start)) / (overrun * float64(estimate)))
		}
	}
}
