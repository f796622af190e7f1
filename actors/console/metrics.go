package console

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	sessions, terminals, unreachable prometheus.Gauge
	failures, bytes                  prometheus.Counter
}

func newMetrics(registerer prometheus.Registerer, maxSessions int) metrics {
	with := promauto.With(registerer)
	gauge := func(name, help string) prometheus.Gauge {
		return with.NewGauge(prometheus.GaugeOpts{Namespace: "reeve", Name: name, Help: help})
	}
	counter := func(name, help string) prometheus.Counter {
		return with.NewCounter(prometheus.CounterOpts{Namespace: "reeve", Name: name, Help: help})
	}
	gauge("console_max_sessions", "Serial sessions that this node may have open.").Set(float64(maxSessions))
	return metrics{
		sessions:    gauge("console_sessions", "Serial sessions that this node has open."),
		terminals:   gauge("console_terminals", "Terminals that are attached to this node's hosts."),
		unreachable: gauge("console_unreachable_hosts", "Hosts that need a serial session, and whose last try failed."),
		failures:    counter("console_failures_total", "Serial sessions that could not be opened, or were lost."),
		bytes:       counter("console_output_bytes_total", "Bytes that machines have sent over serial sessions."),
	}
}

// setProblem keeps the count of unreachable hosts with it. It needs the port's lock.
func (p *Port) setProblem(problem string) {
	if p.problem != "" {
		p.ports.metrics.unreachable.Dec()
	}
	if p.problem = problem; problem != "" {
		p.ports.metrics.unreachable.Inc()
	}
}
