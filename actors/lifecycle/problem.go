package lifecycle

import (
	"cmp"
	"strings"
	"time"
)

// Problem tells an operator what is wrong now; it is empty when nothing is.
func (h *Host) Problem() string {
	parts := []string{h.Failure.Full(), h.hostBMCError(), h.StateProgress.Sequence.LastError, h.attemptProblem()}
	for _, condition := range h.Conditions() {
		parts = append(parts, condition.Message)
	}
	return joinProblems(parts)
}

// ProblemSince is the time of the parts of [Host.Problem] that are no conditions, and so have none of their own. An
// instance that always boots from the network can report an error long after it has entered its state.
func (h *Host) ProblemSince() time.Time {
	if served := h.Instance.Attempt.LastServedAt; h.attemptProblem() != "" && served.After(h.StateSince) {
		return served
	}
	return h.StateSince
}

// InstanceProblem tells the tenant what is wrong now, and nothing about the BMC.
func (h *Host) InstanceProblem() string {
	parts := []string{h.Failure.Message, h.Instance.Problem, h.attemptProblem()}
	for _, condition := range h.Conditions() {
		parts = append(parts, condition.TenantMessage())
	}
	return joinProblems(append(parts, h.whyRequestIsHeldBack()))
}

// whyRequestIsHeldBack tells the tenant of an operator's choice that keeps what it has asked for from happening.
func (h *Host) whyRequestIsHeldBack() string {
	switch goal := powerGoal(h.DesiredPower); {
	case h.Lock != nil:
		return h.Lock.describe()
	case h.Maintenance && h.Holder() == HolderPowerManager && goal != "" && goal != h.Power:
		return "the host is in maintenance, so it is not switched " + string(h.DesiredPower) + " until an operator ends that"
	case h.Override != nil && h.State.provisioning():
		return "an operator has given the host another script to boot, so the install waits"
	}
	return ""
}

// attemptProblem is the last error that the machine reported, until evidence shows that it got past that.
func (h *Host) attemptProblem() string {
	if h.State.rescuing() && h.Rescue.Reports == 0 {
		return ""
	}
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

// TenantConditions lists the conditions that concern the tenant, in its words. They tell nothing of the BMC, not even
// why it cannot be used.
func (h *Host) TenantConditions() (conditions []Condition) {
	for _, condition := range h.Conditions() {
		shown := Condition{Code: condition.Code, Since: condition.Since, Message: condition.TenantMessage()}
		if conditionKinds[shown.Code] == unusableBMC {
			shown.Code = BMCUnreachable
		}
		if shown.Message != "" {
			conditions = append(conditions, shown)
		}
	}
	if h.Instance.Problem != "" {
		conditions = append(conditions, Condition{
			Code: RebootNotDone, Since: cmp.Or(h.raised(RebootNotDone).Since, h.StateSince), Message: h.Instance.Problem,
		})
	}
	return conditions
}
