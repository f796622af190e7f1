package lifecycle

import (
	"net/netip"

	"example.com/reeve/actors/spec"
)

// SignalKind is what a machine reports.
type SignalKind string

// The signals.
const (
	SignalPhoneHome SignalKind = "phone-home"
	SignalInstalled SignalKind = "installed"
	SignalFailed    SignalKind = "failed"
)

// Signal is a call to one of the attempt's URLs.
type Signal struct {
	What   SignalKind
	Token  spec.Secret
	Source netip.Addr
	// Errno, as iPXE prints it, and Log may come with a failure.
	Errno, Log string
	// HostKeys may come with a phone-home. The boot listener has checked and bounded them.
	HostKeys HostKeys
}

// Kind names the message.
func (m Signal) Kind() string { return string(m.What) }

func (m Signal) apply(t *turn) *spec.RequestError {
	purpose, err := t.purposeOfToken(m.Token)
	if err != nil {
		return err
	}
	if purpose.attempt(&t.Host).Serves == 0 {
		return wrongState("this attempt's script has not been served yet")
	}
	switch m.What {
	case SignalPhoneHome:
		t.phonedHome(purpose, m)
	case SignalInstalled:
		purpose.installed(t)
	case SignalFailed:
		t.failureReported(purpose, m)
	}
	return nil
}

func (t *turn) phonedHome(purpose purpose, m Signal) {
	attempt := purpose.attempt(&t.Host)
	evidence := purpose == t.purpose() && purpose.completedByPhoneHome(attempt)
	if attempt.PhonedHome && !evidence {
		return
	}
	attempt.PhonedHome = true
	t.seenAt(m.Source)
	if purpose == (installPurpose{}) {
		t.Live.DiskBoots = 0
		t.clearCondition(BootLoop)
		if t.env.CanStore(FormatConditions) {
			t.Instance.HostKeys = replaced(t.Instance.HostKeys, m.HostKeys)
		}
	}
	if !evidence {
		t.emitForTenant(Event{Kind: EventPhoneHome, Message: "the machine phoned home, which changes nothing here"})
		return
	}
	t.emitForTenant(Event{Kind: EventPhoneHome, Message: "the machine phoned home"})
	t.carryOut(purpose.succeed(t, EvidencePhoneHome))
}
