package lifecycle

import (
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// unreadableBMC is the condition of a BMC whose readings fail; dpu is empty for the host's own.
func unreadableBMC(dpu string, kind driver.BMCErrorKind, message string, since time.Time) Condition {
	condition := Condition{DPU: dpu, BMCError: kind, Message: message, Since: since}
	switch kind {
	case driver.Temporary:
		condition.Code = BMCUnreachable
	case driver.Credentials:
		condition.Code = BMCCredentials
	case driver.Refused, driver.Unsupported:
		condition.Code = BMCRefused
	}
	return condition
}

func isBMCOf(dpu string) func(Condition) bool {
	return func(c Condition) bool { return c.BMCError != "" && c.DPU == dpu }
}

// bmcCondition says why a BMC cannot be read. It is the zero value for one that works.
func (h *Host) bmcCondition(target spec.Target) Condition {
	return h.Raised.find(isBMCOf(h.Spec.DPUName(target)))
}

// setBMCCondition takes the zero value for a BMC that works.
func (t *turn) setBMCCondition(target spec.Target, condition Condition) {
	dpu := t.Spec.DPUName(target)
	if condition.Code == "" && t.bmcCondition(target).Code != "" {
		// A BMC that stayed away after its restart is back.
		t.Raised = t.Raised.replace(func(c Condition) bool { return c.Code == BMCResetFailed && c.DPU == dpu }, Condition{})
	}
	t.Raised = t.Raised.replace(isBMCOf(dpu), condition)
}

// hostBMCError is why the host's own BMC cannot be read; empty when it can.
func (h *Host) hostBMCError() string { return h.bmcCondition(spec.HostTarget).Message }

func (s *Status) hasFailingDPU() bool {
	return s.Raised.find(func(c Condition) bool { return c.BMCError != "" && c.DPU != "" }).Code != ""
}

// BMCErrorKind is that of the first of the host's BMCs that cannot be read; empty when all can.
func (h *Host) BMCErrorKind() driver.BMCErrorKind {
	if h.Raised == nil {
		return ""
	}
	for target := range h.Spec.Targets() {
		if kind := h.bmcCondition(target).BMCError; kind != "" {
			return kind
		}
	}
	return ""
}

// bmcConditions has an entry for each BMC that cannot be used.
func (h *Host) bmcConditions() []Condition {
	var conditions []Condition
	for target := range h.Spec.Targets() {
		condition := h.bmcCondition(target)
		if changed := h.changedDPU(target); changed != "" {
			condition = unreadableBMC(h.Spec.DPUName(target), driver.Refused, changed, condition.Since)
		}
		if condition.Code != "" {
			conditions = append(conditions, condition)
		}
	}
	return conditions
}

// bmcIsUnusable says that one of the host's BMCs cannot be used, so that an instance would fail on it.
func (h *Host) bmcIsUnusable() bool { return len(h.bmcConditions()) > 0 }
