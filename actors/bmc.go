package actors

import (
	"context"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
)

// BMC is what the actors need of a Redfish client. Every error is a [*driver.BMCError]. The rules
// do the waiting and the retrying, so each call makes one try.
type BMC interface {
	BMCReader
	BMCWriter
}

// BMCReader changes nothing on a BMC. Each of its requests has the client's own timeout.
type BMCReader interface {
	// Identify finds the system behind an endpoint. With a SystemURI it reads that system again.
	Identify(ctx context.Context, access driver.Access) (driver.System, error)
	Read(ctx context.Context, access driver.Access) (driver.Reading, error)
	// Firmware gives the running versions of the update's components, and whether its image can be taken.
	Firmware(ctx context.Context, access driver.Access, update *lifecycle.Update) (driver.Inventory, error)
	// ListFirmware gives the whole inventory, spare slots too.
	ListFirmware(ctx context.Context, access driver.Access) ([]driver.Component, error)
	// Activity lists the updates and erases that run or are scheduled. With an error, the list may be incomplete.
	Activity(ctx context.Context, access driver.Access) ([]driver.TaskReport, error)
	// Task looks at a task. With no URI it searches for an update, and reports a missing task if it finds none.
	Task(ctx context.Context, access driver.Access, uri string) (driver.TaskReport, error)
	// Drives lists every drive that is present, or fails.
	Drives(ctx context.Context, access driver.Access) ([]driver.Drive, error)
}

// BMCWriter sends nothing once its context has ended. A fault says whether the write may have landed.
type BMCWriter interface {
	// Reset carries out PowerOn, GracefulOff, ForceOff or WarmRestart, and gives the task that the BMC
	// started for it, if any.
	Reset(ctx context.Context, access driver.Access, action driver.Command) (task string, err error)
	// SetBoot sets an override, BootNetwork or BootDisk, and confirms by reading that it is in force in the given mode.
	// It stays when it holds for every boot and not only the next.
	SetBoot(ctx context.Context, access driver.Access, action driver.Command, mode driver.BootMode) (stays bool, err error)
	// ResetBMC restarts the BMC itself, and needs no SystemURI.
	ResetBMC(ctx context.Context, access driver.Access) error
	// StartUpdate gives the update's task, or nothing when the BMC names none.
	StartUpdate(ctx context.Context, access driver.Access, update *lifecycle.Update) (task string, err error)
	// EraseDrive always gives a URI that Task can follow to a verified end.
	EraseDrive(ctx context.Context, access driver.Access, driveURI string) (task string, err error)
}
