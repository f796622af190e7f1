package redfish

import (
	"context"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"example.com/reeve/actors/driver"
)

// pipes is a network in memory, since sockets keep fake time from passing.
type pipes struct {
	accepted chan net.Conn
	// connecting is how long each connection takes to make.
	connecting time.Duration
}

func (p pipes) Addr() net.Addr { return &net.TCPAddr{} }
func (p pipes) Close() error   { close(p.accepted); return nil }

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p.accepted; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) dial(context.Context, string, string) (net.Conn, error) {
	time.Sleep(p.connecting)
	near, far := net.Pipe()
	p.accepted <- far
	return near, nil
}

// pace is how slow a BMC is.
type pace struct{ connecting, replying time.Duration }

// onFakeTime runs a test against a plain BMC, with the default timeout. The BMC forgets a request
// whose sender hangs up.
func onFakeTime(t *testing.T, slow pace, test func(*testing.T, *plain)) {
	synctest.Test(t, func(t *testing.T) {
		p, network := plainRoutes(), pipes{make(chan net.Conn), slow.connecting}
		server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// Not time.After, which crashes Go 1.26's race detector on fake time when it is given zero.
			delay, stop := context.WithTimeout(r.Context(), slow.replying)
			defer stop()
			if <-delay.Done(); r.Context().Err() == nil {
				p.ServeHTTP(w, r)
			}
		})}
		go func() { _ = server.Serve(network) }()
		t.Cleanup(func() {
			time.Sleep(time.Hour) // Lets the connections that are still being made arrive.
			_ = server.Close()
		})
		p.testClient, p.access = newClient(t, driver.Options{Timeout: defaultTimeout}), accessTo("http://127.0.0.1")
		for _, transport := range p.transports {
			transport.DialContext = network.dial
		}
		test(t, p)
	})
}
