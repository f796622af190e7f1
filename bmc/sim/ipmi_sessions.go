package sim

import (
	"context"
	"encoding/binary"
	"net"

	"github.com/bougou/go-ipmi/pkg/bmc"
	"github.com/bougou/go-ipmi/pkg/handlers"
	"github.com/bougou/go-ipmi/pkg/protocol"
	"github.com/bougou/go-ipmi/pkg/rmcpplus"
	"github.com/bougou/go-ipmi/pkg/types"
)

const (
	lanChannel, lanUserID = 1, 2
	fewSessions           = 2
	// handshakeHeader is the start of each message of a login: a tag, a status, two spare bytes and a session's id.
	handshakeHeader = 8
)

// lanSession is a session from its Open Session request on.
type lanSession struct {
	challenged, loggedIn bool
	uses                 int
}

// handshake answers a message of a login, and reports false for any other datagram.
func (l *lan) handshake(kind types.PayloadType, request []byte, client net.Addr) bool {
	var step func([]byte) []byte
	switch kind {
	case types.PayloadTypeRmcpOpenSessionRequest:
		step = l.openSession
	case types.PayloadTypeRAKPMessage1:
		step = l.challenge
	case types.PayloadTypeRAKPMessage3:
		step = l.completeLogin
	default:
		return false
	}
	if len(request) >= handshakeHeader {
		// Each reply's type follows that of its request.
		_, _ = l.WriteTo(protocol.BuildRMCPPlusPacket(uint8(kind)+1, 0, 0, 0, step(request)), client)
	}
	return true
}

func sessionNamedIn(message []byte) uint32 { return binary.LittleEndian.Uint32(message[4:]) }

func succeeded(reply []byte) bool { return len(reply) >= handshakeHeader && reply[1] == 0 }

func (l *lan) openSession(request []byte) []byte {
	m := l.b.m
	m.mu.Lock()
	l.state.GUID = l.b.guid()
	suites, open := l.b.cipherSuites(), l.openSessions()
	full := open >= 1 && l.b.faults.has(SessionExhaustion) || open >= fewSessions && l.b.faults.has(FewSessions)
	m.mu.Unlock()
	if full {
		const insufficientResources = 1
		refusal := rmcpplus.OpenSessionResponse{
			MessageTag: request[0], RmcpStatusCode: insufficientResources, RemoteConsoleSessionID: sessionNamedIn(request),
		}
		return refusal.Pack()
	}
	l.state.SetCipherSuites(suites)
	reply, _ := handlers.HandleOpenSession(context.Background(), l.state, request) // A failure is in the reply.
	if succeeded(reply) {
		m.mu.Lock()
		defer m.mu.Unlock()
		l.sessions[binary.LittleEndian.Uint32(reply[handshakeHeader:])] = &lanSession{}
	}
	return reply
}

func (b *BMC) cipherSuites() []types.CipherSuiteID {
	switch {
	case b.faults.has(OnlySuite0):
		return []types.CipherSuiteID{types.CipherSuiteID0}
	case b.faults.has(OnlySuite3):
		return []types.CipherSuiteID{types.CipherSuiteID3}
	case b.faults.has(OnlySuite17):
		return []types.CipherSuiteID{types.CipherSuiteID17}
	default:
		return bmc.DefaultCipherSuites
	}
}

// challenge counts a login as failed until it is completed. It is the client that finds a password wrong, from this
// reply, and it need not say so.
func (l *lan) challenge(request []byte) []byte {
	b := l.b
	b.m.mu.Lock()
	if s := l.sessions[sessionNamedIn(request)]; s != nil && !s.challenged {
		s.challenged = true
		b.lockAfterBadLogins()
		b.counts.FailedLogins++
		b.badLogins++
	}
	password := b.currentPassword()
	enabled := !b.locked() && len(password) <= bmc.MaxPasswordLen && !b.faults.strikes(GoodLoginRefused)
	b.m.mu.Unlock()

	// The id is valid, and no other user has a name.
	_ = l.state.Users.Upsert(lanUserID, func(user *bmc.User) error {
		user.Name, user.Enabled = b.m.config.Username, enabled
		user.ChannelAccess[lanChannel] = bmc.UserChannelAccess{MaxPrivilege: bmc.PrivilegeLevelAdministrator, Enabled: true}
		user.SetPassword([]byte(password))
		return nil
	})
	reply, _ := handlers.HandleRAKP1(context.Background(), l.state, request) // A failure is in the reply.
	return reply
}

func (l *lan) completeLogin(request []byte) []byte {
	reply, _ := handlers.HandleRAKP3(context.Background(), l.state, request) // A failure is in the reply.
	b := l.b
	b.m.mu.Lock()
	defer b.m.mu.Unlock()
	if s := l.sessions[sessionNamedIn(request)]; s != nil && !s.loggedIn && succeeded(reply) {
		s.loggedIn, b.badLogins = true, 0
		b.counts.FailedLogins--
		b.counts.Logins++
	}
	return reply
}

func (l *lan) openSessions() (open int) {
	for _, s := range l.sessions {
		if s.loggedIn {
			open++
		}
	}
	return open
}

// use counts a request of a session.
func (l *lan) use(id uint32) {
	if s := l.sessions[id]; s != nil {
		if s.uses++; s.uses >= shortSessionUses && l.b.faults.has(SessionExpiry) {
			l.endSession(id)
		}
	}
}

// endSession tells the client nothing.
func (l *lan) endSession(id uint32) {
	delete(l.sessions, id)
	l.endedSessions = append(l.endedSessions, id)
	if reader := l.b.m.serial.reader; reader != nil && reader.session == id {
		reader.ended, reader.silenced = true, true
	}
}

// sweep has the server drop what has ended or expired. It runs before each datagram, without the machine's lock.
func (l *lan) sweep() {
	l.sweeping.Lock()
	defer l.sweeping.Unlock()
	l.b.m.mu.Lock()
	sessions, sol := l.endedSessions, l.endedSOL
	l.endedSessions, l.endedSOL = nil, nil
	l.b.m.mu.Unlock()
	if sol != nil {
		l.state.SOL.DeactivateBySession(sol.session)
	}
	for _, id := range sessions {
		_ = l.state.Sessions.Close(id) // Its client may have closed it meanwhile.
	}
	l.state.Sessions.EvictExpired()
}

// sweepIPMI brings the sessions up to date for somebody who looks at them. It needs the machine's lock to be free.
func (b *BMC) sweepIPMI() {
	b.m.mu.Lock()
	l := b.lan
	b.m.mu.Unlock()
	if l != nil {
		l.sweep()
	}
}

func (l *lan) sessionRemoved(id uint32) {
	l.b.m.mu.Lock()
	delete(l.sessions, id)
	l.b.m.mu.Unlock()
	l.state.SOL.DeactivateBySession(id)
}
