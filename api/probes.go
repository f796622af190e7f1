package api

import (
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
)

// addProbes adds the routes for load balancers and Prometheus. They need no token, and so cause no query.
func (s *Server) addProbes() {
	const maxScrapes = 16
	methods := []string{http.MethodGet, http.MethodHead}
	s.router.engine.Match(methods, "/healthz", func(c *gin.Context) { c.String(http.StatusOK, "ok\n") })
	// Failing commits and a full disk leave a node ready while it has its lease. Every node shares the database, so a
	// load balancer would drop them all, and with them the boot requests, the reads and the operator.
	s.router.engine.Match(methods, "/readyz", func(c *gin.Context) {
		if err := s.options.Fleet.Ready(); err != nil {
			problem.Write(c.Writer, problem.New(wire.CodeUnavailable, err.Error()))
			return
		}
		c.String(http.StatusOK, "ok\n")
	})
	s.router.engine.GET("/metrics",
		gin.WrapH(promhttp.HandlerFor(s.options.Registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes})))
}
