package boot

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/boot/agent/protocol"
	"example.com/reeve/boot/agentfiles"
	"example.com/reeve/boot/proxies"
)

// Fleet takes a machine's request to its host's actor. An error is a
// *spec.RequestError, or else means that the machine should try again.
type Fleet interface {
	// Boot also answers for a MAC that no host has.
	Boot(ctx context.Context, mac spec.MAC, request lifecycle.BootRequest) (lifecycle.BootAnswer, error)
	Signal(ctx context.Context, host string, signal lifecycle.Signal) error
	Progress(ctx context.Context, host string, progress lifecycle.ScriptProgress) error
	// Agent takes a lifecycle.AgentHello or a lifecycle.AgentReport.
	Agent(ctx context.Context, host string, message lifecycle.Message) (lifecycle.AgentAnswer, error)
	Seed(ctx context.Context, host string, token spec.Secret) (lifecycle.Seed, error)
}

// Options configure the boot listener's handler. Only Fleet is required.
type Options struct {
	Fleet Fleet
	// BootURL is the base of the URLs in scripts. Empty takes it from each request's Host.
	BootURL string
	// TrustedProxies tell a machine's address. One that cannot be told matches no host's bootAddresses.
	TrustedProxies proxies.Trusted
	// RetryDelay is the entry script's first pause after a script has failed.
	RetryDelay time.Duration
	// FilesDir is served under /files/.
	FilesDir string
	// IPXEDir holds the iPXE builds served under /ipxe/. Empty means the system's.
	IPXEDir string
	// AgentFiles is served under /agent/. AgentKernelArgs end the agent's kernel line.
	AgentFiles      agentfiles.Folder
	AgentKernelArgs string
	// MaxDownloads is how many files may be sent at once; zero is any number.
	MaxDownloads int
	// KeepConnection, if set, is given the context of each download. Until release is called, the listener does not
	// close that connection to make room for another.
	KeepConnection func(context.Context) (release func())
	Registerer     prometheus.Registerer
}

type handler struct {
	Options
	seeds     *seeds
	downloads *downloads
}

// New returns the handler of the boot listener.
func New(options Options) http.Handler {
	options.BootURL = strings.TrimRight(options.BootURL, "/")
	h := &handler{Options: options, seeds: newSeeds(), downloads: newDownloads(options.MaxDownloads)}

	gin.SetMode(gin.ReleaseMode)
	// Without gin's logger and recovery, both of which print request paths.
	router := gin.New()
	router.RedirectTrailingSlash = false
	router.HandleMethodNotAllowed = true

	m := newMetrics(options.Registerer)
	read := []string{http.MethodGet, http.MethodHead}
	router.Match(read, entryPath, m.measured("entry", h.entry()))
	router.Match(read, "/api/v0/pxe/boot", m.measured("boot", h.boot))
	router.Match(read, attemptRoute+seedFolder+":document", m.measured("cloud-init", h.seed))
	router.Match(read, filesPath+"*name", m.measured("files", h.file))
	router.Match(read, "/ipxe/*name", m.measured("ipxe", h.ipxeBuild))
	router.Match(read, agentFilesPath+"*name", m.measured("agent-files", h.agentFile))
	router.POST(attemptRoute+agentFolder+protocol.JobPath, m.measured("agent-job", h.agentJob))
	router.POST(attemptRoute+agentFolder+protocol.ReportPath, m.measured("agent-report", h.agentReport))
	router.Match([]string{http.MethodGet, http.MethodPost}, attemptRoute+progressName, m.measured("progress", h.progress))
	for _, kind := range []lifecycle.SignalKind{
		lifecycle.SignalPhoneHome, lifecycle.SignalInstalled, lifecycle.SignalFailed,
	} {
		router.Match([]string{http.MethodGet, http.MethodPost}, attemptRoute+string(kind),
			m.measured(string(kind), h.signal(kind)))
	}
	router.NoRoute(m.measured("other", func(c *gin.Context) {
		refuse(c, http.StatusNotFound, "this is Reeve's boot listener, where machines start at "+entryPath+
			"; the API has a listener of its own")
	}))
	router.NoMethod(m.measured("other", func(c *gin.Context) {
		refuse(c, http.StatusMethodNotAllowed, "use one of "+c.Writer.Header().Get("Allow"))
	}))
	return router
}
