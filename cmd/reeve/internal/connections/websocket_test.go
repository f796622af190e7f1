package connections

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/coder/websocket"
)

// echo does as the API's terminals do.
func echo(w http.ResponseWriter, r *http.Request) {
	defer Keep(r.Context())()
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(-1)
	for ctx := context.Background(); err == nil; {
		var message []byte
		if _, message, err = socket.Read(ctx); err == nil {
			err = socket.Write(ctx, websocket.MessageBinary, message)
		}
	}
}

func (s *site) openSocket(client *http.Transport) *websocket.Conn {
	s.t.Helper()
	address := map[bool]string{false: "ws", true: "wss"}[s.secure] + "://reeve/echo"
	//nolint:bodyclose // Dial sees to the body.
	socket, _, err := websocket.Dial(context.Background(), address, &websocket.DialOptions{
		HTTPClient: &http.Client{Transport: client},
	})
	if err != nil {
		s.t.Fatal(err)
	}
	socket.SetReadLimit(-1)
	return socket
}

func (s *site) echoes(socket *websocket.Conn, size int) bool {
	if socket.Write(context.Background(), websocket.MessageBinary, make([]byte, size)) != nil {
		return false
	}
	_, message, err := socket.Read(context.Background())
	return err == nil && len(message) == size
}

func TestAWebSocketOutlastsDeadlinesAndNewcomers(t *testing.T) {
	cramped := Options{Max: 4, MaxUnkept: 4}
	for name, options := range map[string]Options{"plain": cramped, "TLS with HTTP/2": withTLS(cramped)} {
		t.Run(name, func(t *testing.T) {
			onSite(t, options, func(s *site) {
				// The client then has an HTTP/2 connection, which cannot be upgraded.
				client := s.client(1)
				if err := s.fetch(client, "/"); err != nil {
					t.Fatal(err)
				}
				socket := s.openSocket(client)
				for range 20 {
					s.dial(1)
				}
				time.Sleep(3 * time.Hour)
				// More than the memory budget, if it were charged as a header.
				if !s.echoes(socket, 4<<20) {
					t.Error("the WebSocket was closed")
				}
				if _ = socket.CloseNow(); s.open() != 0 {
					t.Errorf("%d connections are still counted", s.open())
				}
			})
		})
	}
}

func TestAShutdownWaitsAMomentForWebSockets(t *testing.T) {
	onSite(t, roomy, func(s *site) {
		socket, began := s.openSocket(s.client(1)), time.Now()
		answered := make(chan bool, 1)
		time.AfterFunc(hijackedGrace/2, func() { answered <- s.echoes(socket, 1) })
		if err := s.server.Shutdown(context.Background()); err != nil || time.Since(began) > 2*hijackedGrace {
			t.Errorf("the shutdown took %s: %v", time.Since(began), err)
		}
		if !<-answered || s.echoes(socket, 1) {
			t.Error("the WebSocket must work during the shutdown, and not after it")
		}
	})
}
