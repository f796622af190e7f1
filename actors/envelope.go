package actors

import (
	"example.com/reeve/actors/console"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// RequestKind is what an envelope wants of a host's actor.
type RequestKind string

// The kinds of request.
const (
	// KindAsk is a message from the API, and KindMachine one from the host itself.
	KindAsk     RequestKind = "ask"
	KindMachine RequestKind = "machine"
	KindSeed    RequestKind = "seed"
	KindExplain RequestKind = "explain"
	KindCompare RequestKind = "compare-firmware"
	KindTakeUp  RequestKind = "take-up"
	// KindConsole is from an attached terminal.
	KindConsole RequestKind = "console"
)

// Envelope is a request on its way to a host's actor, here or on another node.
type Envelope struct {
	Host    string
	Kind    RequestKind
	Message lifecycle.Message
	Caller
	ByTenant bool
	Token    spec.Secret
	Update   *lifecycle.Update
	// Attachment goes with a [lifecycle.AttachConsole], and Console with [KindConsole].
	Attachment *console.Attachment
	Console    *console.Request
}

// fromMachine says that the caller is not authenticated, and so must not be able to cause a query.
func (e *Envelope) fromMachine() bool { return e.Kind == KindMachine || e.Kind == KindSeed }

// limit gives how full a queue may be for this envelope to get in. Tenants leave room for booting machines. Those are
// tenants' too, so an operator's change has room beyond them.
func (e *Envelope) limit(usual int32) int32 {
	switch {
	case e.ByTenant:
		return usual - usual/4
	case e.Kind == KindAsk:
		return usual + usual/4
	}
	return usual
}

// Reply is the reply to an [Envelope].
type Reply struct {
	Err         error
	Host        *lifecycle.Host
	Boot        lifecycle.BootAnswer
	Agent       lifecycle.AgentAnswer
	Seed        *lifecycle.Seed
	Explanation *lifecycle.Explanation
	Comparison  lifecycle.Comparison
	Console     console.Response
}
