package connections

import (
	"net"
	"net/http"
	"slices"
	"testing"
	"time"
)

var four = Options{Max: 4, MaxUnkept: 4}

func (s *site) expectClosed(conns []net.Conn, want ...int) {
	s.t.Helper()
	var closed []int
	for i, c := range conns {
		if isClosed(c) {
			closed = append(closed, i)
		}
	}
	if !slices.Equal(closed, want) {
		s.t.Errorf("connections %v are closed, want %v", closed, want)
	}
}

func (s *site) expectServed(machine byte, within time.Duration) {
	s.t.Helper()
	began := time.Now()
	if got := status(s.send(machine, get("/"))); got != http.StatusOK || time.Since(began) > within {
		s.t.Errorf("the newcomer got %d after %s", got, time.Since(began))
	}
}

func TestWhoGivesWay(t *testing.T) {
	type client struct {
		machine byte
		sends   string
	}
	for name, c := range map[string]struct {
		clients []client
		loser   int
	}{
		"the one that has waited longest": {[]client{{1, ""}, {2, ""}, {3, ""}, {4, ""}}, 0},
		"the address with the most":       {[]client{{1, ""}, {2, ""}, {3, ""}, {3, ""}}, 2},
		"an unread reply":                 {[]client{{1, get("/large")}, {2, ""}, {3, ""}, {4, ""}}, 0},
		"never a kept one":                {[]client{{1, get("/wait")}, {1, get("/wait")}, {2, ""}, {3, ""}}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			onSite(t, four, func(s *site) {
				var conns []net.Conn
				for _, client := range c.clients {
					conns = append(conns, s.send(client.machine, client.sends))
					time.Sleep(time.Second)
				}
				s.expectServed(9, 0)
				s.expectClosed(conns, c.loser)
			})
		})
	}
}

func TestANewcomerWaitsWhileEveryConnectionIsKept(t *testing.T) {
	onSite(t, Options{Max: 2, MaxUnkept: 2}, func(s *site) {
		waits := []net.Conn{s.send(1, get("/wait")), s.send(1, get("/wait"))}
		s.send(2, get("/"))
		time.Sleep(time.Second)
		s.expectClosed(waits)
		if s.open() != 2 {
			s.t.Errorf("%d are open", s.open())
		}
		_ = waits[0].Close()
		s.expectServed(3, time.Second)
	})
}

func TestKeptConnectionsDoNotCountAsUnkept(t *testing.T) {
	onSite(t, Options{Max: 100, MaxUnkept: 1}, func(s *site) {
		conns := []net.Conn{s.send(1, get("/wait")), s.send(1, get("/wait")), s.send(1, "")}
		s.expectServed(2, time.Second)
		s.expectClosed(conns, 2)
	})
}

func TestANewcomerGetsThroughAFloodFromItsOwnAddress(t *testing.T) {
	onSite(t, Options{Max: 250, MaxUnkept: 250}, func(s *site) {
		for range 1100 {
			s.dial(1)
		}
		newcomer, began := s.send(1, get("/")), time.Now()
		for range 1100 {
			s.dial(1)
		}
		if got := status(newcomer); got != http.StatusOK || time.Since(began) > time.Second {
			s.t.Errorf("got %d after %s", got, time.Since(began))
		}
		if time.Sleep(2 * time.Second); s.open() != 250 {
			s.t.Errorf("%d are open", s.open())
		}
	})
}

func TestBusyClientsTakeTurnsAndLoseNoRequest(t *testing.T) {
	onSite(t, four, func(s *site) {
		failures := make(chan error)
		for range 8 {
			go func() {
				client := s.client(1)
				var err error
				for i := 0; i < 100 && err == nil; i++ {
					err = s.fetch(client, "/")
					time.Sleep(10 * time.Millisecond)
				}
				failures <- err
			}()
		}
		time.Sleep(100 * time.Millisecond)
		s.expectServed(2, 100*time.Millisecond)
		for range 8 {
			if err := <-failures; err != nil {
				s.t.Error(err)
			}
		}
	})
}
