package lifecycle

import (
	"fmt"
	"slices"
	"strings"
)

// Trouble is what is wrong with a host short of a failure. Each part clears when its cause does.
type Trouble struct {
	BMC     string    `json:"bmc,omitzero"`
	BMCKind FaultKind `json:"bmcKind,omitzero"`
	Power   string    `json:"power,omitzero"`
	Reboot  string    `json:"reboot,omitzero"`
	// Source tells of a boot request from outside the host's boot addresses.
	Source string `json:"source,omitzero"`
}

// Problem tells an operator what is wrong now; it is empty when nothing is.
func (h *Host) Problem() string {
	parts := []string{h.Failure.Full(), h.Trouble.BMC, h.Work.Sequence.Fault, h.Trouble.Power, h.Trouble.Reboot, h.Trouble.Source, h.attemptProblem()}
	for target := Target(1); target < h.Spec.Targets(); target++ {
		switch dpu := h.Hardware.Of(target); {
		case dpu.NewSerial != "":
			parts = append(parts, fmt.Sprintf("%s reports serial %s in place of %s; if it was replaced, run: reeve host accept-hardware %s",
				h.Spec.targetName(target), dpu.NewSerial, dpu.Serial, h.Name))
		case dpu.NewPin != "":
			parts = append(parts, fmt.Sprintf("the BMC of %s presents a new certificate, %s; if that is expected, run: reeve host accept-certificate %s",
				h.Spec.targetName(target), dpu.NewPin, h.Name))
		}
	}
	system := h.Hardware.Of(HostTarget)
	if system.NoPowerControl {
		parts = append(parts, "the BMC offers no way to switch the host on and off, so Reeve can only watch it")
	}
	if system.NoBootOverride {
		parts = append(parts, "the BMC offers no boot override, so the host's own boot order must put the network first")
	}
	if len(system.MACs) > 0 && !slices.ContainsFunc(h.Spec.MACs, func(mac MAC) bool { return slices.Contains(system.MACs, mac) }) {
		parts = append(parts, fmt.Sprintf("the BMC reports none of the host's MACs (it has %s); check that this is the right BMC", system.MACs[0]))
	}
	return joinProblems(parts)
}

// InstanceProblem tells the tenant what is wrong now, and nothing about the BMC.
func (h *Host) InstanceProblem() string {
	parts := []string{h.Failure.Message, h.Instance.Problem, h.attemptProblem()}
	if h.Trouble.BMC != "" {
		parts = append(parts, "Reeve cannot read or switch the host's power at the moment")
	}
	if h.Trouble.Power != "" {
		parts = append(parts, "the host does not stay at its desired power state")
	}
	return joinProblems(parts)
}

// attemptProblem is the last reported error, for as long as it has not been overtaken.
func (h *Host) attemptProblem() string {
	attempt := h.attempt()
	unproven := h.Instance.Evidence == EvidenceNone || h.alwaysPXE()
	if h.attempting() || h.State == AssignedReady && unproven && attempt.Reports > 0 {
		return attempt.LastError
	}
	return ""
}

// joinProblems leaves out a part that an earlier one has said already.
func joinProblems(parts []string) string {
	var joined string
	for _, part := range parts {
		if !strings.Contains(joined, part) {
			joined += "; " + part
		}
	}
	return strings.TrimPrefix(joined, "; ")
}
