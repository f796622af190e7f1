package webhooks

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	stored "example.com/reeve/persistence/webhooks"
)

// metrics has its gauges from the database, so every node gives the same, and a deleted webhook leaves no series.
type metrics struct {
	// webhooks is as of the last survey.
	webhooks          atomic.Pointer[[]stored.Progress]
	failing, lag      *prometheus.Desc
	delivered, failed prometheus.Counter
}

func newMetrics(registerer prometheus.Registerer) *metrics {
	requests := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "reeve_webhook_requests_total",
		Help: "Requests that this node has made to webhooks, without tests."}, []string{"result"})
	m := &metrics{
		failing: prometheus.NewDesc("reeve_webhook_failing_seconds",
			"For how long a webhook's receiver has taken no message that it was sent, or 0.", []string{"webhook"}, nil),
		lag: prometheus.NewDesc("reeve_webhook_lag_seconds",
			"Age of the event that a webhook is being sent, or 0.", []string{"webhook"}, nil),
		delivered: requests.WithLabelValues("delivered"), failed: requests.WithLabelValues("failed"),
	}
	m.webhooks.Store(new([]stored.Progress))
	registerer.MustRegister(requests, m)
	return m
}

func (m *metrics) count(answer Answer) {
	if answer.Problem == "" {
		m.delivered.Inc()
	} else {
		m.failed.Inc()
	}
}

// Describe implements prometheus.Collector.
func (m *metrics) Describe(to chan<- *prometheus.Desc) {
	to <- m.failing
	to <- m.lag
}

// Collect implements prometheus.Collector.
func (m *metrics) Collect(to chan<- prometheus.Metric) {
	for _, webhook := range *m.webhooks.Load() {
		to <- prometheus.MustNewConstMetric(m.failing, prometheus.GaugeValue, webhook.FailingFor.Seconds(), webhook.Name)
		to <- prometheus.MustNewConstMetric(m.lag, prometheus.GaugeValue, webhook.Lag.Seconds(), webhook.Name)
	}
}
