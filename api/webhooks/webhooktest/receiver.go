// Package webhooktest is a receiver of webhooks for tests, on loopback.
package webhooktest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"example.com/reeve/api/wire"
)

// Request is a message as it has arrived.
type Request struct {
	ID     string
	Header http.Header
	Body   []byte
	wire.WebhookMessage[wire.Event]
	// Gap is the data of a message of that type.
	Gap wire.WebhookGap
	// Taken says that the answer was a success.
	Taken bool
}

// Verify checks the request with the scheme's own library.
func (r *Request) Verify(secret string) error {
	verifier, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return err
	}
	return verifier.Verify(r.Body, r.Header)
}

// Answerer gives the status for a request, and may set headers. It may wait, as long as the request's context lasts.
type Answerer func(http.Header, *http.Request, *Request) (status int)

// Status answers every request alike.
func Status(status int) Answerer {
	return func(http.Header, *http.Request, *Request) int { return status }
}

// Hang answers only a sender that has given up.
func Hang(_ http.Header, r *http.Request, _ *Request) int {
	<-r.Context().Done()
	return http.StatusServiceUnavailable
}

// Receiver keeps every request, in the order of arrival.
type Receiver struct {
	URL string

	t        testing.TB
	mu       sync.Mutex
	answerer Answerer
	requests []Request
	// secret is empty until it is required.
	secret string
}

// NewReceiver takes every message until it is told otherwise.
func NewReceiver(t testing.TB) *Receiver {
	r := &Receiver{t: t, answerer: Status(http.StatusNoContent)}
	server := httptest.NewServer(http.HandlerFunc(r.receive))
	t.Cleanup(func() {
		r.Answer(Status(http.StatusServiceUnavailable))
		server.CloseClientConnections()
		server.Close()
	})
	r.URL = server.URL
	return r
}

// Answer holds for the requests that arrive from now on.
func (r *Receiver) Answer(answerer Answerer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answerer = answerer
}

// Require fails the test for any request, earlier or later, that does not verify. A later one is checked as it arrives,
// because its timestamp holds only for minutes.
func (r *Receiver) Require(secret string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.secret = secret
	for i := range r.requests {
		r.verify(&r.requests[i])
	}
}

func (r *Receiver) verify(request *Request) {
	if r.secret == "" {
		return
	}
	if err := request.Verify(r.secret); err != nil {
		r.t.Errorf("the message %s: %v", request.ID, err)
	}
}

func (r *Receiver) receive(w http.ResponseWriter, incoming *http.Request) {
	body, err := io.ReadAll(incoming.Body)
	if err != nil {
		panic(http.ErrAbortHandler) // The sender has died.
	}
	request := Request{ID: incoming.Header.Get(standardwebhooks.HeaderWebhookID), Header: incoming.Header, Body: body}
	if err = json.Unmarshal(body, &request.WebhookMessage); err == nil && request.Type == wire.WebhookGapType {
		var message wire.WebhookMessage[wire.WebhookGap]
		err = json.Unmarshal(body, &message)
		request.Gap = message.Data
	}
	if err != nil {
		r.t.Errorf("a webhook's body is %q: %v", body, err)
	}
	r.mu.Lock()
	r.verify(&request)
	answerer, index := r.answerer, len(r.requests)
	r.requests = append(r.requests, request)
	r.mu.Unlock()

	status := answerer(w.Header(), incoming, &request)
	r.mu.Lock()
	r.requests[index].Taken = status/100 == 2
	r.mu.Unlock()
	w.WriteHeader(status)
}

// Requests gives all so far.
func (r *Receiver) Requests() []Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

// Messages gives the requests that were taken, and leaves out repeats by their webhook-id, as a receiver should.
func (r *Receiver) Messages() []Request {
	seen := map[string]bool{}
	return slices.DeleteFunc(r.Requests(), func(request Request) bool {
		leftOut := !request.Taken || seen[request.ID]
		seen[request.ID] = seen[request.ID] || request.Taken
		return leftOut
	})
}
