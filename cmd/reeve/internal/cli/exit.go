package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"example.com/reeve/api/client"
	"example.com/reeve/api/sshkey"
	"example.com/reeve/api/wire"
)

// The exit codes, on which scripts rely.
const (
	exitOther       = 1
	exitUsage       = 2
	exitNotFound    = 3
	exitConflict    = 4
	exitDenied      = 5
	exitUnavailable = 6
	exitFailed      = 7
	exitTimeout     = 8
	exitInterrupted = 130
)

// exitError is an error that a command has put into words itself.
type exitError struct {
	code    int
	message string
	// details are printed below the message, one a line.
	details []string
}

func (e *exitError) Error() string { return e.message }

func exitf(code int, format string, args ...any) *exitError {
	return &exitError{code: code, message: fmt.Sprintf(format, args...)}
}

func (e *exitError) with(details ...string) *exitError {
	e.details = append(e.details, details...)
	return e
}

// joinErrors gives one error for two that may be nil, with the exit code of the first.
func joinErrors(first, second error) error {
	own, isOwn := errors.AsType[*exitError](first)
	if !isOwn || second == nil {
		return cmp.Or(first, second)
	}
	if other, ok := errors.AsType[*exitError](second); ok {
		return own.with(other.message).with(other.details...)
	}
	return own.with(second.Error())
}

func usagef(format string, args ...any) error { return exitf(exitUsage, format, args...) }

func misuse(cmd *cobra.Command, err error) error {
	// A pasted private key starts with dashes, and so would be quoted as a flag.
	if private := sshkey.CheckNotPrivate(err.Error()); private != nil {
		return usagef("an argument %v", private)
	}
	return usagef("%v; see: %s --help", err, cmd.CommandPath())
}

// ExitCode gives the status with which the process ends after a command's error.
func ExitCode(err error) int {
	if own, ok := errors.AsType[*exitError](err); ok {
		return own.code
	}
	if problem, ok := errors.AsType[*wire.Problem](err); ok {
		return exitCodeOf(problem)
	}
	switch _, unreachable := errors.AsType[*client.UnreachableError](err); {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case unreachable:
		return exitUnavailable
	}
	return exitOther
}

func exitCodeOf(problem *wire.Problem) int {
	switch problem.Status {
	case http.StatusTooManyRequests, http.StatusRequestTimeout, http.StatusBadGateway, http.StatusServiceUnavailable,
		http.StatusGatewayTimeout:
		return exitUnavailable
	case http.StatusUnauthorized, http.StatusForbidden:
		return exitDenied
	}
	// Some other server's 404 must not tell a script that its instance is gone.
	if problem.Code == "" {
		return exitOther
	}
	switch problem.Status {
	case http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusRequestEntityTooLarge:
		return exitUsage
	case http.StatusNotFound, http.StatusGone:
		return exitNotFound
	case http.StatusConflict:
		return exitConflict
	}
	return exitOther
}

// Report prints a command's error.
func Report(w io.Writer, err error) {
	lines := strings.Split(err.Error(), "\n")
	if own, ok := errors.AsType[*exitError](err); ok {
		lines = append([]string{own.message}, own.details...)
	}
	o := newOutput(w)
	o.say("reeve: %s", lines[0])
	for _, line := range lines[1:] {
		if line != "" {
			o.say("  %s", line)
		}
	}
}
