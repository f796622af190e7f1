package peer

import (
	"bytes"
	"context"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"testing/iotest"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

const siteKey = "the secret key of this site"

type recorder struct {
	envelopes []*actors.Envelope
	answer    actors.Reply
}

func (r *recorder) Deliver(_ context.Context, envelope *actors.Envelope) actors.Reply {
	r.envelopes = append(r.envelopes, envelope)
	return r.answer
}

func forward(t *testing.T, fleet *recorder, key string, envelope *actors.Envelope) (actors.Reply, error) {
	server, client := httptest.NewServer(NewHandler(fleet, siteKey)), NewClient(key, connections)
	defer server.Close()
	defer client.Close()
	return forwardTo(t, client, server.URL, envelope)
}

func forwardTo(t *testing.T, client *Client, url string, envelope *actors.Envelope) (actors.Reply, error) {
	// A node has this long to accept an envelope, and as long to read it. One that it missed is sent again,
	// as the fleet does.
	const patience = 2 * time.Second
	began := time.Now()
	answer, err := client.Forward(t.Context(), url, envelope)
	if errors.Is(err, actors.ErrMoved) && time.Since(began) >= patience {
		return client.Forward(t.Context(), url, envelope)
	}
	return answer, err
}

func TestEnvelopesArriveWhole(t *testing.T) {
	for _, message := range append(slices.Collect(maps.Values(messages)),
		lifecycle.BootRequest{Source: netip.MustParseAddr("192.0.2.7")},
		lifecycle.Configure{HostFields: spec.HostFields{Maintenance: spec.Some(false)}},
		// No GPUs, and disks that are unknown.
		lifecycle.AgentHello{Facts: &driver.Facts{GPUs: []driver.GPU{}}},
	) {
		fleet, envelope := &recorder{}, &actors.Envelope{Host: "h", Message: message, Caller: actors.Caller{By: "someone"}}
		if _, err := forward(t, fleet, siteKey, envelope); err != nil ||
			!reflect.DeepEqual(fleet.envelopes, []*actors.Envelope{envelope}) {
			t.Errorf("%s: %v, %+v", message.Kind(), err, fleet.envelopes)
		}
	}
}

func TestEveryRequestOfTheLifecycleCanTravel(t *testing.T) {
	// An actor makes these itself, or they are stored as reservations.
	covered := []string{
		"Tick", "Loaded", "ClockStepped", "Undelivered", "Observed", "Written", "FactsObserved", "PasswordAnswered",
		"Allocate", "Adopt", "GrantSlot",
	}
	for _, message := range messages {
		covered = append(covered, reflect.TypeOf(message).Name())
	}
	files, _ := filepath.Glob("../../actors/lifecycle/*.go")
	found := 0
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, declaration := range file.Decls {
			if method, ok := declaration.(*ast.FuncDecl); ok && method.Recv != nil && method.Name.Name == "apply" &&
				file.Name.Name == "lifecycle" {
				found++
				if message := method.Recv.List[0].Type.(*ast.Ident).Name; !slices.Contains(covered, message) {
					t.Errorf("lifecycle.%s has no row in the table of actions", message)
				}
			}
		}
	}
	if found < len(covered) {
		t.Errorf("found only %d messages", found)
	}
}

func TestErrorsKeepTheirMeaning(t *testing.T) {
	for _, want := range []error{actors.ErrMoved, actors.ErrOverloaded, actors.ErrRepeated} {
		if answer, err := forward(t, &recorder{answer: actors.Reply{Err: want}}, siteKey,
			&actors.Envelope{Host: "h"}); err != nil || !errors.Is(answer.Err, want) {
			t.Errorf("%v arrives as %v, %v", want, answer.Err, err)
		}
	}
}

func TestOnlyAnEnvelopeThatLeftHasAnUnknownOutcome(t *testing.T) {
	gone := httptest.NewServer(nil)
	gone.Close()
	_, err := NewClient(siteKey, connections).Forward(t.Context(), gone.URL, &actors.Envelope{Host: "h"})
	if !errors.Is(err, actors.ErrMoved) {
		t.Errorf("a node that is gone gives %v", err)
	}
	for name, c := range map[string]struct {
		reads bool
		want  error
	}{
		"as a node does that is shutting down": {false, actors.ErrMoved},
		"with the envelope in hand":            {true, actors.ErrUnavailable},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if c.reads {
				_, _ = io.Copy(io.Discard, r.Body)
			}
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_ = conn.Close()
			}
		}))
		if _, err := NewClient(siteKey, connections).Forward(t.Context(), server.URL,
			&actors.Envelope{Host: "h"}); !errors.Is(err, c.want) {
			t.Errorf("hanging up %s gives %v, want %v", name, err, c.want)
		}
		server.Close()
	}
}

func TestAWithdrawnEnvelopeCannotLeaveLate(t *testing.T) {
	body := &withdrawableBody{sealed: bytes.NewReader([]byte("envelope"))}
	if !body.withdraw() {
		t.Fatal("an unread envelope could not be withdrawn")
	}
	if sent, err := io.ReadAll(body); err == nil || len(sent) > 0 {
		t.Errorf("%q left after all (%v)", sent, err)
	}
}

func TestAnEnvelopeThatWasNotReadInTimeIsTriedAgain(t *testing.T) {
	fleet := &recorder{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		late := r.Clone(r.Context())
		late.Body = io.NopCloser(iotest.ErrReader(os.ErrDeadlineExceeded))
		NewHandler(fleet, siteKey).ServeHTTP(w, late)
	}))
	defer server.Close()
	client := NewClient(siteKey, connections)
	defer client.Close()
	if _, err := client.Forward(t.Context(), server.URL, &actors.Envelope{Host: "h"}); !errors.Is(err, actors.ErrMoved) ||
		len(fleet.envelopes) > 0 {
		t.Errorf("got %v, and %d envelopes were delivered", err, len(fleet.envelopes))
	}
}

func TestOnlyFreshEnvelopesOfThisSiteAreDeliveredAndOnlyOnce(t *testing.T) {
	fleet := &recorder{}
	if _, err := forward(t, fleet, "another site's key", &actors.Envelope{Host: "h"}); err == nil {
		t.Error("another key was accepted")
	}
	handler := NewHandler(fleet, siteKey)
	for _, c := range []struct {
		id   string
		age  time.Duration
		want int
	}{{"old", time.Hour, http.StatusBadRequest}, {"fresh", 0, http.StatusOK}, {"fresh", 0, http.StatusConflict}} {
		sealed, err := seal(key(siteKey), c.id, requestLabel, &request{
			SentAt: time.Now().Add(-c.age), Errand: &stableEnvelope{Purpose: actors.KindSeed, Token: "hunter2"},
		})
		if err != nil || bytes.Contains(sealed, []byte("hunter2")) {
			t.Fatalf("the envelope is not sealed (%v)", err)
		}
		post, reply := httptest.NewRequestWithContext(t.Context(), http.MethodPost, stablePath, bytes.NewReader(sealed)),
			httptest.NewRecorder()
		post.Header.Set(idHeader, c.id)
		if handler.ServeHTTP(reply, post); reply.Code != c.want {
			t.Errorf("%s gives %d, want %d", c.id, reply.Code, c.want)
		}
	}
	if len(fleet.envelopes) != 1 {
		t.Errorf("%d envelopes were delivered", len(fleet.envelopes))
	}
}
