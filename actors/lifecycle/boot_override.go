package lifecycle

import "example.com/reeve/actors/spec"

// BootOverride is an operator's script, which wins in every state.
type BootOverride struct {
	Script Script `json:"script"`
	Once   bool   `json:"once,omitzero"`
}

func (t *turn) serveOverride() BootAnswer {
	override := t.Override
	if override.Once {
		t.Override = nil
	}
	t.emitForOperator(Event{Kind: EventOverrideServed, Message: "served the boot override"})
	t.divertedFromAttempt("the machine booted an operator's override")
	return BootAnswer{Kind: RunOverride, Script: override.Script, Note: "an operator's boot override"}
}

// SetOverride gives a host a boot override.
type SetOverride struct {
	Script string
	Once   bool
}

// Kind names the message.
func (SetOverride) Kind() string { return "set-boot-override" }

func (m SetOverride) apply(t *turn) *spec.RequestError {
	script, err := ParseScript("ipxeScript", m.Script)
	if err != nil {
		return err
	}
	t.Override = &BootOverride{Script: script, Once: m.Once}
	t.emitForOperator(Event{Kind: EventConfigured, Message: "set a boot override"})
	return nil
}

// ClearOverride removes a host's boot override, if it has one.
type ClearOverride struct{}

// Kind names the message.
func (ClearOverride) Kind() string { return "clear-boot-override" }

func (ClearOverride) apply(t *turn) *spec.RequestError {
	if t.Override != nil {
		t.Override, t.Live.ListeningSince = nil, t.now
		t.emitForOperator(Event{Kind: EventConfigured, Message: "cleared the boot override"})
	}
	return nil
}
