package terminal

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/coder/websocket"

	"example.com/reeve/actors/console"
	"example.com/reeve/actors/spec"
	"example.com/reeve/api/wire"
)

const (
	// StallTimeout is how long a client may take no output before it is dropped.
	StallTimeout = 5 * time.Second
	// maxCloseReason is what a close frame holds.
	maxCloseReason = 123
	// lostInputInterval is the least time between two notices of lost input.
	lostInputInterval = 5 * time.Second
	// maxDetachWait is well within the time that a node which shuts down leaves its WebSockets.
	maxDetachWait = 500 * time.Millisecond
)

// Attached is an [actors.Terminal].
type Attached interface {
	Read(context.Context) (console.Output, error)
	Write(context.Context, []byte) error
	Detach()
}

// session joins a WebSocket to a terminal of the fleet.
type session struct {
	terminal       Attached
	token, closing context.Context

	socket *websocket.Conn
	// end keeps the first cause that it is given.
	end context.CancelCauseFunc
	// silence ends the session unless the client is heard from.
	silence           *time.Timer
	lostInputNoticeAt time.Time
}

// closeError ends a session with a last notice and a close frame.
type closeError struct {
	status websocket.StatusCode
	reason string
}

func (e closeError) Error() string { return e.reason }

var (
	tokenEnded   = closeError{websocket.StatusPolicyViolation, "the token has expired, or been revoked or replaced"}
	nodeStopping = closeError{websocket.StatusGoingAway, "this node is shutting down; attach again"}
)

// Serve upgrades the request, and returns once the terminal is detached and the connection closed. It says whether the
// client was dropped for not reading. The session ends with token, or with closing when the node shuts down, and
// outlasts the request's own time limit.
func Serve(token, closing context.Context, w http.ResponseWriter, r *http.Request, terminal Attached) (stalled bool) {
	s := session{terminal: terminal, token: token, closing: closing}
	return s.serve(context.WithoutCancel(r.Context()), w, r)
}

func (s *session) serve(ctx context.Context, w http.ResponseWriter, request *http.Request) (stalled bool) {
	detach := sync.OnceFunc(s.terminal.Detach)
	defer detach()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	s.end = end
	s.silence = time.AfterFunc(wire.ConsoleSilence, func() { end(os.ErrDeadlineExceeded) })
	defer s.silence.Stop()
	socket, conn, err := upgrade(w, request, &websocket.AcceptOptions{
		OnPongReceived: func(context.Context, []byte) { s.silence.Reset(wire.ConsoleSilence) },
	})
	if err != nil {
		return false // The handshake has been checked, so the client has left.
	}
	s.socket = socket
	defer context.AfterFunc(s.token, func() { end(tokenEnded) })()
	defer context.AfterFunc(s.closing, func() { end(nodeStopping) })()

	var running sync.WaitGroup
	running.Go(func() { end(s.takeInput(ctx)) })
	running.Go(func() { s.ping(ctx) })
	end(s.sendOutput(ctx))
	// The keyboard is free before the close frame, which may take a while, unless no node answers for the host.
	detached := make(chan struct{})
	running.Go(func() {
		defer close(detached)
		detach()
	})
	select {
	case <-detached:
	case <-time.After(maxDetachWait):
	}
	s.close(conn, context.Cause(ctx))
	running.Wait()
	return errors.Is(context.Cause(ctx), os.ErrDeadlineExceeded)
}

func (s *session) close(conn net.Conn, cause error) {
	frame, graceful := errors.AsType[closeError](cause)
	if ended, ok := errors.AsType[*console.EndedError](cause); ok {
		frame, graceful = closeError{websocket.StatusNormalClosure, ended.Error()}, true
		if ended.Temporary {
			frame.status = websocket.StatusGoingAway
		}
	}
	// The library would wait for good for the rest of a frame. The errors below only say that the client has left.
	_ = conn.SetDeadline(time.Now().Add(StallTimeout))
	if graceful && s.notify(wire.ConsoleEnded+frame.reason) == nil {
		_ = s.socket.Close(frame.status, spec.Printable(frame.reason, maxCloseReason))
	} else {
		_ = s.socket.CloseNow()
	}
}

func (s *session) sendOutput(ctx context.Context) error {
	for {
		output, err := s.terminal.Read(ctx)
		if err != nil {
			return err
		}
		// Not ctx, which follows a moment later.
		if s.token.Err() != nil {
			return tokenEnded
		}
		for _, notice := range output.Notices {
			if err := s.notify(notice); err != nil {
				return err
			}
		}
		if len(output.Data) > 0 {
			if err := s.send(websocket.MessageBinary, output.Data); err != nil {
				return err
			}
		}
	}
}

func (s *session) notify(notice string) error {
	return s.send(websocket.MessageText, []byte(spec.Printable(notice, spec.MaxMessageBytes)))
}

// send takes no context, since the library closes a connection without a close frame when the context of a call ends.
func (s *session) send(kind websocket.MessageType, message []byte) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	stall := time.AfterFunc(StallTimeout, func() {
		// First, or the read that fails with the connection could pass for the cause.
		s.end(os.ErrDeadlineExceeded)
		cancel()
	})
	defer stall.Stop()
	return s.socket.Write(ctx, kind, message)
}

// takeInput reads no further than the console takes, so a message may have any size. A ping is thus answered only after
// the input before it, on which clients rely.
func (s *session) takeInput(ctx context.Context) error {
	s.socket.SetReadLimit(-1)
	for {
		_, message, err := s.socket.Reader(context.Background())
		for err == nil {
			keys := make([]byte, console.MaxInput)
			var n int
			if n, err = message.Read(keys); n == 0 {
				continue
			}
			if err := s.typeKeys(ctx, keys[:n]); err != nil {
				return err
			}
		}
		if err != io.EOF { //nolint:errorlint // An EOF that is wrapped is the connection's, and not the message's.
			return err
		}
	}
}

func (s *session) typeKeys(ctx context.Context, keys []byte) error {
	if s.token.Err() != nil {
		return tokenEnded
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	// The client's pongs wait behind its input.
	s.silence.Stop()
	defer s.silence.Reset(wire.ConsoleSilence)
	err := s.terminal.Write(ctx, keys)
	if _, ended := errors.AsType[*console.EndedError](err); err == nil || ended || ctx.Err() != nil {
		return err
	}
	if time.Since(s.lostInputNoticeAt) < lostInputInterval {
		return nil
	}
	s.lostInputNoticeAt = time.Now()
	// The cause may name nodes and BMCs, which is not for tenants.
	return s.notify("the console cannot be reached right now, so what you type may be lost")
}

func (s *session) ping(ctx context.Context) {
	ticker := time.NewTicker(wire.ConsolePing)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			// This wait ends before the next tick, or with the socket. A missing pong is noticed as silence.
			answered, cancel := context.WithTimeout(context.Background(), wire.ConsolePing-time.Second)
			_ = s.socket.Ping(answered)
			cancel()
		case <-ctx.Done():
			return
		}
	}
}
