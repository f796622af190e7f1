package sim

import (
	"context"

	"github.com/bougou/go-ipmi/pkg/hal"
	"github.com/bougou/go-ipmi/pkg/handlers"
	"github.com/bougou/go-ipmi/pkg/types"
)

// The parameters of Set and Get SOL Configuration.
const solEnable, solAccumulate, solRetries = 1, 3, 4

// configureSOL sends output after 5 ms, and gives a packet up after 7 retries that are 250 ms apart.
func (l *lan) configureSOL() {
	const sendThreshold = 96
	// Both values are within the bounds of the specification.
	_ = l.state.SOL.Config().SetParam(solAccumulate, []byte{1, sendThreshold})
	_ = l.state.SOL.Config().SetParam(solRetries, []byte{7, 25})
}

// serialReader is an activation of Serial over LAN.
type serialReader struct {
	l       *lan
	session uint32
	// ended is set until go-ipmi has closed the reader, and silenced keeps its notice of that from the client.
	ended, silenced bool
}

// activatingSession is the key of a session's id in the context of its Activate Payload.
type activatingSession struct{}

// Open connects the serial port to the session that activates SOL.
func (l *lan) Open(ctx context.Context) (hal.ConsoleConn, error) {
	m := l.b.m
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.serial.reader != nil {
		return nil, types.CodeActivatePayloadAlreadyActive
	}
	m.serial.reader = &serialReader{l: l, session: ctx.Value(activatingSession{}).(uint32)}
	l.b.counts.SOLActivations++
	l.ticker.wake()
	return m.serial.reader, nil
}

func (r *serialReader) ReadAvailable(buffer []byte) (int, error) {
	m := r.l.b.m
	m.mu.Lock()
	defer m.mu.Unlock()
	if r.ended {
		return 0, nil
	}
	return m.readSerial(buffer), nil
}

func (r *serialReader) Write(keys []byte) (int, error) {
	m := r.l.b.m
	m.mu.Lock()
	defer m.mu.Unlock()
	if !r.ended {
		m.typeKeys(keys)
	}
	return len(keys), nil
}

func (*serialReader) SendBreak(context.Context) error { return hal.ErrNotSupported }

func (r *serialReader) Close() error {
	m := r.l.b.m
	m.mu.Lock()
	defer m.mu.Unlock()
	m.serial.reader = nil
	m.trimSerial()
	if r.l.endedSOL == r {
		r.l.endedSOL = nil
	}
	return nil
}

// disturbSOL is what a power command does to an activation under the faults that drop it. Its session stays.
func (m *Machine) disturbSOL() {
	reader := m.serial.reader
	if reader == nil || reader.ended {
		return
	}
	reader.silenced = m.bmc.faults.strikes(SOLDropsSilently)
	if reader.silenced || m.bmc.faults.strikes(SOLDrops) {
		reader.ended, reader.l.endedSOL = true, reader
		go reader.l.sweep()
	}
}

func withSOLFaults(next handlers.Handler) handlers.Handler {
	return handlers.HandlerFunc(func(
		ctx context.Context, request *handlers.HandlerContext, data []byte,
	) ([]byte, types.CompletionCode, error) {
		if request.Session == nil {
			return next.Handle(ctx, request, data)
		}
		if reply, code, faulty := lanOf(request).b.faultySOL(request.Command, data); faulty {
			return reply, code, nil
		}
		return next.Handle(context.WithValue(ctx, activatingSession{}, request.Session.BMCID), request, data)
	})
}

func (b *BMC) faultySOL(command types.Command, data []byte) (reply []byte, code types.CompletionCode, faulty bool) {
	b.m.mu.Lock()
	defer b.m.mu.Unlock()
	disabled, taken := b.faults.has(SOLDisabled), b.faults.has(SOLAlreadyActive)
	aboutEnabling := len(data) > 2 && data[1] == solEnable
	switch {
	case disabled && command == types.CommandActivatePayload:
		return nil, types.CodeActivatePayloadTypeDisabled, true
	case disabled && command == types.CommandGetSOLConfigParam && aboutEnabling:
		const revision = 0x11
		return []byte{revision, 0}, codeOK, true
	case disabled && command == types.CommandSetSOLConfigParam && aboutEnabling && data[2]&1 != 0:
		delete(b.faults, SOLDisabled)
	case taken && command == types.CommandActivatePayload:
		return nil, types.CodeActivatePayloadAlreadyActive, true
	case taken && command == types.CommandGetPayloadActivationStatus:
		const instances, active = 1, 1
		return []byte{instances, active, 0}, codeOK, true
	case command == types.CommandGetPayloadInstanceInfo && b.faults.strikes(SOLOwnerUnknown):
		return nil, types.CodeInvalidCommand, true
	case command == types.CommandDeactivatePayload && b.faults.strikes(SOLAlreadyActive):
		return nil, codeOK, true
	}
	return nil, codeOK, false
}
