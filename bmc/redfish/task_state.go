package redfish

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/driver"
)

// stage sorts the many words for a task's state. Where a task and its job differ, the greater one holds.
type stage int

const (
	stageCompleted stage = iota
	stageFailed
	// stageWaiting may write nothing, but only the task's messages can show that.
	stageWaiting
	stageActive
)

func stageOf(phase string) stage {
	switch strings.ToLower(phase) {
	case "completed", "complete", "done", "rebootcompleted":
		return stageCompleted
	case "exception", "killed", "cancelled", "canceled", "failed", "completedwitherrors", "rebootfailed", "expired",
		"aborted", "invalid":
		return stageFailed
	case "new", "pending", "queued", "starting", "stopping", "suspended", "interrupted", "paused", "waiting",
		"scheduled", "staged", "userintervention", "pendingactivation", "rebootpending":
		return stageWaiting
	}
	return stageActive
}

func (t *task) stage() stage {
	own := stageOf(t.phase())
	switch job := t.vendorsView().JobState; {
	case job == "":
		return own
	// The standard state of a task may be Running from the moment that its job exists.
	case own == stageActive && job == "Scheduled" && t.percent() == 0:
		return stageWaiting
	case own == stageWaiting && stageOf(job) == stageFailed, own == stageFailed && stageOf(job) == stageWaiting:
		return stageFailed
	default:
		return max(own, stageOf(job))
	}
}

func (t *task) inPhase(phases ...string) bool {
	return slices.Contains(phases, t.phase()) || slices.Contains(phases, t.vendorsView().JobState)
}

// state judges an erase more strictly than an update, whose real proof is the running version.
func (t *task) state(erase bool) driver.TaskState {
	switch t.stage() {
	case stageFailed:
		return driver.TaskFailed
	case stageCompleted:
		if t.endedBadly() || erase && t.health() == schemas.WarningHealth {
			return driver.TaskFailed
		}
		return driver.TaskDone
	case stageWaiting:
		return t.stateWhileWaiting(erase)
	case stageActive:
	}
	// Some BMCs call a task Running from its creation. Dell's own tools go by the message.
	last := t.said().last(1)
	untouched := string(t.PercentComplete) == "0" && isScheduled.MatchString(last.signs())
	if t.vendorsView().JobState == "" && (untouched || last.has("AwaitToUpdate")) {
		return driver.TaskScheduled
	}
	return driver.TaskRunning
}

// idle is true of a task that has not begun, or has stopped, and is not on its way from one to the other.
func (t *task) idle() bool {
	return t.stage() == stageWaiting && !t.inPhase("Starting", "Stopping", "Scheduled")
}

// endedBadly is for a task that calls itself completed, which says only that it is over.
func (t *task) endedBadly() bool {
	said := t.said()
	// A task may not count to the end, but Lenovo's tools take a job that has not for a failure.
	stoppedShort := t.TaskState == "" && t.JobState == "Completed" && t.percent() > 0 && t.percent() < 100
	return stoppedShort || t.health() == schemas.CriticalHealth || slices.ContainsFunc(said, message.critical) ||
		slices.ContainsFunc(said.last(1), message.tellsOfFailure) ||
		said.has("NoTargetsDetermined") && !said.has("TargetDetermined", "UpdateSuccessful")
}

var (
	isScheduled      = regexp.MustCompile(`(?i)successfully scheduled|scheduled successfully|\bJCP001\b`)
	writesInNextBoot = regexp.MustCompile(isScheduled.String() + `|AwaitToUpdate|` +
		`next (\w+ )?(boot|reboot|restart|reset|power[ -]?on)|wait\w* for (\w+ ){0,2}(reboot|restart|reset)`)
	appliesOnReset = regexp.MustCompile(`ApplyTime"\s*:\s*"OnReset"`)
)

func (t *task) stateWhileWaiting(erase bool) driver.TaskState {
	last := slices.DeleteFunc(t.said(), func(m message) bool { return m.name() == "TaskPaused" }).last(1)
	restart := last.restarts()
	written := last.has("AwaitToActivate") || t.inPhase("PendingActivation") ||
		t.percent() == 100 &&
			(t.inPhase("UserIntervention") || last.awaitRestart() && !writesInNextBoot.MatchString(last.signs()))
	switch {
	case t.inPhase("Interrupted", "Suspended", "UserIntervention") && t.endedBadly():
		return driver.TaskFailed
	case restart.ofBMC && !restart.ofHost && erase:
		return driver.TaskRunning
	// An image that is written waits for a restart, which would otherwise wait for the task.
	case !erase && (written || restart.ofBMC && !restart.ofHost):
		return driver.TaskDone
	// Such a job reads Scheduled for a moment, and then starts by itself.
	case strings.Contains(t.JobType+t.vendorsView().JobType, "NoReboot"):
		return driver.TaskRunning
	case t.inPhase("Scheduled", "Staged", "RebootPending"), last.awaitRestart(),
		writesInNextBoot.MatchString(last.signs()),
		// This is how OpenBMC shows a staged image.
		t.inPhase("Stopping") && t.said().last(1).has("TaskPaused"),
		t.inPhase("Pending") && appliesOnReset.MatchString(t.Payload.Body),
		// The host's firmware or OS works off these entries, not the BMC.
		t.inPhase("Pending") && len(t.UpdatableBy) > 0 && !slices.Contains(t.UpdatableBy, "Bmc"):
		return driver.TaskScheduled
	}
	return driver.TaskRunning
}

// report puts the task's state and the BMC's words for it into the rules' terms.
func (v *conversation) report(t *task, erase bool) driver.TaskReport {
	said := t.said()
	report := driver.TaskReport{State: t.state(erase), Message: v.quote(cmp.Or(said.last(3).text(), t.phase()))}
	switch report.State {
	case driver.TaskDone:
		restart := said.restarts()
		report.NeedsBMCRestart, report.NeedsHostRestart = restart.ofBMC, restart.ofHost
	case driver.TaskFailed:
		report.Message = v.failureInWords(said, t.phase())
	case driver.TaskRunning:
		if t.idle() {
			report.Message += "; the task waits, and does not say that it is for a restart"
		}
	case driver.TaskScheduled, driver.TaskMissing:
	}
	return report
}

// failureInWords picks the messages that give the cause, which a long run of progress may follow.
func (v *conversation) failureInWords(said messages, state string) string {
	causes := slices.DeleteFunc(slices.Clone(said), func(m message) bool {
		return m.name() == "TaskAborted" || !m.critical() && !m.tellsOfFailure()
	})
	words := v.quote(cmp.Or(slices.Concat(causes.last(2), said.last(max(3-len(causes), 1))).text(), state))
	if cause, lasting := lastingCauseOf(said); lasting {
		return strings.TrimSuffix(words, ".") + "; " + cause.advice
	}
	return words
}
