package api

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"example.com/reeve/api/admission"
)

type metrics struct {
	requests       *prometheus.CounterVec
	duration       *prometheus.HistogramVec
	droppedReaders prometheus.Counter
	exposedHosts   prometheus.Gauge
}

func newMetrics(registerer prometheus.Registerer, limits *admission.Limits) metrics {
	with := promauto.With(registerer)
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "reeve_api_watches",
		Help: "Open event streams and terminals, and requests that wait for an instance."}, limits.OpenWatches)
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "reeve_api_terminals",
		Help: "Terminals that are attached to serial consoles through this node."}, limits.OpenTerminals)
	return metrics{
		requests: with.NewCounterVec(prometheus.CounterOpts{Name: "reeve_api_http_requests_total",
			Help: "Requests that the API listener has answered."}, []string{"route", "method", "code"}),
		duration: with.NewHistogramVec(prometheus.HistogramOpts{Name: "reeve_api_http_request_duration_seconds",
			Help:    "Time to answer an API request. Streams, terminals and waits for an instance are left out.",
			Buckets: prometheus.ExponentialBuckets(0.0005, 2.5, 12)}, []string{"route", "method"}),
		droppedReaders: with.NewCounter(prometheus.CounterOpts{Name: "reeve_api_slow_readers_dropped_total",
			Help: "Event streams and terminals that were ended because their reader had stalled."}),
		exposedHosts: with.NewGauge(prometheus.GaugeOpts{Name: "reeve_exposed_hosts",
			Help: "Hosts without boot addresses on a site with several tenants."}),
	}
}

// untimed marks, in gin's context, a request whose length is the caller's choice.
type untimed struct{}

var knownMethods = []string{
	http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete,
}

// statusCallerLeft keeps callers that gave up from counting as server errors. It is nginx's number.
const statusCallerLeft = 499

// measure takes no label from what a caller typed.
func (m *metrics) measure(c *gin.Context) {
	began, connection := time.Now(), c.Request.Context()
	c.Next()
	route, method, status := c.FullPath(), c.Request.Method, c.Writer.Status()
	if route == "" {
		route = "unmatched"
	}
	if !slices.Contains(knownMethods, method) {
		method = "other"
	}
	if status == http.StatusServiceUnavailable && connection.Err() != nil {
		status = statusCallerLeft
	}
	m.requests.WithLabelValues(route, method, strconv.Itoa(status)).Inc()
	if !c.GetBool(untimed{}) {
		m.duration.WithLabelValues(route, method).Observe(time.Since(began).Seconds())
	}
}
