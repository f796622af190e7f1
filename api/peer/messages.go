package peer

import (
	"errors"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// Prefix starts the paths at which a node takes envelopes, on its API listener.
const Prefix = "/internal/"

const (
	// stablePath takes the envelopes that every release understands.
	stablePath = Prefix + "errand"
	// versionedPath takes all others. 0.1.0 checks no version, and lacks this path.
	versionedPath = Prefix + "envelope"
)

// The types in this file are shared with every other release. Gob matches fields by name and drops the others in
// silence, so none of their fields may be renamed, and none added that an older node would have to obey.

// request has a stable envelope or a versioned one.
type request struct {
	SentAt time.Time
	Errand *stableEnvelope

	Version string
	// Envelope is an [actors.Envelope], which is decoded only if the Version is the receiver's.
	Envelope []byte
}

// stableEnvelope is what must cross releases, so that machines boot and install throughout an upgrade.
type stableEnvelope struct {
	Host    string
	Purpose actors.RequestKind
	Message lifecycle.Message
	Token   spec.Secret
}

// response has an error, or the reply in the form in which the envelope came.
type response struct {
	Refusal *spec.RequestError
	// Failure is a key of knownFailures.
	Failure string

	Answer stableReply
	// Reply is an [actors.Reply].
	Reply []byte
}

type stableReply struct {
	Boot lifecycle.BootAnswer
	Seed *lifecycle.Seed
}

// knownFailures keep their identity between nodes. Any other is [actors.ErrUnavailable].
var knownFailures = map[string]error{
	"moved": actors.ErrMoved, "overloaded": actors.ErrOverloaded, "repeated": actors.ErrRepeated,
	"other-release": actors.ErrOtherRelease,
}

func isStable(envelope *actors.Envelope) bool {
	switch envelope.Message.(type) {
	case lifecycle.BootRequest, lifecycle.Signal:
		return envelope.Kind == actors.KindMachine
	}
	return envelope.Kind == actors.KindSeed || envelope.Kind == actors.KindTakeUp
}

func newRequest(e *actors.Envelope) (r *request, err error) {
	r = &request{SentAt: time.Now()}
	if isStable(e) {
		r.Errand = &stableEnvelope{Host: e.Host, Purpose: e.Kind, Message: e.Message, Token: e.Token}
		return r, nil
	}
	r.Version = version
	r.Envelope, err = encode(e)
	return r, err
}

func (r *request) path() string {
	if r.Errand != nil {
		return stablePath
	}
	return versionedPath
}

// envelope gives [actors.ErrOtherRelease] for one that this node might misread.
func (r *request) envelope() (*actors.Envelope, error) {
	if r.Version == version {
		return decode[actors.Envelope](r.Envelope)
	}
	if s := r.Errand; s != nil {
		if e := (&actors.Envelope{Host: s.Host, Kind: s.Purpose, Message: s.Message, Token: s.Token}); isStable(e) {
			return e, nil
		}
	}
	return nil, actors.ErrOtherRelease
}

func (r *request) respond(reply actors.Reply) (*response, error) {
	switch {
	case reply.Err != nil:
		return responseToError(reply.Err), nil
	case r.Errand != nil:
		return &response{Answer: stableReply{Boot: reply.Boot, Seed: reply.Seed}}, nil
	}
	encoded, err := encode(&reply)
	return &response{Reply: encoded}, err
}

// responseToError spells an error out, because gob cannot carry one.
func responseToError(err error) *response {
	if refusal, ok := errors.AsType[*spec.RequestError](err); ok {
		return &response{Refusal: refusal}
	}
	for name, known := range knownFailures {
		if errors.Is(err, known) {
			return &response{Failure: name}
		}
	}
	return &response{Failure: "unavailable"}
}

func (r *response) reply() (actors.Reply, error) {
	switch {
	case r.Refusal != nil:
		return actors.Reply{Err: r.Refusal}, nil
	case knownFailures[r.Failure] != nil:
		return actors.Reply{Err: knownFailures[r.Failure]}, nil
	case r.Failure != "":
		return actors.Reply{Err: actors.ErrUnavailable}, nil
	case r.Reply == nil:
		return actors.Reply{Boot: r.Answer.Boot, Seed: r.Answer.Seed}, nil
	}
	reply, err := decode[actors.Reply](r.Reply)
	return *reply, err
}
