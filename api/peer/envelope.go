package peer

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// Path is where a node takes envelopes, on its API listener.
const Path = "/internal/errand"

// maxPayloadBytes is well above a host with the largest script and user data.
const maxPayloadBytes = 4 << 20

// messages are those that the API and the boot listener send. They travel under their Kind.
var messages = []lifecycle.Message{
	lifecycle.Abort{}, lifecycle.Accept{}, lifecycle.AcceptCertificate{}, lifecycle.AcceptHardware{},
	lifecycle.BootRequest{}, lifecycle.ChangeInstance{}, lifecycle.ClearOverride{}, lifecycle.Configure{},
	lifecycle.Delete{}, lifecycle.ForgetTasks{}, lifecycle.MarkClean{}, lifecycle.PowerCycle{}, lifecycle.Recover{},
	lifecycle.Remove{},
	lifecycle.Reprovision{}, lifecycle.SetOverride{}, lifecycle.Signal{What: "signal"}, lifecycle.WithdrawUpdates{},
	lifecycle.Refresh{}, lifecycle.ResetBMC{},
}

func init() {
	for _, message := range messages {
		gob.RegisterName(message.Kind(), message)
	}
}

// request is an envelope with what makes it good for one use.
type request struct {
	SentAt time.Time
	Errand *wireEnvelope
}

// wireEnvelope is an envelope under the field names of release 0.1.0. Gob matches fields by name and drops the
// others in silence, so the fields here, and those of request and response, keep their names.
type wireEnvelope struct {
	Host    string
	Purpose actors.RequestKind
	Message lifecycle.Message
	By      string
	Receipt *actors.IdempotencyRecord
	Token   spec.Secret
	Update  *lifecycle.Update
}

func toWire(e *actors.Envelope) *wireEnvelope {
	return &wireEnvelope{
		Host: e.Host, Purpose: e.Kind, Message: e.Message, By: e.By, Receipt: e.Idempotency, Token: e.Token,
		Update: e.Update,
	}
}

func (w *wireEnvelope) envelope() *actors.Envelope {
	return &actors.Envelope{
		Host: w.Host, Kind: w.Purpose, Message: w.Message, By: w.By, Idempotency: w.Receipt, Token: w.Token,
		Update: w.Update,
	}
}

// response is an answer whose error is spelled out, because gob cannot carry one.
type response struct {
	Answer  actors.Reply
	Refusal *spec.RequestError
	Failure string
}

// knownFailures keep their identity between nodes.
var knownFailures = map[string]error{
	"moved": actors.ErrMoved, "overloaded": actors.ErrOverloaded, "repeated": actors.ErrRepeated,
	"unavailable": actors.ErrUnavailable,
}

func responseTo(answer actors.Reply) response {
	if answer.Err == nil {
		return response{Answer: answer}
	}
	if refusal, ok := errors.AsType[*spec.RequestError](answer.Err); ok {
		return response{Refusal: refusal}
	}
	for name, known := range knownFailures {
		if errors.Is(answer.Err, known) {
			return response{Failure: name}
		}
	}
	return response{Failure: "unavailable"}
}

func (r *response) answer() actors.Reply {
	switch {
	case r.Refusal != nil:
		return actors.Reply{Err: r.Refusal}
	case r.Failure == "":
		return r.Answer
	case knownFailures[r.Failure] != nil:
		return actors.Reply{Err: knownFailures[r.Failure]}
	}
	return actors.Reply{Err: actors.ErrUnavailable}
}

// key seals payloads. Each has a key of its own, derived from its id, so that no number of
// envelopes wears the site's key out.
type key []byte

func (k key) cipher(id, direction string) (cipher.AEAD, error) {
	derived, err := hkdf.Key(sha256.New, k, []byte(id), "reeve peer "+direction, 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(derived)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

type payload interface{ request | response }

func seal[E payload](k key, id, direction string, content *E) ([]byte, error) {
	var plain bytes.Buffer
	aead, err := k.cipher(id, direction)
	if err := errors.Join(err, gob.NewEncoder(&plain).Encode(content)); err != nil {
		return nil, err
	}
	return aead.Seal(nil, nil, plain.Bytes(), nil), nil
}

// open decodes nothing that is not authentic.
func open[E payload](k key, id, direction string, sealed []byte) (*E, error) {
	aead, err := k.cipher(id, direction)
	if err != nil {
		return nil, err
	}
	plain, err := aead.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, errors.New("not sealed with this site's secret_key")
	}
	content := new(E)
	return content, gob.NewDecoder(bytes.NewReader(plain)).Decode(content)
}

// The two directions, and the header that carries a payload's id.
const (
	outward  = "errand"
	homeward = "answer"
	idHeader = "Reeve-Errand"
)
