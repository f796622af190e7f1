package lifecycle

import (
	"slices"

	"example.com/reeve/actors/spec"
)

// BaselineStanding is what a baseline says of one host's update, just before the image is sent.
type BaselineStanding string

// The standings. The zero value is a baseline that has not been asked, or could not be.
const (
	BaselineRolling BaselineStanding = "rolling"
	BaselinePaused  BaselineStanding = "paused"
	BaselineHalted  BaselineStanding = "halted"
	// BaselineWithdrawn is a baseline that is deleted, has another image, or does not want it on this host.
	BaselineWithdrawn BaselineStanding = "withdrawn"
)

// BaselineAnswer is a baseline's word on one host's update.
type BaselineAnswer struct {
	Standing BaselineStanding
	// ImageURI has the baseline's latest query, which may be a signature that was renewed after the update was queued.
	ImageURI string
}

// allows says whether the job may send its image. A pause lets a host finish that has been sent it. A halt, which
// protects the hosts that have not, also lets one try again.
func (s BaselineStanding) allows(job *FirmwareJob) bool {
	switch s {
	case BaselineRolling:
		return true
	case BaselinePaused:
		return job.Started != 0
	case BaselineHalted:
		return job.begun()
	case BaselineWithdrawn:
	}
	return false
}

// AllowsRetry says whether a tenant may try a failed update of the baseline again.
func (s BaselineStanding) AllowsRetry() bool { return s.allows(&FirmwareJob{Retry: true}) }

// RetryWithdrawn is the refusal of a retry whose image may no longer be sent.
func RetryWithdrawn() *spec.RequestError {
	return wrongState("the host's firmware update failed, and an operator has since stopped it; " +
		"ask an operator to recover the host")
}

// nextToFlash gives the first target that has not been sent the image.
func (h *Host) nextToFlash() (spec.Target, bool) {
	targets := h.FirmwareJob.Update.Targets(h.Spec)
	unsent := func(target spec.Target) bool { return !h.FirmwareJob.Started.Has(target) }
	if i := slices.IndexFunc(targets, unsent); i >= 0 {
		return targets[i], true
	}
	return 0, false
}

// needsBaseline says that the next reading may be followed by a baseline's image.
func (t *turn) needsBaseline() bool {
	if !t.State.updating() || t.State != t.updateStates().install || t.FirmwareJob.Update.Rollout.Baseline == "" {
		return false
	}
	_, unsent := t.nextToFlash()
	return unsent
}

// whyImageIsStopped is empty unless this turn shows that the image may not be sent.
func (t *turn) whyImageIsStopped() string {
	job := &t.FirmwareJob
	switch {
	case job.Withdrawn:
		return "an operator has withdrawn it"
	case t.seen != nil && t.seen.Standing != "" && !t.seen.Standing.allows(job):
		return "its baseline is " + string(t.seen.Standing)
	}
	return ""
}

// baselineHasAnswered says that this turn's reading has the baseline's answer, or that the update needs none.
func (t *turn) baselineHasAnswered() bool {
	if !t.needsBaseline() || t.seen.Standing != "" {
		return true
	}
	t.Live.Eager, t.Live.HeldUpBy = t.Live.Eager || !t.seen.Baseline, "its baseline has not been read"
	return false
}

// stopUpdate ends an update whose image may not be sent. A host that may be half flashed stays out of use.
func (t *turn) stopUpdate(why string) decision {
	job := &t.FirmwareJob
	if !job.begun() {
		return t.endUpdate(UpdateDropped, why)
	}
	job.Error, job.Stopped = "the image is not sent, because "+why, true
	return runAgain()
}

// unsuitable ends an update that cannot work here. For a baseline that is no failure, unless the host has begun it.
func (t *turn) unsuitable(why string) decision {
	if job := &t.FirmwareJob; job.Update.Rollout.Baseline != "" && !job.begun() {
		return t.endUpdate(UpdateUnsuitable, why)
	}
	return fail(ReasonUpdate, "the firmware update does not fit this host", why)
}
