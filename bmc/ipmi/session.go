package ipmi

import (
	"context"

	"github.com/bougou/go-ipmi/pkg/command/app"
	"github.com/bougou/go-ipmi/pkg/types"

	"example.com/reeve/actors/driver"
)

// session is a socket that has logged in, or is doing so.
type session struct {
	*socket
	credentials credentials
	// keys is set from the moment that the BMC may take the session for open.
	keys *keys
	// onSOL, if set, gets each Serial over LAN packet that arrives while the session receives.
	onSOL func(payload []byte)
	// guid is the one that the BMC showed at the login, and serialRead says that the FRU has been read since.
	guid       [16]byte
	serialRead bool

	requests uint8
}

// response is the part of [types.Response] that is needed.
type response interface{ Unpack(data []byte) error }

// noData is the response to a command that has only a completion code.
type noData struct{}

func (noData) Unpack([]byte) error { return nil }

// ask sends a command in the session.
func (s *session) ask(ctx context.Context, p retryPlan, request types.Request, result response) *failure {
	s.requests++
	m := newMessage(request, s.requests)
	f := s.exchange(ctx, p,
		func() []byte { return s.keys.seal(types.PayloadTypeIPMI, m.packed) },
		func(datagram []byte) bool { return m.takeReply(s.open(datagram)) })
	if f != nil {
		return f
	}
	return m.unpackReply(result)
}

// keepAlive waits for no reply. The next call passes over it, and finds out for itself whether the session is alive.
func (s *session) keepAlive(ctx context.Context) {
	s.requests++
	_ = s.send(ctx, s.keys.seal(types.PayloadTypeIPMI, newMessage(&app.GetDeviceIDRequest{}, s.requests).packed))
}

// open gives the IPMI message in a datagram, or nil.
func (s *session) open(datagram []byte) []byte {
	kind, payload, genuine := s.keys.open(datagram)
	if genuine && kind == types.PayloadTypeIPMI {
		return payload
	}
	if genuine && s.onSOL != nil {
		s.onSOL(payload)
	}
	return nil
}

// raisePrivilege leaves the level User, at which a session starts and which is enough for a poll.
func raisePrivilege() types.Request {
	return &app.SetSessionPrivilegeLevelRequest{PrivilegeLevel: types.PrivilegeLevelAdministrator}
}

// logOut also closes the socket.
func (s *session) logOut(ctx context.Context, p retryPlan) {
	s.closeSession(ctx, p)
	s.close()
}

func (s *session) closeSession(ctx context.Context, p retryPlan) {
	// A BMC that does not hear of it drops the session after a minute.
	_ = s.ask(ctx, p, &app.CloseSessionRequest{SessionID: s.keys.bmcID}, noData{})
	s.keys = nil
}

// message is a command and, once it has come, its reply.
type message struct {
	command  types.Command
	sequence uint8
	packed   []byte
	reply    types.IPMIResponse
}

func newMessage(request types.Request, number uint8) *message {
	const sequenceMask = 0x3f
	m := &message{command: request.Command(), sequence: number & sequenceMask}
	framed := types.IPMIRequest{
		ResponderAddr: types.BMC_SA, NetFn: m.command.NetFn, RequesterAddr: types.RemoteConsole_SWID,
		RequesterSequence: m.sequence, Command: m.command.ID, CommandData: request.Pack(),
	}
	framed.ComputeChecksum()
	m.packed = framed.Pack()
	return m
}

func (m *message) takeReply(payload []byte) bool {
	m.reply = types.IPMIResponse{}
	return payload != nil && m.reply.Unpack(payload) == nil &&
		m.reply.NetFn == m.command.NetFn|1 && m.reply.Command == m.command.ID && m.reply.RequesterSequence == m.sequence
}

func (m *message) unpackReply(result response) *failure {
	if code := types.CompletionCode(m.reply.CompletionCode); code != types.CodeOK {
		return rejection(m.command, code)
	}
	if result.Unpack(m.reply.Data) != nil {
		f := fail(driver.Refused, "the BMC answered %s with only %d bytes", m.command.Name, len(m.reply.Data))
		f.code = types.CodeRequestDataTruncated
		return f
	}
	return nil
}
