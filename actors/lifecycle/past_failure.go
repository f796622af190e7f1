package lifecycle

import "example.com/reeve/actors/spec"

// PastFailure is what an event keeps of a failure.
type PastFailure struct {
	Host   string
	Cause  Cause
	Reason Reason
	// InstanceID is empty if the host had no instance.
	InstanceID string
}

// StandsOn says whether a host is Failed for this. A failed update is kept over any later failure.
func (f PastFailure) StandsOn(h *Host) bool {
	same := h.Failure.Cause == f.Cause && h.Failure.Reason == f.Reason
	return h.State == Failed && h.Instance.ID == f.InstanceID && (same || h.Failure.Cause == ReprovisioningFailed)
}

// TypicalHost has this failure and nothing else wrong with it. It stands in for a host that has moved on or is gone, so
// that the rules can still say what the ways out were.
func (f PastFailure) TypicalHost() Host {
	host := Host{Name: f.Host, Spec: &spec.Host{MACs: []spec.MAC{"02:00:00:00:00:00"}}}
	host.State, host.Failure = Failed, Failure{Cause: f.Cause, Reason: f.Reason}
	if f.InstanceID != "" {
		host.Instance = Instance{ID: f.InstanceID, Spec: &InstanceSpec{Completion: CompletionNone}}
		if f.Cause != ProvisioningFailed {
			host.Instance.Evidence = EvidenceManual
		}
	}
	switch f.Cause {
	case ReleaseFailed:
		host.ReleaseDue, host.DataOwner = true, "the last tenant"
	case ReprovisioningFailed:
		host.FirmwareJob.Update = &Update{Kind: UpdateHost}
	default:
	}
	return host
}
