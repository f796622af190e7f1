package ipmi

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/bougou/go-ipmi/pkg/types"

	"example.com/reeve/actors/driver"
)

// failure is a [driver.BMCError] with what this package needs in order to decide its next step.
type failure struct {
	driver.BMCError
	// code is zero unless the BMC answered with an error.
	code types.CompletionCode
	// sent is set if the request left, and the BMC did not say that it was not carried out.
	sent bool
	// silent is a wait that ran out, and unreachable the network's word that nobody is there.
	silent, unreachable bool
	// full is a login for which the BMC had no session left.
	full bool
}

func fail(kind driver.BMCErrorKind, format string, args ...any) *failure {
	return &failure{BMCError: driver.BMCError{Kind: kind, Message: fmt.Sprintf(format, args...)}}
}

func (f *failure) permanent() *failure {
	f.Permanent = true
	return f
}

func (f *failure) asError() error {
	if f == nil {
		return nil
	}
	return &f.BMCError
}

func (f *failure) noAnswer() bool { return f != nil && (f.silent || f.unreachable) }

// answered says that the failure is the BMC's own word.
func (f *failure) answered() bool { return f != nil && f.code != types.CodeOK }

// busy is an answer that says nothing of what the BMC has or can do.
func (f *failure) busy() bool {
	switch f.code {
	case types.CodeNodeBusy, types.CodeCannotProvideResponse, types.CodeCannotExecuteDuplicatedRequest,
		types.CodeCannotProvideResponseSDRRInUpdate, types.CodeCannotProvideResponseFirmwareUpdate,
		types.CodeCannotProvideResponseBMCInitialize:
		return true
	default:
		return false
	}
}

// declined is an answer that the same request would get again.
func (f *failure) declined() bool { return f.answered() && !f.busy() }

func ended(ctx context.Context) *failure {
	return fail(driver.Temporary, "stopped waiting for the BMC: %v", context.Cause(ctx))
}

func silence(waited time.Duration) *failure {
	f := fail(driver.Temporary, "the BMC did not answer within %s", waited.Round(time.Millisecond))
	f.silent, f.sent = true, true
	return f
}

func unreachable(err error) *failure {
	f := fail(driver.Temporary, "cannot reach the BMC: %v", err)
	if errors.Is(err, syscall.ECONNREFUSED) {
		f.Message = "nothing listens at the BMC's IPMI port; check the address, and that IPMI over LAN is enabled"
	}
	f.unreachable = true
	return f
}

// rejection sorts a completion code.
func rejection(command types.Command, code types.CompletionCode) *failure {
	f := fail(driver.Refused, "the BMC answered %s with 0x%02x (%s)", command.Name, uint8(code),
		types.StrCC(command, uint8(code)))
	f.code = code
	switch code {
	case types.CodeProcessTimeout, types.CodeCannotProvideResponse, types.CodeCannotExecuteDuplicatedRequest,
		types.CodeUnspecifiedError:
		// These do not say how far the command got.
		f.Kind, f.sent = driver.Temporary, true
	case types.CodeNodeBusy, types.CodeOutOfSpace, types.CodeCannotProvideResponseSDRRInUpdate,
		types.CodeCannotProvideResponseFirmwareUpdate, types.CodeCannotProvideResponseBMCInitialize,
		types.CodeDestinationUnavailable, types.CodeNotSupported:
		f.Kind = driver.Temporary
	case types.CodeInvalidCommand, types.CodeInvalidCommandForLUN, types.CodeParameterOutOfRange,
		types.CodeRequestDataFieldInvalid, types.CodeSubFnDisabled:
		f.Kind = driver.Unsupported
	case types.CodeInsufficientPrivilege:
		f.Message += "; " + needsAdministrator
	default:
	}
	return f
}

const needsAdministrator = "give the account the privilege Administrator on the BMC's LAN channel"
