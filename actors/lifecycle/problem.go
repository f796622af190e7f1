package lifecycle

import "strings"

// Problem tells an operator what is wrong now; it is empty when nothing is.
func (h *Host) Problem() string {
	parts := []string{h.Failure.Full(), h.hostBMCError(), h.StateProgress.Sequence.LastError, h.attemptProblem()}
	for _, condition := range h.Conditions() {
		parts = append(parts, condition.Message)
	}
	return joinProblems(parts)
}

// InstanceProblem tells the tenant what is wrong now, and nothing about the BMC.
func (h *Host) InstanceProblem() string {
	parts := []string{h.Failure.Message, h.Instance.Problem, h.attemptProblem()}
	for _, condition := range h.Conditions() {
		parts = append(parts, condition.TenantMessage())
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
