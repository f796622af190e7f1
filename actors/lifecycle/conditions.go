package lifecycle

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"example.com/reeve/actors/driver"
)

// ConditionCode is the stable name of something that is wrong with a host, short of a failure.
type ConditionCode string

// The condition codes.
const (
	BMCUnreachable     ConditionCode = "bmc-unreachable"
	BMCCredentials     ConditionCode = "bmc-credentials"
	BMCRefused         ConditionCode = "bmc-refused"
	BMCTaskPending     ConditionCode = "bmc-task"
	BMCResetFailed     ConditionCode = "bmc-reset-failed"
	NoPowerControl     ConditionCode = "no-power-control"
	NoBootOverride     ConditionCode = "no-boot-override"
	CannotErase        ConditionCode = "cannot-erase"
	NetworkBootLeft    ConditionCode = "network-boot-left"
	OtherMACs          ConditionCode = "other-macs"
	DuplicateMachine   ConditionCode = "duplicate-machine"
	DriveMissing       ConditionCode = "drive-missing"
	HardwareLost       ConditionCode = "hardware-lost"
	NoMACs             ConditionCode = "no-macs"
	MACTaken           ConditionCode = "mac-taken"
	PasswordInDoubt    ConditionCode = "password-in-doubt"
	PasswordNotChanged ConditionCode = "password-not-changed"
	PowerNotKept       ConditionCode = "power-not-kept"
	LockNotKept        ConditionCode = "lock-not-kept"
	RebootNotDone      ConditionCode = "reboot-failed"
	ForeignBootSource  ConditionCode = "foreign-boot-source"
	BootLoop           ConditionCode = "boot-loop"
	FailureAfterReady  ConditionCode = "failure-after-ready"
	ScriptNotServed    ConditionCode = "script-not-served"
)

// conditionKind is what all conditions of one code share.
type conditionKind struct {
	blocking bool
	// refreshable says that reading the BMCs again may clear it.
	refreshable bool
	// tenantMessage names no BMC's address or words. It is empty for what does not concern the tenant.
	tenantMessage string
}

var unusableBMC = conditionKind{
	blocking: true, refreshable: true, tenantMessage: "Reeve cannot read or switch the host's power at the moment",
}

const afterDoubt = "reboot with rebootWithCustomIpxe to install again, or accept the instance if its OS is fine"

var conditionKinds = map[ConditionCode]conditionKind{
	BMCUnreachable:   unusableBMC,
	BMCCredentials:   unusableBMC,
	BMCRefused:       unusableBMC,
	BMCTaskPending:   {blocking: true, refreshable: true},
	BMCResetFailed:   {refreshable: true},
	NoPowerControl:   {blocking: true, refreshable: true},
	NoBootOverride:   {refreshable: true},
	CannotErase:      {blocking: true},
	NetworkBootLeft:  {refreshable: true},
	OtherMACs:        {blocking: true, refreshable: true},
	DuplicateMachine: {blocking: true, refreshable: true},
	DriveMissing:     {blocking: true},
	HardwareLost: {
		blocking: true, refreshable: true, tenantMessage: "the host has lost a GPU, a disk or memory that it had before",
	},
	NoMACs:             {blocking: true, refreshable: true},
	MACTaken:           {blocking: true, refreshable: true},
	PasswordInDoubt:    {},
	PasswordNotChanged: {refreshable: true},
	PowerNotKept:       {tenantMessage: "the host does not stay at its desired power state"},
	LockNotKept:        {},
	RebootNotDone:      {},
	ForeignBootSource:  {},
	BootLoop: {
		tenantMessage: "the machine keeps asking what to boot, so its disk may not boot; " + afterDoubt,
	},
	FailureAfterReady: {
		tenantMessage: "the machine reported a failed install after it had phoned home; " + afterDoubt,
	},
	ScriptNotServed: {
		tenantMessage: "the machine did not get its script, and runs whatever was on its disk; " + afterDoubt,
	},
}

// ConditionCodes gives every code, sorted.
func ConditionCodes() []ConditionCode { return slices.Sorted(maps.Keys(conditionKinds)) }

// Condition is one thing that is wrong with a host now. It clears when its cause does.
type Condition struct {
	Code ConditionCode `json:"code"`
	// DPU names the target; it is empty for the host itself.
	DPU   string    `json:"dpu,omitzero"`
	Since time.Time `json:"since,omitzero"`
	// Message is for operators.
	Message string `json:"message"`

	// BMCError is set when the target's BMC cannot be read.
	BMCError driver.BMCErrorKind `json:"bmcError,omitzero"`
	// WantsNewPassword is as in [driver.BMCError].
	WantsNewPassword bool `json:"wantsNewPassword,omitzero"`
	// Lasting keeps a DPU's condition while the host is Off, when its BMC may have no power to answer with.
	Lasting bool `json:"lasting,omitzero"`
}

// Blocking says whether the condition keeps the host from every order but an operator's that names it.
func (c Condition) Blocking() bool { return conditionKinds[c.Code].blocking }

// TenantMessage is what the instance's tenant is told; empty if the condition does not concern it.
func (c Condition) TenantMessage() string {
	if c.DPU != "" {
		return ""
	}
	return c.Code.tenantMessage()
}

func (code ConditionCode) tenantMessage() string { return conditionKinds[code].tenantMessage }

func (c Condition) refreshable() bool { return conditionKinds[c.Code].refreshable }

// ConditionList is the conditions that the rules have raised; the pointer is nil when there are none.
type ConditionList []Condition

// find gives the zero value if none matches.
func (l *ConditionList) find(match func(Condition) bool) Condition {
	if i := slices.IndexFunc(itemsOf(l), match); i >= 0 {
		return (*l)[i]
	}
	return Condition{}
}

// replace puts a condition in the place of the one that matches. The zero value only removes that.
func (l *ConditionList) replace(match func(Condition) bool, next Condition) *ConditionList {
	switch before := l.find(match); {
	case before == next:
		return l
	case next.Code == "":
		return replaced(l, slices.DeleteFunc(slices.Clone(*l), match))
	}
	return replaced(l, append(slices.DeleteFunc(slices.Clone(itemsOf(l)), match), next))
}

func (code ConditionCode) matches(c Condition) bool { return c.Code == code }

func (s *Status) raised(code ConditionCode) Condition { return s.Raised.find(code.matches) }

// HasRaised says whether the rules have raised a condition and not cleared it.
func (s *Status) HasRaised(code ConditionCode) bool { return s.raised(code).Code != "" }

// raise records a condition, of which a host has one for each code. One that goes on keeps its time.
func (t *turn) raise(condition Condition) {
	condition.Since = cmp.Or(t.raised(condition.Code).Since, t.now)
	t.Raised = t.Raised.replace(condition.Code.matches, condition)
}

// raiseForOperator raises a condition of the host, with an event in the same words.
func (t *turn) raiseForOperator(code ConditionCode, message string) {
	t.raise(Condition{Code: code, Message: message})
	t.emitForOperator(Event{Kind: EventProblem, Message: message})
}

// raiseForTenant raises a condition of the instance, which operators and the tenant are told in the same words.
func (t *turn) raiseForTenant(code ConditionCode) {
	if !t.HasRaised(code) {
		t.raise(Condition{Code: code, Message: code.tenantMessage()})
		t.emitForTenant(Event{Kind: EventProblem, Message: code.tenantMessage()})
	}
}

func (t *turn) clearCondition(code ConditionCode) {
	t.Raised = t.Raised.replace(code.matches, Condition{})
}

// Conditions lists all that is wrong with the host: what the rules have raised, and what follows from the
// rest of its record.
func (h *Host) Conditions() []Condition {
	conditions := h.bmcConditions()
	for _, condition := range itemsOf(h.Raised) {
		if condition.BMCError == "" {
			conditions = append(conditions, condition)
		}
	}
	conditions = slices.Concat(conditions, h.taskConditions(), h.bootDeviceConditions(), h.hardwareConditions())
	for i := range conditions {
		// What 0.1.0 stored has no times of its own.
		conditions[i].Since = cmp.Or(conditions[i].Since, h.StateSince)
	}
	return conditions
}
