package lifecycle_test

import (
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// bootFlagsLife is the shortest that IPMI allows: a minute, less a tenth.
const bootFlagsLife = 54 * time.Second

// ipmiBMC is a host's BMC that speaks only IPMI.
type ipmiBMC struct {
	ipmi bool
	// expiresFlags drops an override that no start follows in time. clearsFlags drops it at an off, and at a start
	// that is not the BMC's doing.
	expiresFlags, clearsFlags bool
	// flagChanges tells an expiry whether it has been overtaken.
	flagChanges int
	flagsSetAt  time.Duration
}

func (w *world) carryOutOverIPMI(command driver.Command) {
	promise(3, command != driver.StartUpdate && command != driver.EraseDrive, "an IPMI BMC was sent what it cannot do")
	switch {
	case command.SetsBootDevice():
		w.flagChanges++
		w.flagsSetAt = w.clock
		change := w.flagChanges
		w.after(bootFlagsLife, func() {
			if w.expiresFlags && w.flagChanges == change {
				w.nextBoot = ""
			}
		})
	case command == driver.PowerOn, command == driver.WarmRestart:
		w.flagChanges++
	case command == driver.RestartBMC, w.clearsFlags:
		w.nextBoot = ""
	}
}

func (w *world) resetWithoutBMC() {
	if w.clearsFlags {
		w.nextBoot = ""
	}
}

// ipmiAccount is the last write to the host's own BMC.
type ipmiAccount struct {
	lastCommand driver.Command
	lastSentAt  time.Duration
}

// checkIPMI wants a start that needs an override to come straight after it.
func (r *referee) checkIPMI(w *world, write *Write) {
	if !w.ipmi || write.Target != spec.HostTarget {
		return
	}
	starts := write.Command == driver.PowerOn || write.Command == driver.WarmRestart
	if starts && w.stored.StateProgress.Sequence.Boot != "" && !w.noBootOverride {
		neverTaken := w.flagsSetAt < r.lastSentAt
		promise(1, r.lastCommand.SetsBootDevice() && (neverTaken || w.clock-w.flagsSetAt < bootFlagsLife),
			"an IPMI host was started on boot flags that may have been dropped")
	}
	r.lastCommand, r.lastSentAt = write.Command, w.clock
}
