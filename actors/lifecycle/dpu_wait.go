package lifecycle

import "fmt"

// stepDPUs waits for the DPUs. A host that booted before them did so without a network.
func (t *turn) stepDPUs() *impasse {
	sequence := &t.Work.Sequence
	if len(t.Spec.DPUs) == 0 {
		sequence.goTo(stepDone)
		return nil
	}
	seen := t.look(Query{DPUs: true})
	switch {
	case seen == nil:
	case seen.power() == Off:
		sequence.Spent++
		sequence.goTo(stepBoot)
		return nil
	case !t.dpusReady(seen):
		sequence.DPUWasDown = true
	case sequence.DPUWasDown && !sequence.NoWarmRestart:
		sequence.goTo(stepWarmBoot)
		return nil
	default:
		sequence.goTo(stepDone)
		return nil
	}
	if sequence.DPUsSince.IsZero() {
		sequence.DPUsSince = t.now
	}
	limit := latest(sequence.DPUsSince, t.Live.HeardSince).Add(t.env.StepTimeout)
	if !t.now.Before(limit) {
		return &impasse{ReasonDPU, fmt.Sprintf("the host's DPUs did not come up within %s", t.env.StepTimeout), t.Live.DPUFault}
	}
	t.wait(limit, "the DPUs to come up", "give up and say which did not")
	return nil
}

func (t *turn) dpusReady(seen *Observed) bool {
	for i, sight := range seen.Sights[1:] {
		name := t.Spec.targetName(Target(i + 1))
		switch {
		case sight.Fault != nil:
			t.Live.DPUFault = name + ": " + sight.Fault.text()
		case sight.Power != On:
			t.Live.DPUFault = name + " is not On"
		case sight.Progress != ProgressRunning && sight.Progress != ProgressUnreported && t.needsDPUOS():
			t.Live.DPUFault = name + " has not booted its OS"
		default:
			continue
		}
		return false
	}
	t.Live.DPUFault = ""
	return true
}

// needsDPUOS lets an install go ahead, after a while, on a DPU whose OS does not boot: a new image
// is the cure for that.
func (t *turn) needsDPUOS() bool {
	since := t.Work.Sequence.DPUsSince
	return t.State != DPUPoweringOn || since.IsZero() || t.now.Sub(since) < t.env.StepTimeout/4
}
