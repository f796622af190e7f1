package lifecycle

import (
	"net/netip"
	"time"
)

// Instance is a host as its tenant sees it.
type Instance struct {
	ID        string        `json:"-"`
	Tenant    string        `json:"-"`
	Name      string        `json:"-"`
	CreatedAt time.Time     `json:"-"`
	Spec      *InstanceSpec `json:"-"`

	Attempt Attempt `json:"attempt"`
	// Evidence is why the current attempt counts as done; empty until it does.
	Evidence Evidence `json:"evidence,omitzero"`
	// EvidenceWithdrawn is set once the machine has contradicted the attempt's evidence.
	EvidenceWithdrawn bool `json:"evidenceWithdrawn,omitzero"`

	LastSeenAddress netip.Addr `json:"lastSeenAddress,omitzero"`
	// AddressBeforeRescue is the LastSeenAddress that the end of a rescue brings back.
	AddressBeforeRescue netip.Addr `json:"addressBeforeRescue,omitzero"`
	// HostKeys are those that the installed OS posted when it phoned home.
	HostKeys *HostKeys `json:"hostKeys,omitzero"`
	// BIOSDrive is the number of the disk that has the image, unless the BIOS would boot that one by itself.
	BIOSDrive uint8 `json:"biosDrive,omitzero"`
	// Problem is why the last reboot did not happen.
	Problem string `json:"problem,omitzero"`
	// RescueConsole goes with Problem, if that reboot was into a rescue.
	RescueConsole ConsoleLines `json:"rescueConsole,omitzero"`
	Deleting      bool         `json:"deleting,omitzero"`
	// NeverAsked marks an instance that failed before any boot request came for it.
	NeverAsked bool `json:"neverAsked,omitzero"`
	// MayRunOtherSystem is set from the allocation, and from a serve of an operator's override, until the machine is
	// seen Off or boots again. Its serial console is not the tenant's meanwhile.
	MayRunOtherSystem bool `json:"mayRunOtherSystem,omitzero"`
}

func (i *Instance) clearProblem() { i.Problem, i.RescueConsole = "", ConsoleLines{} }

// Completion is the evidence that a tenant has chosen.
type Completion string

// The completion modes.
const (
	CompletionPhoneHome Completion = "phone-home"
	CompletionQuiet     Completion = "quiet"
	CompletionNone      Completion = "none"
)

// Evidence is what made an instance Ready.
type Evidence string

// The kinds of evidence.
const (
	EvidencePhoneHome Evidence = "phone-home"
	EvidenceQuiet     Evidence = "quiet-window"
	EvidenceNone      Evidence = "none"
	EvidenceManual    Evidence = "manual"
	EvidenceAdopted   Evidence = "adopted"
)

// InstanceStatus is a host's state in a tenant's terms.
type InstanceStatus string

// The statuses. Only the last event of an instance has StatusEnded.
const (
	StatusProvisioning InstanceStatus = "Provisioning"
	StatusReady        InstanceStatus = "Ready"
	StatusRebooting    InstanceStatus = "Rebooting"
	StatusRescue       InstanceStatus = "Rescue"
	StatusUpdating     InstanceStatus = "Updating"
	StatusTerminating  InstanceStatus = "Terminating"
	StatusFailed       InstanceStatus = "Failed"
	StatusEnded        InstanceStatus = "Ended"
)

// InstanceStatus derives the status of the host's instance. No state can show Ready without evidence.
func (h *Host) InstanceStatus() InstanceStatus {
	switch status := h.State.InstanceStatus(); {
	case h.Instance.Deleting:
		return StatusTerminating
	case status == StatusReady && h.Instance.Evidence == "":
		return StatusProvisioning
	default:
		return status
	}
}

func (h *Host) alwaysPXE() bool { return h.HasInstance() && h.Instance.Spec.AlwaysPXE }

func (t *turn) seenAt(source netip.Addr) {
	if t.HasInstance() && source.IsValid() {
		t.Instance.LastSeenAddress = source.Unmap()
	}
}
