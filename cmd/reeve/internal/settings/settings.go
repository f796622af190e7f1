package settings

import (
	"cmp"
	"io"
	"log/slog"
	"net/netip"
	"path/filepath"
	"time"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/boot/agentfiles"
	"example.com/reeve/cmd/reeve/internal/datadir"
)

// LogFormat is how log lines are written.
type LogFormat string

// The values of log_format.
const (
	LogText LogFormat = "text"
	LogJSON LogFormat = "json"
)

// Settings are the settings of one node. table.go explains each.
type Settings struct {
	DataDir              string
	DatabaseURL          string
	SecretKey            string
	EventRetention       time.Duration
	AuditRetention       time.Duration
	IdempotencyRetention time.Duration
	TenantStorageMiB     int

	APIListen      string
	AdminToken     string
	APITLSCertFile string
	APITLSKeyFile  string
	APIRateLimit   int
	TrustedProxies []netip.Prefix

	BootListen         string
	BootURL            string
	BootFilesDir       string
	ProxyDHCPInterface string
	IPXEDir            string

	AgentDir        string
	AgentKernelArgs string
	RescueScript    string

	ProvisioningQuietWindow time.Duration
	ProvisioningDeadline    time.Duration
	MaxProvisioningServes   int
	ProvisioningRetryDelay  time.Duration
	ProvisioningBootTimeout time.Duration

	PowerPollInterval       time.Duration
	PowerMismatchReadings   int
	PowerMaxAttempts        int
	PowerSettleTimeout      time.Duration
	GracefulShutdownTimeout time.Duration

	PowerDownWait             time.Duration
	ReprovisioningStepTimeout time.Duration

	BMCTimeout       time.Duration
	BMCRetryInterval time.Duration
	BMCCAFile        string

	ReleaseErase       lifecycle.EraseMode
	ReleaseEraseScript string
	ReleaseHold        bool

	NodeName      string
	AdvertiseURL  string
	LeaseDuration time.Duration

	LogLevel  slog.Level
	LogFormat LogFormat
}

// Defaults are the settings of a Reeve that is given none.
func Defaults() Settings {
	return Settings{
		DataDir:                   datadir.Default(),
		EventRetention:            720 * time.Hour,
		AuditRetention:            365 * 24 * time.Hour,
		IdempotencyRetention:      24 * time.Hour,
		TenantStorageMiB:          256,
		APIListen:                 "127.0.0.1:8470",
		APIRateLimit:              1000,
		BootListen:                "127.0.0.1:8471",
		ProvisioningQuietWindow:   15 * time.Minute,
		ProvisioningDeadline:      60 * time.Minute,
		MaxProvisioningServes:     4,
		ProvisioningRetryDelay:    30 * time.Second,
		ProvisioningBootTimeout:   15 * time.Minute,
		PowerPollInterval:         60 * time.Second,
		PowerMismatchReadings:     2,
		PowerMaxAttempts:          3,
		PowerSettleTimeout:        2 * time.Minute,
		GracefulShutdownTimeout:   5 * time.Minute,
		PowerDownWait:             2 * time.Minute,
		ReprovisioningStepTimeout: 30 * time.Minute,
		BMCTimeout:                30 * time.Second,
		BMCRetryInterval:          5 * time.Second,
		ReleaseErase:              lifecycle.EraseNone,
		LeaseDuration:             10 * time.Second,
		LogLevel:                  slog.LevelInfo,
		LogFormat:                 LogText,
	}
}

// AgentFolder is agent_dir, or its default.
func (s *Settings) AgentFolder() agentfiles.Folder {
	return agentfiles.Folder(cmp.Or(s.AgentDir, filepath.Join(s.DataDir, "agent")))
}

// Logger writes to w as log_level and log_format say.
func (s *Settings) Logger(w io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: s.LogLevel}
	if s.LogFormat == LogJSON {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}
