package api

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"example.com/reeve/actors"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
)

// Options are the parts that the API is made of.
type Options struct {
	Fleet      *actors.Fleet
	Store      *persistence.Store
	AdminToken string
	// SecretKey keys the fingerprints of requests, which are stored and may cover a password.
	SecretKey string
	// RateLimit is the requests a second of each token but the admin token; zero is no limit.
	RateLimit int
	// EventRetention is how long events are kept; zero is for good.
	EventRetention time.Duration
	Registry       *prometheus.Registry
	Logger         *slog.Logger
	Version        string
}

// Server answers the API listener's requests.
type Server struct {
	fleet   *actors.Fleet
	store   *persistence.Store
	log     *slog.Logger
	options Options

	router    *gin.Engine
	huma      huma.API
	metrics   metrics
	eventFeed *eventFeed

	rates rates
	// lookups, work and watches bound the token checks, the requests, and the waits and streams.
	lookups, work, watches *budget
	// importing lets one inventory at a time into memory.
	importing chan struct{}
	// warningLimit keeps an outage from flooding the log.
	warningLimit rate.Sometimes

	closing context.Context
	close   context.CancelFunc
	loops   sync.WaitGroup
}

// New makes the API, and starts to follow and to prune the events.
func New(options Options) (*Server, error) {
	if options.AdminToken == "" {
		return nil, errors.New("the API needs an admin token")
	}
	s := &Server{fleet: options.Fleet, store: options.Store, log: options.Logger, options: options,
		lookups: newBudget(maxLookups), work: newBudget(maxWork), watches: newBudget(maxWatches),
		importing: make(chan struct{}, 1), warningLimit: rate.Sometimes{Interval: 5 * time.Second}}
	s.closing, s.close = context.WithCancel(context.Background())
	s.rates.perSecond = options.RateLimit
	s.metrics = newMetrics(options.Registry, s)
	s.eventFeed = newEventFeed(s.store, s.warnThrottled)
	if err := s.addRoutes(); err != nil {
		return nil, err
	}
	s.loops.Go(func() { s.eventFeed.run(s.closing) })
	s.loops.Go(func() { s.runHousekeeping(s.closing) })
	return s, nil
}

func (s *Server) addRoutes() error {
	gin.SetMode(gin.ReleaseMode)
	s.router = gin.New()
	// A name with an escaped slash must not reach another route.
	s.router.UseRawPath, s.router.RedirectTrailingSlash, s.router.HandleMethodNotAllowed = true, false, true
	s.router.Use(s.measure, s.recoverPanics)
	s.router.NoRoute(func(c *gin.Context) {
		writeProblem(c.Writer, newProblem(wire.CodeNotFound, "there is no such route; /openapi.json lists them"))
	})
	s.router.NoMethod(func(c *gin.Context) {
		writeProblem(c.Writer, newProblem(wire.CodeMethodNotAllowed, "this route takes only "+c.Writer.Header().Get("Allow")))
	})
	s.huma = humagin.New(s.router, humaConfig())

	s.addHostRoutes()
	s.addHostActionRoutes()
	s.addImportRoute()
	s.addInstanceRoutes()
	s.addInstanceChangeRoutes()
	s.addExplanationRoutes()
	s.addHistoryRoutes()
	s.addStreamRoute()
	s.addTenantRoutes()
	s.addTokenRoutes()
	s.addBaselineRoutes()
	s.addSiteRoutes()
	s.addConsole()
	s.addProbes()
	return s.addDocument()
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.router.ServeHTTP(w, r) }

// Close ends the waits, the streams and the background work. Other requests are still answered.
func (s *Server) Close() {
	s.close()
	s.loops.Wait()
}

// warnThrottled logs a fault that is likely to repeat, unless it only says that the caller has left.
func (s *Server) warnThrottled(message string, err error) {
	if !errors.Is(err, context.Canceled) {
		s.warningLimit.Do(func() { s.log.Warn(message, "error", err) })
	}
}
