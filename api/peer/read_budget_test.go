package peer

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/spec"
)

// stalledBody counts its readers, and sends nothing until the test ends.
type stalledBody struct {
	ctx     context.Context
	reading *atomic.Int32
}

func (b stalledBody) Read([]byte) (int, error) {
	b.reading.Add(1)
	<-b.ctx.Done()
	return 0, io.ErrUnexpectedEOF
}

func TestStrangersTakeBoundedMemoryAndHoldUpNoPeer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		handler := NewHandler(&recorder{}, siteKey)
		var reading atomic.Int32
		for range 256 {
			post := httptest.NewRequest(http.MethodPost, stablePath, stalledBody{t.Context(), &reading})
			post.ContentLength = maxPayloadBytes
			go handler.ServeHTTP(httptest.NewRecorder(), post)
		}
		if synctest.Wait(); reading.Load() != strangersBytes/maxPayloadBytes {
			t.Errorf("%d bodies are being read", reading.Load())
		}
		for _, c := range []struct {
			what       string
			size, want int
		}{
			{"a large envelope from an unknown address", 1 << 20, http.StatusRequestTimeout},
			{"a small one", 10, http.StatusOK},
			{"a large one after that", 1 << 20, http.StatusOK},
		} {
			id, token := rand.Text(), spec.Secret(strings.Repeat("x", c.size))
			sealed, err := seal(key(siteKey), id, requestLabel, &request{
				SentAt: time.Now(), Errand: &stableEnvelope{Purpose: actors.KindSeed, Token: token},
			})
			if err != nil {
				t.Fatal(err)
			}
			post, reply := httptest.NewRequest(http.MethodPost, stablePath, bytes.NewReader(sealed)), httptest.NewRecorder()
			post.RemoteAddr = "192.0.2.9:4000"
			post.Header.Set(idHeader, id)
			if handler.ServeHTTP(reply, post); reply.Code != c.want {
				t.Errorf("%s gives %d, want %d", c.what, reply.Code, c.want)
			}
		}
	})
}

func TestOrdinaryEnvelopesAreSmall(t *testing.T) {
	for name, message := range messages {
		request, err := newRequest(&actors.Envelope{Host: "h", Message: message})
		if err != nil {
			t.Fatal(err)
		}
		if sealed, err := seal(key(siteKey), "id", requestLabel, request); err != nil || len(sealed) > smallPayloadBytes/2 {
			t.Errorf("%s takes %d bytes (%v)", name, len(sealed), err)
		}
	}
}

func TestABoundedClientSendsNoMoreThanItsShare(t *testing.T) {
	arrived, finish := make(chan struct{}), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		arrived <- struct{}{}
		<-finish
	}))
	defer server.Close()
	defer close(finish)
	client := NewClient(siteKey, 2)
	defer client.Close()
	go func() { _, _ = client.Forward(t.Context(), server.URL, &actors.Envelope{Host: "h"}) }()
	<-arrived
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := client.Forward(ended, server.URL, &actors.Envelope{Host: "h"}); !errors.Is(err, actors.ErrOverloaded) {
		t.Errorf("got %v", err)
	}
}
