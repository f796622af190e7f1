package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"

	"example.com/reeve/api/wire"
)

// inputWindow is how much input may be on its way. Reeve takes it at a serial line's pace, and more would hold up the
// pongs and the close frame behind it.
const inputWindow = 2 << 10

// AttachOptions say how to attach to a serial console.
type AttachOptions struct {
	// Force takes the keyboard from the terminal that has it. Otherwise a later terminal only watches.
	Force bool
}

// AttachHostConsole attaches a terminal to a host's serial console. The context bounds only the attaching.
func (c *Client) AttachHostConsole(ctx context.Context, name string, options AttachOptions) (*Terminal, error) {
	return c.attach(ctx, at("/hosts", name, "/console"), options)
}

// AttachInstanceConsole is [Client.AttachHostConsole] for an instance, with which the session ends.
func (c *Client) AttachInstanceConsole(ctx context.Context, id string, options AttachOptions) (*Terminal, error) {
	return c.attach(ctx, at("/instances", id, "/console"), options)
}

func (c *Client) attach(ctx context.Context, path string, options AttachOptions) (*Terminal, error) {
	address := c.server + wire.BasePath + path
	if options.Force {
		address += "?force=true"
	}
	for retry := (retrier{client: c, repeatable: true}); ; {
		terminal, err := c.dial(ctx, address)
		if err == nil {
			return terminal, nil
		}
		if err := retry.after(ctx, err); err != nil {
			return nil, err
		}
	}
}

func (c *Client) dial(ctx context.Context, address string) (*Terminal, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	t := &Terminal{server: c.server}
	options := &websocket.DialOptions{HTTPClient: c.http, HTTPHeader: http.Header{},
		OnPingReceived: func(context.Context, []byte) bool {
			t.silence.Reset(wire.ConsoleSilence)
			return true
		}}
	if c.token != "" {
		options.HTTPHeader.Set("Authorization", "Bearer "+c.token)
	}
	socket, response, err := websocket.Dial(ctx, address, options) //nolint:bodyclose // Dial sees to the body.
	switch failure, unreachable := errors.AsType[*url.Error](err); {
	case unreachable:
		return nil, &UnreachableError{c.server, failure.Err}
	case err != nil && response != nil && response.StatusCode != http.StatusSwitchingProtocols:
		return nil, c.refusal(response)
	case err != nil:
		return nil, fmt.Errorf("attaching through %s: %w", c.server, err)
	}
	const maxMessageBytes = 1 << 20
	socket.SetReadLimit(maxMessageBytes)
	t.socket = socket
	return t, nil
}

// Terminal is attached to a serial console. One goroutine must keep calling Read, which also answers the server's
// pings, while another may call Write and Flush.
type Terminal struct {
	server string
	socket *websocket.Conn
	// silence ends the Read that is under way.
	silence *time.Timer
	// whyEnded is from the server's last notice.
	whyEnded string
	// unconfirmed is the bytes of input since the last Flush.
	unconfirmed int
}

// Output is either what the machine has printed, with its control sequences, or a sentence of Reeve's.
type Output struct {
	Data   []byte
	Notice string
}

// Read waits for output. It ends with a [*SessionEndedError], an [*UnreachableError], or the context's error, and the
// terminal is then detached.
func (t *Terminal) Read(ctx context.Context) (Output, error) {
	reading, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	t.silence = time.AfterFunc(wire.ConsoleSilence, func() {
		cancel(fmt.Errorf("it has been silent for %s", wire.ConsoleSilence))
	})
	defer t.silence.Stop()
	for {
		kind, data, err := t.socket.Read(reading)
		switch closed, ended := errors.AsType[websocket.CloseError](err); {
		case ended:
			return Output{}, sessionEnded(closed.Code, cmp.Or(t.whyEnded, closed.Reason))
		case err != nil && ctx.Err() != nil:
			return Output{}, ctx.Err()
		case err != nil:
			return Output{}, &UnreachableError{t.server, cmp.Or(context.Cause(reading), errConnectionLost)}
		case kind == websocket.MessageBinary:
			return Output{Data: data}, nil
		}
		why, last := strings.CutPrefix(string(data), wire.ConsoleEnded)
		if !last {
			return Output{Notice: string(data)}, nil
		}
		t.whyEnded = why
	}
}

var errConnectionLost = errors.New("the connection to the console was lost")

// Write types on the console, and waits while Reeve is behind. After an error, Read says what has happened.
func (t *Terminal) Write(ctx context.Context, keys []byte) error {
	for part := range slices.Chunk(keys, inputWindow) {
		if t.unconfirmed+len(part) > inputWindow {
			if err := t.Flush(ctx); err != nil {
				return err
			}
		}
		if err := t.socket.Write(ctx, websocket.MessageBinary, part); err != nil {
			return err
		}
		t.unconfirmed += len(part)
	}
	return nil
}

// Flush waits until Reeve has taken all that was written.
func (t *Terminal) Flush(ctx context.Context) error {
	t.unconfirmed = 0
	// The server answers a ping only after the input before it.
	return t.socket.Ping(ctx)
}

// Close detaches the terminal.
func (t *Terminal) Close() {
	_ = t.socket.Close(websocket.StatusNormalClosure, "") // The connection is closed even after an error.
}

// SessionEndedError is why the server has detached a terminal.
type SessionEndedError struct {
	// Code is unauthenticated if the token has ended, wrong-state if the host or the instance no longer allows the
	// session, and unavailable if attaching again may help.
	Code   wire.Code
	Reason string
}

func (e *SessionEndedError) Error() string { return wire.ConsoleEnded + e.Reason }

func sessionEnded(status websocket.StatusCode, reason string) *SessionEndedError {
	ended := &SessionEndedError{Reason: cmp.Or(reason, "the server gave no reason")}
	switch status {
	case websocket.StatusPolicyViolation:
		ended.Code = wire.CodeUnauthenticated
	case websocket.StatusNormalClosure:
		ended.Code = wire.CodeWrongState
	default:
		ended.Code = wire.CodeUnavailable
	}
	return ended
}
