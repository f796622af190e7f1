package peer

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"sync"
	"time"

	"example.com/reeve/actors"
)

// maxClockSkew is how far the clocks of two nodes may differ. An older envelope is refused, so only
// the ids of recent ones need remembering.
const maxClockSkew = 30 * time.Second

const (
	// readTimeout bounds the wait for an envelope's memory, and then for the envelope.
	readTimeout = 2 * time.Second
	// writeTimeout is how long the sender may take to read its answer.
	writeTimeout = 10 * time.Second
)

// Fleet answers envelopes for this node's hosts.
type Fleet interface {
	Deliver(ctx context.Context, envelope *actors.Envelope) actors.Reply
}

type handler struct {
	fleet  Fleet
	key    key
	budget *readBudget

	mu sync.Mutex
	// An id moves from recent to older, and is forgotten only when its envelope would be too old.
	recent, older map[string]bool
	rotatedAt     time.Time
}

// NewHandler serves the paths below [Prefix].
func NewHandler(fleet Fleet, secretKey string) http.Handler {
	return &handler{fleet: fleet, key: key(secretKey), budget: newReadBudget()}
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	id := r.Header.Get(idHeader)
	opened, err := h.read(w, r, id)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		http.Error(w, "the envelope did not arrive in time", http.StatusRequestTimeout)
		return
	case err != nil:
		http.Error(w, "only Reeve's own nodes, with the same secret_key and a compatible release, may call this",
			http.StatusUnauthorized)
		return
	case time.Since(opened.SentAt).Abs() > maxClockSkew:
		http.Error(w, "the envelope is too old, or the two nodes' clocks differ by more than "+maxClockSkew.String(),
			http.StatusBadRequest)
		return
	case !h.firstUse(id):
		http.Error(w, "the envelope has been delivered before", http.StatusConflict)
		return
	}
	h.budget.trust(r)
	// The fleet bounds its own work, which for a comparison of firmware can take minutes.
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Time{})
	sealed, err := h.answer(r.Context(), id, opened)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
	if err != nil {
		http.Error(w, "the answer cannot be encoded", http.StatusInternalServerError)
		return
	}
	_, _ = w.Write(sealed) // the sender treats silence as an unknown outcome
}

func (h *handler) answer(ctx context.Context, id string, r *request) (sealed []byte, err error) {
	envelope, err := r.envelope()
	reply := actors.Reply{Err: err}
	if err == nil {
		reply = h.fleet.Deliver(ctx, envelope)
	}
	response, err := r.respond(reply)
	if err != nil {
		return nil, err
	}
	return seal(h.key, id, responseLabel, response)
}

func (h *handler) read(w http.ResponseWriter, r *http.Request, id string) (*request, error) {
	size := r.ContentLength
	if size > maxPayloadBytes {
		return nil, &http.MaxBytesError{Limit: maxPayloadBytes}
	}
	if size < 0 {
		size = maxPayloadBytes
	}
	release, err := h.budget.reserve(r, size)
	if err != nil {
		return nil, err
	}
	defer release()
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(readTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, size))
	if err != nil {
		// The deadline stays, or the server would wait for the rest of the body without end.
		return nil, err
	}
	_ = control.SetReadDeadline(time.Time{})
	return open[request](h.key, id, requestLabel, body)
}

func (h *handler) firstUse(id string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.rotatedAt) > 2*maxClockSkew {
		h.recent, h.older, h.rotatedAt = map[string]bool{}, h.recent, time.Now()
	}
	if h.recent[id] || h.older[id] {
		return false
	}
	h.recent[id] = true
	return true
}
