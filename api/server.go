package api

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/reeve/actors"
	"example.com/reeve/api/admission"
	"example.com/reeve/api/auth"
	"example.com/reeve/api/eventfeed"
	"example.com/reeve/api/housekeeping"
	"example.com/reeve/api/warnings"
	"example.com/reeve/api/webhooks"
	"example.com/reeve/boot/agentfiles"
	"example.com/reeve/boot/proxies"
	"example.com/reeve/persistence"
)

// Options are the parts that the API is made of.
type Options struct {
	Fleet      *actors.Fleet
	Store      *persistence.Store
	AdminToken string
	// SecretKey keys the fingerprints of requests, which are stored and may cover a password.
	SecretKey string
	// RateLimit is the requests a second of each tenant and each named operator token; zero is no limit.
	RateLimit int
	// TrustedProxies tell a caller's address, for the audit trail.
	TrustedProxies proxies.Trusted
	// EventRetention is how long events are kept; zero is for good.
	EventRetention time.Duration
	// AuditRetention is how long the audit trail is kept; zero is for good.
	AuditRetention time.Duration
	// MaxConnections is how many connections the listener takes; zero is any number.
	MaxConnections int
	// KeepConnection, if set, is given the context of each request that has been admitted. Until release is called,
	// the listener does not close that connection to make room for another.
	KeepConnection func(context.Context) (release func())
	// KeyRetention is how long idempotency keys are kept; zero is [DefaultKeyRetention].
	KeyRetention time.Duration
	// AgentFiles is looked at before anything is asked that needs the agent.
	AgentFiles agentfiles.Folder
	Registry   *prometheus.Registry
	Logger     *slog.Logger
	Version    string
}

// Server answers the API listener's requests.
type Server struct {
	options     Options
	metrics     metrics
	router      *router
	watchers    *watchers
	housekeeper *housekeeping.Housekeeper

	stop  context.CancelFunc
	loops sync.WaitGroup
}

// New makes the API, and starts to follow, to deliver and to prune the events.
func New(options Options) (*Server, error) {
	if options.AdminToken == "" {
		return nil, errors.New("the API needs an admin token")
	}
	closing, stop := context.WithCancel(context.Background())
	throttled := newThrottledLog(options.Logger)
	tokens := auth.NewAuthenticator(options.Store.Identity, options.AdminToken, options.RateLimit)
	feed := eventfeed.New(options.Store.Events, tokens.RecheckWatched, throttled.warn)

	s := &Server{options: options, stop: stop}
	limits := admission.NewLimits(options.MaxConnections, tokens)
	s.watchers = &watchers{feed: feed, tokens: tokens, closing: closing}
	s.metrics = newMetrics(options.Registry, limits)
	s.router = newRouter(&gate{tokens: tokens, limits: limits, keepConnection: options.KeepConnection,
		proxies: options.TrustedProxies, secretKey: options.SecretKey, log: throttled}, s.metrics.measure, s.recoverPanics)

	shared := &service{fleet: options.Fleet, store: options.Store, agentFiles: options.AgentFiles, log: options.Logger}
	checker := &warnings.Checker{
		Store: options.Store, AgentFiles: options.AgentFiles, ReleaseErase: options.Fleet.Env().ReleaseErase,
		ExposedHosts: s.metrics.exposedHosts,
	}
	(&siteService{shared, options.Version, checker}).addRoutes(s.router)
	(&hostService{shared}).addRoutes(s.router)
	(&importService{shared, newImportSlots()}).addRoutes(s.router)
	(&instanceService{shared, s.watchers}).addRoutes(s.router)
	(&explanationService{shared}).addRoutes(s.router)
	(&historyService{shared}).addRoutes(s.router)
	(&streamService{service: shared, watchers: s.watchers, droppedReaders: s.metrics.droppedReaders}).addRoutes(s.router)
	(&serialConsoleService{shared, s.watchers, s.metrics.droppedReaders}).addRoutes(s.router)
	(&tenantService{shared}).addRoutes(s.router)
	(&operatorTokenService{shared}).addRoutes(s.router)
	(&baselineService{shared}).addRoutes(s.router)
	(&tenantTokenService{shared}).addRoutes(s.router)
	webhookClient := webhooks.NewClient(options.Version)
	(&webhookService{shared, webhookClient}).addRoutes(s.router)
	shared.addAuditRoute(s.router)
	shared.addUsageRoute(s.router)
	shared.addCapacityRoute(s.router)
	shared.addImageRoutes(s.router)
	shared.addSSHKeyRoutes(s.router)
	s.addConsole()
	s.addProbes()
	s.router.addDocument()

	s.housekeeper = &housekeeping.Housekeeper{
		Store: options.Store, Tokens: tokens, Warnings: checker, Leads: options.Fleet.Leads,
		Warn: throttled.warn, Logger: options.Logger,
		EventRetention: options.EventRetention, AuditRetention: options.AuditRetention,
		KeyRetention: cmp.Or(options.KeyRetention, DefaultKeyRetention),
	}
	s.loops.Go(func() { feed.Run(closing) })
	s.loops.Go(func() { s.housekeeper.Run(persistence.ForOperators(closing)) })
	dispatcher := webhooks.NewDispatcher(webhooks.Options{
		Store: options.Store.Webhooks, Events: options.Store.Events, Client: webhookClient, Lead: options.Fleet.Lead,
		Describe: shared.webhookMessage, Warn: throttled.warn, Logger: options.Logger, Registerer: options.Registry,
	})
	s.loops.Go(func() {
		defer webhookClient.Close()
		dispatcher.Run(persistence.ForOperators(closing))
	})
	return s, nil
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.router.engine.ServeHTTP(w, r) }

// Close ends the waits, the streams, the terminals and the background work. Other requests are still answered.
func (s *Server) Close() {
	s.stop()
	s.loops.Wait()
}
