package driver

import (
	"context"
	"log/slog"
	"time"

	"example.com/reeve/actors/spec"
)

// Driver speaks one protocol to any number of BMCs. It is safe for concurrent use.
type Driver interface {
	Identifier
	PowerController
	BootController
}

// Identifier finds out which machine is behind an endpoint.
type Identifier interface {
	// Identify finds the system and what it can do. Once the access has a SystemURI, it reads that
	// system again and chooses no other.
	Identify(ctx context.Context, access Access) (System, error)
}

// PowerController reads and switches a system's power.
type PowerController interface {
	// Read is the poll, so it should cost the BMC a single request.
	Read(ctx context.Context, access Access) (Reading, error)
	// Reset carries out PowerOn, GracefulOff, ForceOff or WarmRestart. It succeeds if the system is in
	// the wanted state already. Only a [TaskReader] may return a task, when the BMC starts one.
	Reset(ctx context.Context, access Access, command Command) (task string, err error)
}

// BootController chooses the device that a system boots from.
type BootController interface {
	// SetBoot sets the override BootNetwork or BootDisk, and reads it back. An empty mode keeps the
	// system's own. The result says whether the override holds for every boot and not only the next.
	SetBoot(ctx context.Context, access Access, command Command, mode BootMode) (stays bool, err error)
}

// Picker finds the driver for a BMC.
type Picker interface {
	Pick(endpoint spec.Endpoint) (Driver, error)
}

// Options are the settings that every driver is opened with.
type Options struct {
	// Timeout bounds the making of each connection, and then each request but the push of a firmware image.
	Timeout time.Duration
	// CAFile holds the authorities, in PEM, for the TLS mode verify; empty means the system's.
	CAFile string
	// MaxConnections bounds the sockets that a driver has open. It is at least 16, or zero for the driver's default.
	MaxConnections int
	// ConsoleRefusals is shared by the drivers of a node.
	ConsoleRefusals *ConsoleRefusals
	Logger          *slog.Logger
}
