package driver

import "context"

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

// TasksOf returns the driver's [TaskReader]. A driver without one has no activity and knows no task.
func TasksOf(d Driver) TaskReader { return capability[TaskReader](d, unsupported{}) }

// FirmwareOf returns the driver's [FirmwareUpdater], or one that fails as [Unsupported].
func FirmwareOf(d Driver) FirmwareUpdater { return capability[FirmwareUpdater](d, unsupported{}) }

// EraserOf returns the driver's [DriveEraser], or one that fails as [Unsupported].
func EraserOf(d Driver) DriveEraser { return capability[DriveEraser](d, unsupported{}) }

// ResetterOf returns the driver's [BMCResetter], or one that fails as [Unsupported].
func ResetterOf(d Driver) BMCResetter { return capability[BMCResetter](d, unsupported{}) }

func capability[T any](d Driver, otherwise T) T {
	if implemented, ok := d.(T); ok {
		return implemented
	}
	return otherwise
}
