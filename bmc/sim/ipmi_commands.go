package sim

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/bougou/go-ipmi/pkg/handlers"
	"github.com/bougou/go-ipmi/pkg/types"
)

// MethodIPMI is the method of an IPMI command in a BMC's log, where its path is the command's name.
const MethodIPMI = "IPMI"

// The completion codes that the BMC gives, beside those of go-ipmi's own handlers.
const (
	codeOK             = types.CodeOK
	codeBadParameter   = types.CodeParameterNotSupported
	codeBusy           = types.CompletionCode(0xc0)
	codeUnknownCommand = types.CodeInvalidCommand
	codeBadLength      = types.CodeRequestDataLengthInvalid
	codeTooManyBytes   = types.CompletionCode(0xca)
	codeNotPresent     = types.CodeRequestedDataNotPresent
	codeBadField       = types.CodeRequestDataFieldInvalid
	codeNotInThisState = types.CompletionCode(0xd5)
)

// ipmiCommand answers a request's data.
type ipmiCommand func(b *BMC, data []byte) ([]byte, types.CompletionCode)

// ipmiWrites are the commands that act on the machine or on the BMC's settings.
var ipmiWrites = []types.Command{
	types.CommandChassisControl, types.CommandSetSystemBootOptions, types.CommandColdReset, types.CommandWarmReset,
	types.CommandSetSOLConfigParam, types.CommandSetUserPayloadAccess,
}

// ipmiCommands is shared by every BMC.
var ipmiCommands = sync.OnceValue(func() *handlers.Registry {
	registry := handlers.NewRegistry()
	registry.Use(withFaultsAndLog)
	registry.Use(withSOLFaults)
	handlers.RegisterAppHandlers(registry)
	handlers.RegisterSessionHandlers(registry)
	handlers.RegisterChassisHandlers(registry)
	handlers.RegisterPayloadHandlers(registry)
	handlers.RegisterSOLHandlers(registry)
	for name, command := range map[types.Command]ipmiCommand{
		types.CommandGetChassisStatus:        (*BMC).chassisStatus,
		types.CommandChassisControl:          (*BMC).chassisControl,
		types.CommandSetSystemBootOptions:    (*BMC).setBootOption,
		types.CommandGetSystemBootOptions:    (*BMC).bootOption,
		types.CommandColdReset:               (*BMC).coldReset,
		types.CommandWarmReset:               (*BMC).coldReset,
		types.CommandGetSystemGUID:           (*BMC).systemGUID,
		types.CommandGetDeviceGUID:           (*BMC).systemGUID,
		types.CommandGetFRUInventoryAreaInfo: (*BMC).fruSize,
		types.CommandReadFRUData:             (*BMC).readFRU,
	} {
		registry.Register(name, command)
	}
	return registry
})

func lanOf(request *handlers.HandlerContext) *lan { return request.BMC.HAL().(*lan) }

// Handle runs the command under the machine's lock.
func (command ipmiCommand) Handle(
	_ context.Context, request *handlers.HandlerContext, data []byte,
) ([]byte, types.CompletionCode, error) {
	b := lanOf(request).b
	b.m.mu.Lock()
	defer b.m.mu.Unlock()
	b.expireBootFlags()
	reply, code := command(b, data)
	if slices.Contains(ipmiWrites, request.Command) {
		b.recordIPMI(request.Command, data, code)
	}
	return reply, code, nil
}

func withFaultsAndLog(next handlers.Handler) handlers.Handler {
	return handlers.HandlerFunc(func(
		ctx context.Context, request *handlers.HandlerContext, data []byte,
	) ([]byte, types.CompletionCode, error) {
		l := lanOf(request)
		b := l.b
		if request.Session == nil {
			b.m.mu.Lock()
			suites := b.cipherSuites()
			b.m.mu.Unlock()
			l.state.SetCipherSuites(suites)
			return next.Handle(ctx, request, data)
		}
		wait, busy := l.admit(request, data)
		if busy {
			return nil, codeBusy, nil
		}
		if wait > 0 {
			sleep(b.m.alive, wait)
		}
		return next.Handle(ctx, request, data)
	})
}

// admit gives the time for which a command of a session waits, or has it refused as busy.
func (l *lan) admit(request *handlers.HandlerContext, data []byte) (wait time.Duration, busy bool) {
	b, command := l.b, request.Command
	b.m.mu.Lock()
	defer b.m.mu.Unlock()
	l.use(request.Session.BMCID)
	switch command {
	case types.CommandSetSessionPrivilegeLevel, types.CommandCloseSession:
		return 0, false
	case types.CommandSetSOLConfigParam, types.CommandSetUserPayloadAccess:
		// These are go-ipmi's to carry out, so the log has them as they arrive.
		b.recordIPMI(command, data, codeOK)
	}
	if b.faults.strikes(NotReady) {
		return 0, true
	}
	if b.faults.has(SlowReplies) {
		wait = b.m.config.Timing.SlowReply
	}
	switch {
	case !slices.Contains(ipmiWrites, command):
		b.counts.Reads++
		if b.m.config.LogReads {
			b.recordIPMI(command, data, codeOK)
		}
	case b.faults.strikes(LateWrite):
		wait += b.m.config.Timing.LateWrite
	case b.faults.strikes(LostReply):
		l.unanswered[request.Session.GetAddr().String()] = true
	}
	return wait, false
}

// recordIPMI uses Redfish's words, so that one audit reads the logs of both protocols.
func (b *BMC) recordIPMI(command types.Command, data []byte, code types.CompletionCode) {
	entry := Request{
		At: time.Now(), Method: MethodIPMI, Path: command.Name, Status: http.StatusNoContent,
		Write: slices.Contains(ipmiWrites, command),
	}
	if code != codeOK {
		entry.Status = http.StatusBadRequest
	}
	switch {
	case command == types.CommandChassisControl && len(data) > 0:
		entry.ResetType = chassisControls[data[0]]
	case command == types.CommandSetSystemBootOptions && len(data) > 2 && data[0]&parameterMask == parameterFlags:
		entry.BootTarget = overrideOf(data[1:]).Target
	}
	if entry.Write {
		b.counts.Writes++
	}
	b.log = appendBounded(b.log, entry, maxLogEntries)
}
