package redfish

import (
	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/driver"
)

// busyStatusURI is what the rules store as the task of an update that shows in no task and no update
// service, but in the status of the system or a manager, or in the words of a 503.
const busyStatusURI = "status:"

type resourceStatus struct{ State schemas.State }

func (s resourceStatus) updating() bool { return s.State == schemas.UpdatingState }

// systemIsUpdating never fails: the reading of the power that follows a look tells of a system that cannot be read.
func (v *conversation) systemIsUpdating() bool {
	if v.access.SystemURI == "" {
		return false
	}
	var system struct{ Status resourceStatus }
	_, f := v.get(v.access.SystemURI, &system)
	return f == nil && system.Status.updating()
}

// busyWithFirmware is true of a BMC that turns a read down because it is writing.
func (f *failure) busyWithFirmware() bool {
	return f != nil && f.status != 0 && !f.lacking() && f.Kind == driver.Temporary &&
		namesFirmware.MatchString(anyPath.ReplaceAllString(f.words, "")) &&
		f.mentions("progress", "busy", "updating", "flashing")
}

func (s *workScan) busyReport() (driver.TaskReport, bool) {
	return driver.TaskReport{State: driver.TaskRunning, URI: busyStatusURI, Message: s.busy}, s.busy != ""
}

func (v *conversation) followBusyStatus() (driver.TaskReport, *failure) {
	seen, f := v.scanWork()
	if report, busy := seen.busyReport(); busy {
		return report, nil
	}
	return driver.TaskReport{State: driver.TaskDone, Message: "the BMC no longer says that it is updating"}, f
}
