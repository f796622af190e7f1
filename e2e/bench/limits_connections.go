//go:build bench

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

const (
	fewDescriptors     = 1024
	tooManyConnections = 1100

	// bodyDeadline and answerDeadline are those of docs/limits.md.
	bodyDeadline   = 30 * time.Second
	answerDeadline = 90 * time.Second
)

// stallConnections opens connections that stop half-way. The function that it gives waits for their end, and reports.
func (s *site) stallConnections() (reportAll func()) {
	token := s.newTenant("staller")
	id := s.createFor("staller", "large", 1, largeFields())[0]
	public := s.request("", http.MethodGet, "", nil)
	public.path = "/openapi.json"
	reports := []func(){
		s.announceBody("the API, without a token", s.request("", http.MethodPost, "/instances", nil)),
		s.announceBody("the API, with a token", s.request(token, http.MethodPost, "/instances", nil)),
		s.announceBody("the API, on a route that takes none", public),
		s.announceBody("the boot listener", s.bootRequest(http.MethodPost, s.stalePath())),
		s.announceBody("the boot listener, on a route that takes none", s.bootRequest(http.MethodGet, "/boot.ipxe")),
		s.leaveUnread("the API, without a token", public),
		s.leaveUnread("the API, with a token", s.request(token, http.MethodGet, "/instances/"+id, nil)),
		s.leaveUnread("the boot listener", s.bootRequest(http.MethodGet, "/boot.ipxe")),
	}
	return func() {
		for _, report := range reports {
			report()
		}
	}
}

// stalePath is where an installer would report a failure, with a token that no attempt has.
func (s *site) stalePath() string {
	return "/api/v0/attempts/" + s.machines[0].Name() + "/no-such-token/failed"
}

func (s *site) announceBody(where string, r request) (report func()) {
	r.body = make([]byte, 1000)
	return s.stall("a body that is announced and never sent, on "+where, r.address, bodyDeadline,
		func(conn net.Conn) error {
			_, writeErr := conn.Write(r.head())
			_, readErr := io.Copy(io.Discard, conn)
			return errors.Join(writeErr, readErr)
		})
}

// leaveUnread repeats a request until the answers have filled the kernel's buffers. The write that then blocks fails
// when the node closes the connection.
func (s *site) leaveUnread(where string, r request) (report func()) {
	return s.stall("answers that are never read, on "+where, r.address, answerDeadline, func(conn net.Conn) (err error) {
		for head := r.head(); err == nil; {
			_, err = conn.Write(head)
		}
		return err
	})
}

func (s *site) stall(what, address string, deadline time.Duration, untilClosed func(net.Conn) error) func() {
	// slack is for filling the buffers, on cores that other inputs keep busy.
	const slack = 10 * time.Second
	conn := got(new(net.Dialer).DialContext(s.ctx, "tcp", address))
	must(conn.SetDeadline(time.Now().Add(deadline + slack)))
	var err error
	ended := make(chan time.Duration, 1)
	go func() {
		defer conn.Close()
		defer context.AfterFunc(s.ctx, func() { _ = conn.Close() })()
		ended <- timed(func() { err = untilClosed(conn) })
	}()
	return func() {
		took, figure := <-ended, "closed"
		must(s.ctx.Err())
		if errors.Is(err, os.ErrDeadlineExceeded) {
			figure = "still open"
		} else if !s.Running() {
			figure = "the node died, and it ended"
		}
		report(what, figure == "closed", fmt.Sprint(figure, " after ", took), "the deadline is %s", deadline)
	}
}

func (s *site) streamRequest(token string) request {
	r := s.request(token, http.MethodGet, "/events", nil)
	r.streamed, r.timeout = 1, 5*time.Second
	return r
}

// inTurns calls work for each number below n, from atOnce goroutines.
func inTurns(n int, work func(i int)) {
	var workers sync.WaitGroup
	for first := range atOnce {
		workers.Go(func() {
			for i := first; i < n; i += atOnce {
				work(i)
			}
		})
	}
	workers.Wait()
}

func (s *site) tryFewDescriptors() {
	token, other := s.newTenant("streamer"), s.newTenant("other")
	withLimit := fmt.Sprintf(", with %d descriptors", fewDescriptors)
	s.try(fmt.Sprint(tooManyConnections, " streams", withLimit), func(t *trial) {
		ctx, hangUp := context.WithCancel(s.ctx)
		defer hangUp()
		t.replies = make([]reply, tooManyConnections)
		inTurns(tooManyConnections, func(i int) { t.replies[i] = new(caller).send(ctx, s.streamRequest(token)) })
		t.needAccepted()
		s.needService(t, other, s.machines[0])
	})
	for i, listener := range []string{"api_listen", "boot_listen"} {
		s.try(fmt.Sprint(tooManyConnections, " idle connections to ", listener, withLimit), func(t *trial) {
			dialer := net.Dialer{Timeout: 5 * time.Second}
			for range tooManyConnections {
				defer got(dialer.DialContext(s.ctx, "tcp", s.Settings[listener])).Close()
			}
			sleep(s.ctx, time.Second)
			s.needService(t, other, s.machines[1+i])
		})
	}
}

// needService checks, on new connections, that both listeners answer and that a BMC is still written to.
func (s *site) needService(t *trial, token string, machine *sim.Machine) {
	const timeout = 5 * time.Second
	ask := func(what string, r request) {
		r.timeout = timeout
		t.needPrompt(what, sendOne(s.ctx, r))
	}
	fields := wire.InstanceFields{Host: machine.Name(), IPXEScript: shortScript, Completion: "phone-home"}
	ask("an operator", s.request(s.Token(), http.MethodGet, "/site", nil))
	ask("a booting machine", s.bootRequest(http.MethodGet, bootPath(machine.MACs()[0])))
	ask("another tenant's create", s.createRequest(token, machine.Name(), fields))
	for began := time.Now(); machine.Status().Power != sim.On && time.Since(began) < timeout; {
		sleep(s.ctx, 10*time.Millisecond)
	}
	power := machine.Status().Power
	t.note(power == sim.On, "its host is %s", power)
}

func (s *site) tryWatchers() {
	const tenants, rotations, most = 4, 9, 5
	n := scaled(8000)
	s.newTenant("rotated")
	var streams, waits, reads []request
	for i := range tenants {
		name := fmt.Sprint("watcher-", i)
		token := s.newTenant(name)
		// No machine of this site boots, so the instance never settles.
		id := s.createFor(name, "awaited", 1, wire.InstanceFields{IPXEScript: shortScript, Completion: "phone-home"})[0]
		wait := s.request(token, http.MethodGet, "/instances/"+id+"?wait=10m", nil)
		wait.timeout = longTimeout
		streams, waits = append(streams, s.streamRequest(token)), append(waits, wait)
		reads = append(reads, s.request(token, http.MethodGet, "/instances/"+id, nil))
	}
	s.try(fmt.Sprintf("%d streams and waits, while another token is rotated", n), func(t *trial) {
		ctx, hangUp := context.WithCancel(s.ctx)
		defer hangUp()
		ended := make(chan reply, n/2)
		t.replies = make([]reply, n/2)
		inTurns(n/2, func(i int) {
			go func() { ended <- sendOne(ctx, waits[i%tenants]) }()
			t.replies[i] = new(caller).send(ctx, streams[i%tenants])
		})
		var usual, next timings
		var reader caller
		rotate := s.request(s.Token(), http.MethodPost, "/tenants/rotated/token", nil)
		for range rotations {
			s.settle()
			// The first request after a rest is slower, as the rotation's own would be.
			reader.send(ctx, reads[0])
			usual.add(reader.send(ctx, reads[0]))
			s.settle()
			if answer := reader.send(ctx, rotate); !answer.accepted() {
				t.note(false, "a rotation got %d: %s", answer.status, answer.cause)
			}
			next.add(reader.send(ctx, reads[0]))
		}
		ratio := next.against(usual)
		t.note(ratio <= most && usual.failed+next.failed == 0,
			"the next GET takes %.1f times the usual (target at most %d): %s, against %s", ratio, most, next, usual)
		early := numbered(len(ended), func(int) reply { return <-ended })
		openStreams := len(slices.DeleteFunc(slices.Clone(t.replies), func(r reply) bool { return !r.accepted() }))
		openWaits := n/2 - len(early)
		t.note(openStreams == n/2 && openWaits == n/2, "%d streams and %d waits were open", openStreams, openWaits)
		t.replies = append(t.replies, early...)
	})
}
