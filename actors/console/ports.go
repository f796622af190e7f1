package console

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"example.com/reeve/actors/driver"
)

// MaxSessions is the most serial sessions that a node holds. An eighth is kept for terminals.
const MaxSessions = 4096

// Options are the parts that a node's ports share.
type Options struct {
	Drivers driver.Picker
	Store   Store
	// HasLease says whether this node can be sure that it still owns its hosts.
	HasLease func() bool
	// MaxSessions is zero for [MaxSessions].
	MaxSessions int
	Logger      *slog.Logger
	Registerer  prometheus.Registerer
}

// Ports makes the ports of one node.
type Ports struct {
	options Options
	saver   saver
	// sessions counts those that are open or being opened.
	sessions atomic.Int64
	// running holds a count for each port that has a goroutine.
	running sync.WaitGroup
	metrics metrics
}

// NewPorts starts nothing.
func NewPorts(options Options) *Ports {
	options.MaxSessions = cmp.Or(options.MaxSessions, MaxSessions)
	return &Ports{
		options: options,
		saver:   saver{store: options.Store, log: options.Logger, queued: map[*Port]bool{}},
		metrics: newMetrics(options.Registerer, options.MaxSessions),
	}
}

// New makes a host's port, which does nothing once the context has ended.
func (p *Ports) New(ctx context.Context, host string) *Port {
	return &Port{
		ports: p, owned: ctx, host: host, recording: recording{host: host},
		outputPace: rate.NewLimiter(outputBytesPerSecond, outputBurstBytes),
		inputPace:  rate.NewLimiter(inputBytesPerSecond, MaxInput),
	}
}

// Close waits for the ports, whose contexts must have ended, and saves what they have recorded.
func (p *Ports) Close(ctx context.Context) {
	stopped := make(chan struct{})
	go func() {
		p.running.Wait()
		close(stopped)
	}()
	select {
	case <-stopped:
	case <-ctx.Done():
	}
	if err := p.saver.close(ctx); err != nil {
		p.options.Logger.Warn("the end of some serial consoles' recordings is lost", "error", err)
	}
}

// takeSession says whether there is room for another.
func (p *Ports) takeSession(forTerminal bool) bool {
	limit := p.options.MaxSessions
	if !forTerminal {
		limit -= limit / 8
	}
	if p.sessions.Add(1) > int64(limit) {
		p.sessions.Add(-1)
		return false
	}
	return true
}
