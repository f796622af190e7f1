//go:build e2e

package compat

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
)

// gate stands between Reeve and one simulated machine, and keeps its host in a state for as long as a test needs.
//
// Reeve commits a state before it makes the BMC calls of that state. A BMC that turns busy as soon as the host is
// listed in a state therefore stops the host exactly there, however short the state would have been.
type gate struct {
	// holding is set once the gate has stopped a request.
	holding atomic.Bool
	opened  chan struct{}
	open    func()

	mu sync.Mutex
	// busyWhen is asked before each request to a BMC.
	busyWhen func() (bool, error)
	// heldCall is the end of the URL of a request that the machine makes.
	heldCall string
	// heldURL is that request's whole URL, once it has been made.
	heldURL string
}

func newGate() *gate {
	g := &gate{opened: make(chan struct{})}
	g.open = sync.OnceFunc(func() { close(g.opened) })
	return g
}

// stopBMCsWhen has the BMCs answer 503 from the first request at which the condition holds.
func (g *gate) stopBMCsWhen(condition func() (bool, error)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.busyWhen = condition
}

// holdCall delays the machine's call to a URL with this ending until the gate opens.
func (g *gate) holdCall(ending string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.heldCall = ending
}

// seedURL is the cloud-init seed of the attempt whose signal is held, or else empty.
func (g *gate) seedURL() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	if attempt, held := strings.CutSuffix(g.heldURL, g.heldCall); held && attempt != "" {
		return attempt + "/cloud-init/"
	}
	return ""
}

func (g *gate) guard(bmc http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if g.bmcIsBusy() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		bmc.ServeHTTP(w, r)
	})
}

func (g *gate) bmcIsBusy() bool {
	select {
	case <-g.opened:
		return false
	default:
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.busyWhen == nil {
		return false
	}
	if g.holding.Load() {
		return true
	}
	reached, err := g.busyWhen()
	g.holding.Store(reached)
	// While Reeve cannot be asked, the host may already be in the state.
	return reached || err != nil
}

// RoundTrip carries the machine's own requests.
func (g *gate) RoundTrip(r *http.Request) (*http.Response, error) {
	g.mu.Lock()
	held := g.heldCall != "" && strings.HasSuffix(r.URL.Path, g.heldCall)
	if held {
		g.heldURL = r.URL.String()
	}
	g.mu.Unlock()
	if held {
		g.holding.Store(true)
		<-g.opened
		// The upgrade may take longer than the machine's timeout.
		r = r.WithContext(context.WithoutCancel(r.Context()))
	}
	return transport.RoundTrip(r)
}
