package terminal

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"

	"example.com/reeve/actors/console"
	"example.com/reeve/api/wire"
)

// scriptedTerminal stands in for the fleet's, so that these tests run in fake time.
type scriptedTerminal struct {
	outputs chan console.Output
	// perByte is the pace of input, and failure what each write gives.
	perByte time.Duration
	failure error
	// detachTime is how long the host's node takes to answer a detach.
	detachTime time.Duration

	mutex    sync.Mutex
	typed    []byte
	detached bool
}

func (s *scriptedTerminal) Read(ctx context.Context) (console.Output, error) {
	select {
	case output := <-s.outputs:
		return output, nil
	case <-ctx.Done():
		return console.Output{}, ctx.Err()
	}
}

func (s *scriptedTerminal) Write(_ context.Context, keys []byte) error {
	if len(keys) > console.MaxInput {
		return errors.New("too much input")
	}
	time.Sleep(time.Duration(len(keys)) * s.perByte)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.typed = append(s.typed, keys...)
	return s.failure
}

func (s *scriptedTerminal) Detach() {
	time.Sleep(s.detachTime)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.detached = true
}

func (s *scriptedTerminal) state() (typed []byte, detached bool) {
	synctest.Wait()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.typed, s.detached
}

// oneConnection is a listener in memory, since sockets keep fake time from passing.
type oneConnection chan net.Conn

func (l oneConnection) Addr() net.Addr { return &net.TCPAddr{} }
func (l oneConnection) Close() error   { return nil }

func (l oneConnection) Accept() (net.Conn, error) {
	if conn, ok := <-l; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

// sessionRig is a session, and the client's end of it.
type sessionRig struct {
	*websocket.Conn
	raw    net.Conn
	revoke func()
	// stalled gets the session's result.
	stalled chan bool
}

func inSession(t *testing.T, terminal *scriptedTerminal, test func(*testing.T, *sessionRig)) {
	synctest.Test(t, func(t *testing.T) {
		terminal.outputs = make(chan console.Output, 1)
		near, far := net.Pipe()
		listener := make(oneConnection, 1)
		listener <- far
		close(listener)
		token, revoke := context.WithCancel(t.Context())
		rig := &sessionRig{raw: near, revoke: revoke, stalled: make(chan bool, 1)}
		_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			rig.stalled <- Serve(token, context.Background(), w, r, terminal)
		}))
		transport := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
			return near, nil
		}}
		var err error
		//nolint:bodyclose // Dial sees to the body.
		rig.Conn, _, err = websocket.Dial(t.Context(), "ws://reeve", &websocket.DialOptions{
			HTTPClient: &http.Client{Transport: transport},
		})
		check(t, err)
		test(t, rig)
		_ = rig.CloseNow()
		time.Sleep(time.Hour)
		if _, detached := terminal.state(); !detached {
			t.Error("the terminal is still attached after its client has left")
		}
	})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r *sessionRig) ended() bool {
	synctest.Wait()
	return len(r.stalled) > 0
}

func TestAnIdleTerminalStaysAttached(t *testing.T) {
	inSession(t, &scriptedTerminal{}, func(t *testing.T, rig *sessionRig) {
		rig.CloseRead(t.Context())
		if time.Sleep(24 * time.Hour); rig.ended() {
			t.Error("a client that answers its pings was dropped")
		}
	})
}

func TestATerminalThatAnswersNoPingIsDropped(t *testing.T) {
	inSession(t, &scriptedTerminal{}, func(t *testing.T, rig *sessionRig) {
		// As the kernel of a stopped process does, this takes the pings and answers none.
		go func() { _, _ = new(bytes.Buffer).ReadFrom(rig.raw) }()
		if time.Sleep(wire.ConsoleSilence - time.Second); rig.ended() {
			t.Fatal("dropped too early")
		}
		if time.Sleep(2 * time.Second); !rig.ended() || !<-rig.stalled {
			t.Error("not dropped, or not counted")
		}
	})
}

func TestATerminalThatTakesNoOutputIsDropped(t *testing.T) {
	terminal := &scriptedTerminal{}
	inSession(t, terminal, func(t *testing.T, rig *sessionRig) {
		terminal.outputs <- console.Output{Data: []byte("unread")}
		if time.Sleep(StallTimeout + time.Second); !rig.ended() || !<-rig.stalled {
			t.Error("not dropped, or not counted")
		}
	})
}

// The last node of a site has handed its hosts to nobody, and has only a moment left for the goodbye.
func TestAGoodbyeWaitsForTheDetachButNotForLong(t *testing.T) {
	for detachTime, want := range map[time.Duration]time.Duration{
		maxDetachWait / 2: maxDetachWait / 2, time.Minute: maxDetachWait,
	} {
		inSession(t, &scriptedTerminal{detachTime: detachTime}, func(t *testing.T, rig *sessionRig) {
			began := time.Now()
			rig.revoke()
			_, notice, err := rig.Read(t.Context())
			if took := time.Since(began); err != nil || !bytes.HasPrefix(notice, []byte(wire.ConsoleEnded)) || took != want {
				t.Errorf("got %q (%v) after %s, want the goodbye after %s", notice, err, took, want)
			}
		})
	}
}

func TestALongMessageIsTypedWholeAtTheConsolesPace(t *testing.T) {
	terminal := &scriptedTerminal{perByte: 10 * time.Millisecond}
	inSession(t, terminal, func(t *testing.T, rig *sessionRig) {
		// This client answers no ping meanwhile, as one cannot whose pongs are behind its input.
		go func() { _, _ = new(bytes.Buffer).ReadFrom(rig.raw) }()
		paste := bytes.Repeat([]byte("0123456789"), 10_000)
		check(t, rig.Write(t.Context(), websocket.MessageText, paste))
		time.Sleep(wire.ConsoleSilence)
		if typed, detached := terminal.state(); !bytes.Equal(typed, paste) || detached {
			t.Errorf("%d of %d bytes were typed; detached: %t", len(typed), len(paste), detached)
		}
	})
}

func TestFramesThatTypeNothingArePacedToo(t *testing.T) {
	inSession(t, &scriptedTerminal{}, func(t *testing.T, rig *sessionRig) {
		const emptyFrameBytes = 6
		began := time.Now()
		for range 3 * socketBytesPerSecond / emptyFrameBytes {
			check(t, rig.Write(t.Context(), websocket.MessageBinary, nil))
		}
		if time.Since(began) < time.Second {
			t.Errorf("three seconds' worth was read in %s", time.Since(began))
		}
	})
}

func TestLostInputIsToldOnceAndWithoutItsCause(t *testing.T) {
	inSession(t, &scriptedTerminal{failure: errors.New("node-7 is away")}, func(t *testing.T, rig *sessionRig) {
		notices := make(chan string, 10)
		go func() {
			for _, notice, err := rig.Read(t.Context()); err == nil; _, notice, err = rig.Read(t.Context()) {
				notices <- string(notice)
			}
		}()
		for range 5 {
			check(t, rig.Write(t.Context(), websocket.MessageBinary, []byte("x")))
		}
		if rig.ended() || len(notices) != 1 {
			t.Fatalf("got %d notices; ended: %t", len(notices), rig.ended())
		}
		if notice := <-notices; !strings.Contains(notice, "may be lost") || strings.Contains(notice, "node-7") {
			t.Errorf("the notice is %q", notice)
		}
	})
}

func TestAnUnfinishedFrameCannotKeepARevokedSession(t *testing.T) {
	terminal := &scriptedTerminal{}
	inSession(t, terminal, func(t *testing.T, rig *sessionRig) {
		go func() { _, _ = new(bytes.Buffer).ReadFrom(rig.raw) }()
		synctest.Wait()
		rig.revoke()
		if _, detached := terminal.state(); !detached {
			t.Error("the terminal waits for the client's goodbye")
		}
		// One whole binary frame, and then the header of one whose 100 bytes never come.
		_, err := rig.raw.Write([]byte("\x82\x81\x00\x00\x00\x00x" + "\x82\xe4\x00\x00\x00\x00"))
		check(t, err)
		time.Sleep(2 * StallTimeout)
		if typed, _ := terminal.state(); !rig.ended() || len(typed) > 0 {
			t.Errorf("typed %q after the revocation; ended: %t", typed, rig.ended())
		}
	})
}
