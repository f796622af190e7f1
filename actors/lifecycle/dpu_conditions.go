package lifecycle

import (
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// dpuPolls is how many poll intervals pass between two readings of a resting host's healthy DPUs.
const dpuPolls = 5

// BMCTrouble is what is wrong with one of a host's BMCs.
type BMCTrouble struct {
	// DPU is empty for the host's own BMC.
	DPU     string              `json:"dpu,omitzero"`
	Kind    driver.BMCErrorKind `json:"kind,omitzero"`
	Message string              `json:"message"`
	Since   time.Time           `json:"since"`
	// Lasting trouble stays while the host is Off, when a DPU's BMC may have no power to answer with.
	Lasting bool `json:"lasting,omitzero"`
}

// DPUTroubles has an entry for each DPU whose BMC cannot be used; the pointer is nil when there is none.
type DPUTroubles []BMCTrouble

// bmcTroubleOf gives the zero value for a BMC that works.
func (h *Host) bmcTroubleOf(target spec.Target) BMCTrouble {
	if target == spec.HostTarget {
		return BMCTrouble{Kind: h.Trouble.BMCKind, Message: h.Trouble.BMC, Since: h.Trouble.BMCSince}
	}
	for _, trouble := range itemsOf(h.Trouble.DPUs) {
		if trouble.DPU == h.Spec.DPUName(target) {
			return trouble
		}
	}
	return BMCTrouble{}
}

// BMCTroubleKind is that of the first of the host's BMCs that has trouble; empty when none has.
func (h *Host) BMCTroubleKind() driver.BMCErrorKind {
	if h.Trouble.BMCKind == "" && h.Trouble.DPUs != nil {
		return itemsOf(h.Trouble.DPUs)[0].Kind
	}
	return h.Trouble.BMCKind
}

// noteDPUs keeps the trouble of each DPU's BMC up to date with a read that asked them.
func (t *turn) noteDPUs(readings []BMCReading) {
	t.Live.DPUsReadAt = t.now
	var troubles DPUTroubles
	for target := spec.Target(1); int(target) < len(readings); target++ {
		before := t.bmcTroubleOf(target)
		after := t.dpuTroubleAfter(target, before, readings)
		switch {
		case after.Kind == before.Kind:
		case after.Kind == "":
			t.emitForOperator(Event{Kind: EventProblemCleared, Message: t.Spec.BMCName(target) + " no longer fails"})
		default:
			t.emitForOperator(Event{Kind: EventProblem, Message: after.Message})
		}
		if after.Kind != "" {
			troubles = append(troubles, after)
		}
	}
	t.Trouble.DPUs = replaced(t.Trouble.DPUs, troubles)
}

func (t *turn) dpuTroubleAfter(target spec.Target, known BMCTrouble, readings []BMCReading) BMCTrouble {
	bmcErr, faults := readings[target].Err, &t.Live.DPUErrors[target-1]
	if bmcErr == nil {
		*faults = 0
		return BMCTrouble{}
	}
	*faults = min(*faults+1, maxErrorsCounted)
	name := t.Spec.DPUName(target)
	found := BMCTrouble{DPU: name, Kind: bmcErr.Kind, Message: name + ": " + bmcErr.Text(), Since: t.now, Lasting: true}
	if known.Kind != "" {
		found.Since = known.Since
	}
	host, sequence := readings[spec.HostTarget], &t.StateProgress.Sequence
	switch {
	case bmcErr.Kind == known.Kind && known.Lasting && int(*faults) > steadyReadings:
		// A BMC that keeps failing in new words is not worth a commit each time.
	case bmcErr.Kind != driver.Temporary:
		return found
	case known.Lasting || host.Err != nil:
	case host.Power != driver.On:
		*faults = 0
		return BMCTrouble{}
	case sequence.Step == stepDPUs && !sequence.DPUsSince.IsZero() && t.now.Sub(sequence.DPUsSince) >= t.env.StepTimeout/2:
		return found
	case known.Kind == driver.Temporary || sequence.running() || t.State.updating() || t.BMCRestart.running():
		// It is away for a reason, or was away already.
	case *faults > 1 || t.awaitsFirstReading():
		found.Lasting = false
		return found
	}
	return known
}

// maxErrorsCounted keeps a count of failures in a row within its byte.
const maxErrorsCounted = 200

// doubtDPUTrouble lets the next reading decide afresh, because somebody may have mended these BMCs.
func (t *turn) doubtDPUTrouble(targets spec.TargetSet) {
	var troubles DPUTroubles
	for target := spec.Target(1); target < t.Spec.Targets(); target++ {
		trouble := t.bmcTroubleOf(target)
		if targets.Has(target) {
			trouble.Lasting, t.Live.DPUErrors[target-1] = false, 0
		}
		if trouble.Kind != "" {
			troubles = append(troubles, trouble)
		}
	}
	t.Trouble.DPUs = replaced(t.Trouble.DPUs, troubles)
}

// refusesForGood says that a BMC has turned down so many readings that waiting will not help.
func (t *turn) refusesForGood(target spec.Target) bool {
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
	suspect := t.Trouble.DPUs != nil || t.Live.DPUErrors != [spec.MaxDPUs]uint8{}
	return suspect || t.now.Sub(t.Live.DPUsReadAt) >= dpuPolls*t.env.PowerPollInterval
}
