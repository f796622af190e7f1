package lifecycle

import (
	"cmp"
	"slices"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// dpuPolls is how many poll intervals pass between two readings of a resting host's healthy DPUs.
const dpuPolls = 5

// noteDPUs keeps the condition of each DPU's BMC up to date with a read that asked them.
func (t *turn) noteDPUs(readings []BMCReading) {
	t.Live.DPUsReadAt = t.now
	for target := spec.Target(1); int(target) < len(readings); target++ {
		before := t.bmcCondition(target)
		after := t.dpuConditionAfter(target, before, readings)
		switch after.BMCError {
		case before.BMCError:
		case "":
			t.emitForOperator(Event{Kind: EventProblemCleared, Message: t.Spec.BMCName(target) + " no longer fails"})
		default:
			t.emitForOperator(Event{Kind: EventProblem, Message: after.Message})
		}
		t.setBMCCondition(target, after)
	}
}

// dpuConditionAfter gives the zero value for a BMC that works, or that has a good reason to be silent.
func (t *turn) dpuConditionAfter(target spec.Target, known Condition, readings []BMCReading) Condition {
	bmcErr, errorsInARow := readings[target].Err, &t.Live.DPUErrors[target-1]
	if bmcErr == nil {
		*errorsInARow = 0
		return Condition{}
	}
	*errorsInARow = min(*errorsInARow+1, maxErrorsCounted)
	name := t.Spec.DPUName(target)
	found := unreadableBMC(name, bmcErr.Kind, name+": "+bmcErr.Text(), cmp.Or(known.Since, t.now))
	found.Lasting, found.WantsNewPassword = true, bmcErr.WantsNewPassword
	host, sequence := readings[spec.HostTarget], &t.StateProgress.Sequence
	switch {
	case bmcErr.Kind == known.BMCError && known.Lasting && int(*errorsInARow) > steadyReadings:
		// A BMC that keeps failing in new words is not worth a commit each time.
	case bmcErr.Kind != driver.Temporary:
		return found
	case known.Lasting || host.Err != nil:
	case host.Power != driver.On:
		// A DPU's BMC may get its power from the host.
		*errorsInARow = 0
		return Condition{}
	case sequence.Step == stepDPUs && !sequence.DPUsSince.IsZero() && t.now.Sub(sequence.DPUsSince) >= t.env.StepTimeout/2:
		return found
	case known.BMCError == driver.Temporary || sequence.running() || t.State.updating() || t.BMCRestart.running():
		// It was silent already, or is expected to be during a restart or an update.
	case *errorsInARow > 1 || t.awaitsFirstReading():
		found.Lasting = false
		return found
	}
	return known
}

// maxErrorsCounted keeps a count of failures in a row within its byte.
const maxErrorsCounted = 200

// reassessDPUs lets the next reading decide afresh, because somebody may have mended these BMCs.
func (t *turn) reassessDPUs(targets spec.TargetSet) {
	for target := spec.Target(1); target < t.Spec.Targets(); target++ {
		if targets.Has(target) {
			condition := t.bmcCondition(target)
			condition.Lasting, t.Live.DPUErrors[target-1] = false, 0
			t.setBMCCondition(target, condition)
		}
	}
}

// forgetRemovedDPUs drops the conditions of BMCs that the registration no longer has.
func (t *turn) forgetRemovedDPUs() {
	t.Raised = t.Raised.replace(func(c Condition) bool {
		return c.DPU != "" && !slices.ContainsFunc(t.Spec.DPUs, func(dpu spec.DPU) bool { return dpu.Name == c.DPU })
	}, Condition{})
}

// keepsRefusing says that a BMC has turned down so many readings that waiting will not help.
func (t *turn) keepsRefusing(target spec.Target) bool {
	if target == spec.HostTarget {
		return t.Live.RefusedReads >= t.env.PowerMaxAttempts
	}
	if t.seen == nil || int(target) >= len(t.seen.BMCs) {
		return false
	}
	bmcErr := t.seen.BMCs[target].Err
	return bmcErr != nil && bmcErr.Kind != driver.Temporary &&
		(bmcErr.Permanent || int(t.Live.DPUErrors[target-1]) >= min(t.env.PowerMaxAttempts, maxErrorsCounted))
}

// dpusAreDue says whether a poll should take in the DPUs.
func (t *turn) dpusAreDue() bool {
	suspect := t.hasFailingDPU() || t.Live.DPUErrors != [spec.MaxDPUs]uint8{}
	return suspect || t.now.Sub(t.Live.DPUsReadAt) >= dpuPolls*t.env.PowerPollInterval
}
