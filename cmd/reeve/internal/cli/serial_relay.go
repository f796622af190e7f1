package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	serial "example.com/reeve/actors/console"
	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
)

const (
	// quietAfterInput is how long a machine must have printed nothing before a command whose input has ended ends too.
	quietAfterInput = 2 * time.Second
	// outputPause is how long a machine prints nothing before its unfinished line is taken for a prompt.
	outputPause = 50 * time.Millisecond
	// leaveTimeout bounds each step of leaving, so that neither the server nor a full pipe can hold the user.
	leaveTimeout = time.Second
)

// relay joins standard input and output to a console until the user leaves or the session ends, and then detaches.
func (s *session) relay(terminal *client.Terminal, title string, escape escapeKey) error {
	// Reading and writing outlast an interrupt, because ending either would cut the connection without a goodbye.
	connection, disconnect := context.WithCancel(context.WithoutCancel(s.ctx))
	defer disconnect()
	defer finishWithin(leaveTimeout, terminal.Close)
	// Each of these would end the process with its terminal in raw mode. SIGPIPE becomes the error of a write.
	interrupted, stop := signal.NotifyContext(s.ctx, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	defer signal.Stop(brokenPipes)

	// This is not s.out, because the last write may never return.
	out := newOutput(s.out.w)
	var shown screen = &plainScreen{out: out, log: s.log}
	send := func() error { return sendAll(connection, terminal, s.cmd.InOrStdin()) }
	keyboard := asTerminal(s.cmd.InOrStdin())
	if keyboard != nil {
		s.log.say("Attached to the console of %s. Press %s to detach.", title, escape)
		// A terminal answers some sequences, so it gets them only while its input goes to the machine and not to a shell.
		if out.terminal != nil {
			shown = &rawScreen{out: out, log: s.log}
		}
		restore, err := makeRaw(keyboard, out.terminal == nil)
		if err != nil {
			return err
		}
		defer restore()
		send = func() error { return sendKeys(connection, terminal, keyboard, escape) }
	}

	showing, stopShowing := context.WithCancel(interrupted)
	inputEnded, sent, showed := make(chan struct{}), make(chan error, 1), make(chan error, 1)
	go func() { sent <- send() }()
	go func() {
		defer close(showed)
		showed <- show(showing, receive(connection, showing, terminal), inputEnded, shown, out)
	}()
	defer finishWithin(leaveTimeout, func() {
		stopShowing()
		for range showed {
		}
	})
	for {
		select {
		case err := <-sent:
			if err != nil || keyboard != nil {
				return err
			}
			close(inputEnded)
		case err := <-showed:
			return sessionEndInWords(err)
		case <-interrupted.Done():
			return sessionEndInWords(context.Canceled)
		}
	}
}

// finishWithin leaves a step that takes too long to the end of the process.
func finishWithin(limit time.Duration, step func()) {
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		step()
	}()
	select {
	case <-finished:
	case <-time.After(limit):
	}
}

func sessionEndInWords(err error) error {
	switch ended, byServer := errors.AsType[*client.SessionEndedError](err); {
	case errors.Is(err, context.Canceled):
		return exitf(exitInterrupted, "interrupted, and detached from the console")
	case !byServer:
		return err
	case ended.Code == wire.CodeUnauthenticated:
		return exitf(exitDenied, "%v", err)
	case ended.Code == wire.CodeWrongState:
		return exitf(exitConflict, "%v", err)
	}
	return exitf(exitUnavailable, "%v", err)
}

// received is output, or why there will be no more.
type received struct {
	client.Output
	err error
}

// receive goes on reading after the showing has ended, since the server's goodbye comes behind its output.
func receive(connection, showing context.Context, terminal *client.Terminal) <-chan received {
	outputs := make(chan received)
	go func() {
		for next := (received{}); next.err == nil; {
			next.Output, next.err = terminal.Read(connection)
			select {
			case outputs <- next:
			case <-showing.Done():
			}
		}
	}()
	return outputs
}

// show gives nil once the input has ended and the machine is quiet, unless input was dropped.
func show(ctx context.Context, outputs <-chan received, inputEnded <-chan struct{}, shown screen, out *output) error {
	var paused, quiet <-chan time.Time
	var err, dropped error
	for done := false; !done && err == nil && out.err == nil; {
		select {
		case next := <-outputs:
			if err = next.err; next.Notice != "" {
				shown.notice(next.Notice)
				if strings.HasPrefix(next.Notice, serial.InputDropped) {
					dropped = exitf(exitConflict, "the input has not reached the machine")
				}
			} else if len(next.Data) > 0 {
				shown.print(next.Data)
				paused = time.After(outputPause)
			}
			if quiet != nil {
				quiet = time.After(quietAfterInput)
			}
		case <-paused:
			shown.pause()
		case <-inputEnded:
			inputEnded, quiet = nil, time.After(quietAfterInput)
		case <-quiet:
			done, err = true, dropped
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if shown.leave(); err == nil && out.err != nil {
		return fmt.Errorf("printing the console's output: %w", out.err)
	}
	return err
}

// sendAll returns when Reeve has taken all of the input. If the connection fails, reading from it gives the cause.
func sendAll(ctx context.Context, terminal *client.Terminal, input io.Reader) error {
	for buffer := make([]byte, 4096); ; {
		n, err := input.Read(buffer)
		if terminal.Write(ctx, buffer[:n]) != nil || errors.Is(err, io.EOF) && terminal.Flush(ctx) != nil {
			<-ctx.Done()
			return ctx.Err()
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("reading standard input: %w", err)
		}
	}
}

// sendKeys returns at the escape key. It reads ahead, so that the key also works behind a long paste.
func sendKeys(ctx context.Context, terminal *client.Terminal, keyboard io.Reader, escape escapeKey) error {
	const readsAhead = 4096
	typed, sent := make(chan []byte, readsAhead), make(chan struct{})
	go func() {
		defer close(sent)
		for keys := range typed {
			_ = terminal.Write(ctx, keys) // Reading from the connection gives the cause.
		}
	}()
	defer finishWithin(leaveTimeout, func() {
		close(typed)
		<-sent
	})
	for pattern, buffer := escape.pattern(), make([]byte, 4096); ; {
		n, err := keyboard.Read(buffer)
		found := pattern.FindIndex(buffer[:n])
		if found != nil {
			n = found[0]
		}
		typed <- bytes.Clone(buffer[:n])
		switch {
		case found != nil:
			return nil
		case err != nil:
			return fmt.Errorf("reading the terminal: %w", err)
		}
	}
}
