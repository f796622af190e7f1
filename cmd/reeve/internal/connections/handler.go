package connections

import (
	"fmt"
	"net/http"
	"time"
)

const (
	// A header of up to ordinaryHeaderBytes is always taken. What larger ones have beyond that is bounded in sum,
	// because they stay in memory for as long as a wait or a download lasts.
	ordinaryHeaderBytes = 8 << 10
	largeHeaderBudget   = 16 << 20
	// maxSurplusStreams bounds the HTTP/2 requests that have not been admitted, and share a connection with one that has.
	// Such a connection cannot be closed to be rid of them.
	maxSurplusStreams = 4096
)

// handler accounts for each request, and passes it on.
type handler struct {
	listener *listener
	next     http.Handler
}

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	l, c, header := h.listener, r.Context().Value(connInContext{}).(*conn), headerSize(r)
	c.noteRequest(r, header)
	if l.crowded.Load() {
		// Clients that are never idle take turns with newcomers, and lose no request by it.
		w.Header().Set("Connection", "close")
	}
	if r.ProtoMajor > 1 {
		defer c.addStreams(-1)
		if c.addStreams(1) > 1 && l.surplusStreams.Load() > maxSurplusStreams {
			// This resets the stream, where an answer would wait for the client to read it.
			panic(http.ErrAbortHandler)
		}
		if r.ContentLength != 0 {
			// A stream's deadline cannot be moved once it has passed, as an import's does while it waits for its turn.
			// The write deadline still ends the whole stream.
			_ = http.NewResponseController(w).SetReadDeadline(time.Time{})
		}
	}
	h.serve(w, r, header-ordinaryHeaderBytes)
	if r.ProtoMajor > 1 {
		// So that the stream counts until its reply has been taken.
		_ = http.NewResponseController(w).Flush()
	}
}

func (h handler) serve(w http.ResponseWriter, r *http.Request, headerExcess int64) {
	if headerExcess > 0 {
		defer h.listener.largeHeaders.Add(-headerExcess)
		if h.listener.largeHeaders.Add(headerExcess) > largeHeaderBudget {
			http.Error(w, fmt.Sprintf("too many requests have headers above %d KiB; send fewer headers, or try again",
				ordinaryHeaderBytes>>10), http.StatusRequestHeaderFieldsTooLarge)
			return
		}
	}
	h.next.ServeHTTP(w, r)
}

// headerSize is the memory that a parsed header takes.
func headerSize(r *http.Request) int64 {
	const perField = 128
	size := len(r.RequestURI) + len(r.Host)
	for name, values := range r.Header {
		for _, value := range values {
			size += perField + len(name) + len(value)
		}
	}
	return int64(size)
}
