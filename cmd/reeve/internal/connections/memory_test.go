package connections

import (
	"context"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

var largeField = "Cookie: " + strings.Repeat("x", 60<<10)

func TestHeadersThatNeverEndAreDroppedLargestFirst(t *testing.T) {
	onSite(t, roomy, func(s *site) {
		others := []net.Conn{s.send(1, "GET / HTTP/1.1\r\n"+largeField[:2000]), s.send(1, get("/wait", largeField))}
		for range 100 {
			s.send(1, "GET / HTTP/1.1\r\n"+largeField)
		}
		if most := len(others) + memoryBudget/(len(largeField)*memoryPerByte) + 1; s.open() > most {
			s.t.Errorf("%d are open, want at most %d", s.open(), most)
		}
		s.expectClosed(others)
		s.expectServed(1, 0)
	})
}

func TestAHeaderThatCameWithTheRequestBeforeItIsCharged(t *testing.T) {
	onSite(t, roomy, func(s *site) {
		status(s.send(1, get("/")))
		if synctest.Wait(); s.listener.charged.Load() != 0 {
			s.t.Errorf("an ordinary request is charged %d", s.listener.charged.Load())
		}
		status(s.send(1, get("/")+"GET / HTTP/1.1\r\n"+largeField[:3000]))
		if synctest.Wait(); s.listener.charged.Load() < 3000*memoryPerByte-plainAllowance {
			s.t.Errorf("only %d are charged", s.listener.charged.Load())
		}
	})
}

func TestLargeHeadersOfAdmittedRequestsAreBoundedInSum(t *testing.T) {
	onSite(t, roomy, func(s *site) {
		if got := status(s.send(1, get("/", largeField))); got != http.StatusOK {
			s.t.Errorf("one large header got %d", got)
		}
		for range largeHeaderBudget / (len(largeField) - ordinaryHeaderBytes) {
			s.send(1, get("/wait", largeField))
		}
		if got := status(s.send(1, get("/", largeField))); got != http.StatusRequestHeaderFieldsTooLarge {
			s.t.Errorf("one more got %d", got)
		}
		s.expectServed(1, 0)
	})
}

// openStreams fills HTTP/2 connections with requests that are never admitted, after one for the first path.
func (s *site) openStreams(conns int, first string) {
	for range conns {
		client := s.client(1)
		client.DialContext = onlyOnce(s.dial(1))
		go func() { _ = s.fetch(client, first) }()
		synctest.Wait()
		for range maxStreams - 1 {
			go func() { _ = s.fetch(client, "/stall") }()
		}
		synctest.Wait()
	}
}

// onlyOnce keeps a client from repeating its requests on a new connection.
func onlyOnce(c net.Conn) func(context.Context, string, string) (net.Conn, error) {
	var dialed atomic.Bool
	return func(context.Context, string, string) (net.Conn, error) {
		if dialed.Swap(true) {
			return nil, net.ErrClosed
		}
		return c, nil
	}
}

func TestHTTP2RequestsThatAreNotAdmittedAreBounded(t *testing.T) {
	onSite(t, withTLS(roomy), func(s *site) {
		s.openStreams(30, "/stall")
		if most := memoryBudget/(maxStreams*memoryPerStream) + 1; s.open() > most {
			s.t.Errorf("%d connections are open, want at most %d", s.open(), most)
		}
	})
	onSite(t, withTLS(roomy), func(s *site) {
		const conns = 45
		s.openStreams(conns, "/wait")
		if got := s.listener.surplusStreams.Load(); s.open() != conns || got < maxSurplusStreams-maxStreams ||
			got > maxSurplusStreams+conns {
			s.t.Errorf("%d kept connections have %d other requests", s.open(), got)
		}
		if err := s.fetch(s.client(1), "/"); err != nil {
			s.t.Error(err)
		}
	})
}
