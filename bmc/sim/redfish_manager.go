package sim

import (
	"net/http"
	"slices"
	"time"
)

const (
	managerID        = "BMC"
	managerPath      = managersPath + "/" + managerID
	managerResetPath = managerPath + "/Actions/Manager.Reset"
)

var managerResetTypes = []string{resetGracefulRestart, resetForceRestart}

func (b *BMC) serveManagers(c call) reply {
	switch c.path {
	case managersPath:
		return c.read(collection(managersPath, "Manager", managerID))
	case managerPath:
		return c.read(b.manager())
	case managerResetPath:
		return b.resetManager(c)
	default:
		return notFound(c)
	}
}

func (b *BMC) manager() object {
	var systems []object
	for _, node := range b.systems() {
		systems = append(systems, link(node.systemPath()))
	}
	lastReset := b.backAt
	if lastReset.IsZero() {
		lastReset = time.Unix(0, 0)
	}
	return resource(managerPath, "Manager.v1_14_0", object{
		"ManagerType": "BMC", "DateTime": b.clock(time.Now()), "LastResetTime": b.clock(lastReset), "Status": healthy(),
		"FirmwareVersion": b.firmware[slices.IndexFunc(b.firmware, component.ofBMC)].running,
		"Links":           object{"ManagerForServers": systems},
		"Actions": object{
			"#Manager.Reset": object{"target": managerResetPath, "ResetType@Redfish.AllowableValues": managerResetTypes},
		},
	})
}

func (b *BMC) resetManager(c call) reply {
	var params struct{ ResetType string }
	return c.act(http.MethodPost, &params, func() reply {
		if !slices.Contains(managerResetTypes, params.ResetType) {
			return unknownResetType(params.ResetType)
		}
		// A BMC goes on answering for a moment, so an answer does not show that it is back.
		b.m.after(b.m.config.Timing.PowerChange, b.reboot)
		return noContent
	})
}

// reboot restarts the BMC, and leaves the host's power alone.
func (b *BMC) reboot() {
	for _, node := range b.systems() {
		node.spoilWrites(CauseBMCReset)
	}
	// Jobs are stored, and tasks are only in memory.
	b.tasks = slices.DeleteFunc(b.tasks, func(t *task) bool {
		if !t.hasJob {
			t.cancel()
		}
		return !t.hasJob
	})
	b.activateFirmware(component.ofBMC)
	b.goAway()
}

func (b *BMC) goAway() {
	b.backAt = time.Now().Add(b.m.config.Timing.Glitch)
	b.bootOptions.clearing = 0
	b.endSessions()
}
