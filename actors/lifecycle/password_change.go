package lifecycle

import (
	"slices"
	"time"

	"example.com/reeve/actors/spec"
)

// PasswordChange is a BMC account that has two passwords on record: the registration's, and this one. Both are given
// to every call, and one is dropped only after the other has logged in.
//
// It runs beside the host's workflow and needs no power token, since it changes nothing of the machine. Of the hosts
// that share the account one sends the change, and the others wait for it and then see which password logs in.
type PasswordChange struct {
	// DPU names the target; it is empty for the host's own BMC.
	DPU string `json:"dpu,omitzero"`
	// Password is stored apart, and encrypted.
	Password spec.Secret  `json:"-"`
	Step     passwordStep `json:"step"`
	// ID is the same on all hosts that share the change, and Sender names the one that sends it, by whose DPU if any.
	ID        OperationID `json:"id,omitzero"`
	Sender    string      `json:"sender,omitzero"`
	SenderDPU string      `json:"senderDpu,omitzero"`
	// Replaced says that an operator has typed the registration's password over this one, which a rotation had set.
	// Nothing is sent then.
	Replaced bool `json:"replaced,omitzero"`
	// Likelier has this password tried before the registration's.
	Likelier bool `json:"likelier,omitzero"`

	// TriesLeft is how often the change may still be sent, and SendBy when the wait for a chance to send it ends.
	TriesLeft int       `json:"triesLeft,omitzero"`
	SendBy    time.Time `json:"sendBy,omitzero"`
	// Expires is set from the commit before a write until its answer, and is when its sender gives up.
	Expires time.Time `json:"expires,omitzero"`
	// MayLandUntil is zero for as long as the BMC surely has not been given this password.
	MayLandUntil time.Time `json:"mayLandUntil,omitzero"`
	// BothRefused says that the BMC has refused both passwords at the last check.
	BothRefused bool   `json:"bothRefused,omitzero"`
	LastError   string `json:"lastError,omitzero"`
}

type passwordStep string

const (
	passwordAwaitsSender passwordStep = "awaiting-sender"
	passwordToSend       passwordStep = "sending"
	passwordToCheck      passwordStep = "checking"
)

// PasswordChanges has at most one entry for each of a host's BMCs; the pointer is nil when it has none.
type PasswordChanges []PasswordChange

// List is empty for nil.
func (c *PasswordChanges) List() []PasswordChange { return itemsOf(c) }

// passwordChange gives the zero value for a BMC that has one password.
func (h *Host) passwordChange(target spec.Target) PasswordChange {
	for _, change := range h.PasswordChanges.List() {
		if change.DPU == h.Spec.DPUName(target) {
			return change
		}
	}
	return PasswordChange{}
}

func (c PasswordChange) running() bool { return c.Step != "" }

// setPasswordChange takes the zero value for the end of one.
func (t *turn) setPasswordChange(target spec.Target, change PasswordChange) {
	var changes PasswordChanges
	for other := range t.Spec.Targets() {
		if other != target {
			changes = append(changes, t.passwordChange(other))
		} else {
			changes = append(changes, change)
		}
	}
	t.PasswordChanges = replaced(t.PasswordChanges, slices.DeleteFunc(changes, func(c PasswordChange) bool {
		return !c.running()
	}))
}

// Passwords gives all that must be stored: one for each BMC, and then one for each change.
func (h *Host) Passwords() []spec.Secret {
	var passwords []spec.Secret
	for target := range h.Spec.Targets() {
		passwords = append(passwords, h.Spec.Endpoint(target).Password)
	}
	for _, change := range h.PasswordChanges.List() {
		passwords = append(passwords, change.Password)
	}
	return passwords
}

// SetPasswords gives them back to a host that has just been decoded. It says whether their number fits.
func (h *Host) SetPasswords(passwords []spec.Secret) bool {
	targets := int(h.Spec.Targets())
	if len(passwords) != targets+len(h.PasswordChanges.List()) {
		return false
	}
	h.Spec.BMC.Password = passwords[0]
	for i := range h.Spec.DPUs {
		h.Spec.DPUs[i].BMC.Password = passwords[i+1]
	}
	for i, password := range passwords[targets:] {
		(*h.PasswordChanges)[i].Password = password
	}
	return true
}

func isConditionOf(code ConditionCode, dpu string) func(Condition) bool {
	return func(c Condition) bool { return c.Code == code && c.DPU == dpu }
}

// passwordIsInDoubt says that a change has stopped making progress, so that an operator may step in.
func (h *Host) passwordIsInDoubt(target spec.Target) bool {
	return h.Raised.find(isConditionOf(PasswordInDoubt, h.Spec.DPUName(target))).Code != ""
}

func (t *turn) raiseOnPassword(code ConditionCode, target spec.Target, message string) {
	condition := Condition{Code: code, DPU: t.Spec.DPUName(target), Since: t.now, Message: message}
	t.Raised = t.Raised.replace(isConditionOf(code, condition.DPU), condition)
}

func (t *turn) clearPasswordConditions(target spec.Target) {
	for _, code := range []ConditionCode{PasswordInDoubt, PasswordNotChanged} {
		t.Raised = t.Raised.replace(isConditionOf(code, t.Spec.DPUName(target)), Condition{})
	}
}
