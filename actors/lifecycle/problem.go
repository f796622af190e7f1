package lifecycle

import (
	"strings"
	"time"

	"example.com/reeve/actors/driver"
)

// Trouble is what is wrong with a host short of a failure. Each part clears when its cause does.
type Trouble struct {
	BMC      string              `json:"bmc,omitzero"`
	BMCKind  driver.BMCErrorKind `json:"bmcKind,omitzero"`
	BMCSince time.Time           `json:"bmcSince,omitzero"`
	DPUs     *DPUTroubles        `json:"dpus,omitzero"`
	// Reset is why an operator's last restart of a BMC did not happen.
	Reset BMCTrouble `json:"reset,omitzero"`
	// LimitedSince is when identification first found that the host's BMC lacks something.
	LimitedSince time.Time `json:"limitedSince,omitzero"`

	Power  string `json:"power,omitzero"`
	Reboot string `json:"reboot,omitzero"`
	// Source tells of a boot request from outside the host's boot addresses.
	Source string `json:"source,omitzero"`
}

// Problem tells an operator what is wrong now; it is empty when nothing is.
func (h *Host) Problem() string {
	parts := []string{
		h.Failure.Full(), h.Trouble.BMC, h.StateProgress.Sequence.LastError, h.Trouble.Power, h.Trouble.Reboot,
		h.Trouble.Source, h.attemptProblem(),
	}
	for _, condition := range h.Conditions() {
		parts = append(parts, condition.Message)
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

// attemptProblem is the last error that the machine reported, until evidence shows that it got past that.
func (h *Host) attemptProblem() string {
	if attempt := h.RunningAttempt(); attempt != nil {
		return attempt.LastError
	}
	unproven := h.Instance.Evidence == EvidenceNone || h.alwaysPXE()
	if h.State == AssignedReady && unproven && h.Instance.Attempt.Reports > 0 {
		return h.Instance.Attempt.LastError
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
