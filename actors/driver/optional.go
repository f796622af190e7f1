package driver

import (
	"context"

	"example.com/reeve/actors/spec"
)

// TaskReader follows work that outlasts the request that started it.
type TaskReader interface {
	// Task reports on a task that this driver has returned. With no URI it searches for a running
	// update, and reports TaskMissing if it finds none.
	Task(ctx context.Context, access Access, uri string) (TaskReport, error)
	// Activity lists the updates and erases that run or are scheduled, whoever started them. With an
	// error, the list may be incomplete.
	Activity(ctx context.Context, access Access) ([]TaskReport, error)
}

// FirmwareUpdater reads and updates firmware.
type FirmwareUpdater interface {
	TaskReader
	// Firmware gives the running versions of the update's components, and whether its image can be taken.
	Firmware(ctx context.Context, access Access, update Update) (Inventory, error)
	// ListFirmware gives the whole inventory, spare slots too.
	ListFirmware(ctx context.Context, access Access) ([]Component, error)
	// StartUpdate returns the update's task, which is empty when the BMC names none.
	StartUpdate(ctx context.Context, access Access, update Update) (task string, err error)
}

// DriveEraser has the BMC erase a system's drives.
type DriveEraser interface {
	TaskReader
	// Drives lists every drive that is present. It fails rather than leave one out.
	Drives(ctx context.Context, access Access) ([]Drive, error)
	// EraseDrive always returns a task, which is TaskDone only once the erase is confirmed.
	EraseDrive(ctx context.Context, access Access, driveURI string) (task string, err error)
}

// BMCResetter restarts the BMC itself.
type BMCResetter interface {
	// ResetBMC changes no host's power, and needs no SystemURI.
	ResetBMC(ctx context.Context, access Access) error
}

// FactsReader finds out what a system holds.
type FactsReader interface {
	// Facts may take many requests, and holds up no other call to the same BMC. It fails only if the system itself
	// cannot be read, or its context ends.
	Facts(ctx context.Context, access Access) (Facts, error)
}

// PasswordChanger changes the password of the account that Reeve logs in with. It needs no SystemURI.
type PasswordChanger interface {
	// ChangePassword sends nothing if it has just logged in with the new password. A password that the BMC rejects
	// gives a [Refused] error in the BMC's words. Success is only the BMC's word, which CheckPassword confirms.
	ChangePassword(ctx context.Context, access Access, password spec.Secret) error
	// CheckPassword logs in afresh, whatever session is open, with the endpoint's password and, only if that is
	// refused, with OtherPassword. It gives the one that the BMC took, or a [Credentials] error.
	CheckPassword(ctx context.Context, access Access) (spec.Secret, error)
}

// TasksOf returns the driver's [TaskReader]. A driver without one has no activity and knows no task.
func TasksOf(d Driver) TaskReader { return capability[TaskReader](d, unsupported{}) }

// FirmwareOf returns the driver's [FirmwareUpdater], or one that fails as [Unsupported].
func FirmwareOf(d Driver) FirmwareUpdater { return capability[FirmwareUpdater](d, unsupported{}) }

// EraserOf returns the driver's [DriveEraser], or one that fails as [Unsupported].
func EraserOf(d Driver) DriveEraser { return capability[DriveEraser](d, unsupported{}) }

// ResetterOf returns the driver's [BMCResetter], or one that fails as [Unsupported].
func ResetterOf(d Driver) BMCResetter { return capability[BMCResetter](d, unsupported{}) }

// FactsOf returns the driver's [FactsReader], or one to which every part is unknown.
func FactsOf(d Driver) FactsReader { return capability[FactsReader](d, unsupported{}) }

// PasswordsOf returns the driver's [PasswordChanger], or one that fails as [Unsupported].
func PasswordsOf(d Driver) PasswordChanger { return capability[PasswordChanger](d, unsupported{}) }

// ConsolesOf returns the driver's [ConsoleOpener], or one that fails as [Unsupported].
func ConsolesOf(d Driver) ConsoleOpener { return capability[ConsoleOpener](d, unsupported{}) }

func capability[T any](d Driver, otherwise T) T {
	if implemented, ok := d.(T); ok {
		return implemented
	}
	return otherwise
}
