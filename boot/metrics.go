package boot

import (
	"strconv"
	"sync/atomic"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
}

func newMetrics(registerer prometheus.Registerer) metrics {
	factory := promauto.With(registerer)
	return metrics{
		requests: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "reeve_boot_http_requests_total",
			Help: "Requests to the boot listener, by route and status code.",
		}, []string{"route", "code"}),
		durations: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "reeve_boot_http_request_duration_seconds",
			Help:    "Time to answer a request to the boot listener, by route.",
			Buckets: []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 60},
		}, []string{"route"}),
	}
}

// measured resolves each label once, so that a request costs no look-up.
func (m metrics) measured(route string, handle gin.HandlerFunc) gin.HandlerFunc {
	duration := m.durations.WithLabelValues(route)
	var byCode [600]atomic.Pointer[prometheus.Counter]
	counter := func(code int) prometheus.Counter {
		if known := byCode[code].Load(); known != nil {
			return *known
		}
		made := m.requests.WithLabelValues(route, strconv.Itoa(code))
		byCode[code].Store(&made)
		return made
	}
	return func(c *gin.Context) {
		began := time.Now()
		handle(c)
		duration.Observe(time.Since(began).Seconds())
		counter(c.Writer.Status()).Inc()
	}
}
