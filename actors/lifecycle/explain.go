package lifecycle

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/reeve/actors/driver"
)

// Explanation says in words what a host is doing.
type Explanation struct {
	Summary string
	// Deferred is what has been asked for and cannot happen yet.
	Deferred []string
	// Waits is noted by the very rules that act, the most telling first.
	Waits     []Wait
	LastError string
	WaysOut   []WayOut
	// Console is of the running attempt, or of the one that has failed. ConsoleProblem is for operators.
	Console        ConsoleLines
	ConsoleProblem string
}

// Explain runs a turn on a copy of the host and reports what its rules wait for.
func Explain(host Host, env Env) Explanation {
	explanation := Explanation{Summary: host.summary(), Deferred: host.deferred(env),
		LastError: cmp.Or(host.Problem(), host.Live.HeldUpBy)}
	trial := turn{Host: host, env: env, now: env.Now, waits: &explanation.Waits}
	explanation.Console = trial.consoleLinesToExplain()
	if env.Console != nil {
		explanation.ConsoleProblem = env.Console.Problem()
	}
	trial.resumeClock()
	trial.advance()
	trial.scheduleFacts(false)
	// A BMC may list the same work as a task and as a job.
	explanation.Waits = slices.Compact(explanation.Waits)
	explanation.WaysOut = WaysOut(host, env)
	return explanation
}

// TenantWaits gives the waits that the instance's tenant may be shown.
func (e *Explanation) TenantWaits() []Wait {
	return slices.DeleteFunc(slices.Clone(e.Waits), func(wait Wait) bool { return wait.Audience != Everyone })
}

func (h *Host) summary() string {
	if h.State == Failed {
		return fmt.Sprintf("The host has stopped with %s (%s), and stays so until someone acts.", h.Failure.Cause,
			h.Failure.Reason)
	}
	if h.Lock != nil {
		return "An operator has locked the host, so it stands still in " + string(h.State) + "."
	}
	summary := h.State.Summary()
	if h.State.updating() && h.BMCRestart.running() && !h.BMCRestart.ByOperator {
		summary = "The firmware is written, and its BMC is restarted to activate it."
	}
	if h.State.updating() && h.FirmwareJob.Result != "" {
		summary = "The update has ended, and the host is being switched off, as it was before."
	}
	if shown := h.BootProgress.describe(); shown != "" && (h.workflowCause() != "" || h.BootProgress.inFirmware()) {
		summary += " The BMC " + shown + "."
	}
	return summary
}

func (h *Host) deferred(env Env) []string {
	var deferred []string
	if goal := powerGoal(h.DesiredPower); goal != "" {
		keeping := "keeping the host " + string(h.DesiredPower)
		switch {
		case env.Paused:
			deferred = append(deferred, keeping+", until the site is resumed")
		case h.Holder() != HolderPowerManager:
			deferred = append(deferred, keeping+", until the power token returns to the power manager")
		case h.Maintenance:
			deferred = append(deferred, keeping+", until maintenance ends")
		case h.isDuplicate() && !h.HasInstance():
			deferred = append(deferred, keeping+", until it is known not to be another host's machine")
		}
	}
	if h.Lock != nil && h.Lock.Off && h.Power != driver.Off && env.Paused && !h.Lock.passesPause(env) {
		deferred = append(deferred, "switching the locked host off, until the site is resumed or the host is locked again")
	}
	if h.Lock != nil && h.Instance.Deleting {
		deferred = append(deferred, "the delete, until the host is unlocked")
	}
	if h.BMCRestart.ByOperator && env.Paused {
		deferred = append(deferred, "the restart of a BMC, until the site is resumed")
	}
	for _, update := range h.Queue.List() {
		until := "the host is at rest"
		if h.HasInstance() && !h.Instance.Deleting {
			until = "the tenant reboots with applyUpdatesOnReboot"
		} else if !env.CanStore(FormatConditions) {
			until = "every node of the site is upgraded"
		} else if h.identityDoubt() != "" {
			until = "the host's BMCs are no longer in doubt"
		}
		deferred = append(deferred, "a "+string(update.Kind)+" firmware update, until "+until)
	}
	if h.Instance.Deleting && h.State.updating() {
		deferred = append(deferred, "the delete, until the firmware is written")
	}
	if h.FirmwareJob.Reinstall && h.State.updating() {
		deferred = append(deferred, "the reinstall, until the firmware is up to date")
	}
	return deferred
}
