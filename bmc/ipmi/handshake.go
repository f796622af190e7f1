package ipmi

import (
	"context"
	"encoding/binary"
	"slices"
	"time"

	"github.com/bougou/go-ipmi/pkg/crypto"
	"github.com/bougou/go-ipmi/pkg/protocol"
	"github.com/bougou/go-ipmi/pkg/rmcpplus"
	"github.com/bougou/go-ipmi/pkg/types"

	"example.com/reeve/actors/driver"
)

// handshake opens a session (IPMI 2.0, 13.17 to 13.23). The BMC proves first that it knows the password, so a wrong one
// is found out without being used. A failure that is silent asks for another handshake.
type handshake struct {
	*login
	suite        suite
	ownID, bmcID uint32
	rakp1        rmcpplus.RAKPMessage1
	rakp2        rmcpplus.RAKPMessage2
	// repeated is set once a request of the key exchange has been sent twice, which BMCs take in different ways.
	repeated bool
}

func (l *login) shakeHands(ctx context.Context) *failure {
	h := handshake{login: l}
	if f := h.agreeOnSuite(ctx); f != nil {
		return f
	}
	if f := h.challenge(ctx); f != nil {
		return f
	}
	return h.prove(ctx)
}

// step gives the reply to a request, which has at least a tag and a status.
func (h *handshake) step(
	ctx context.Context, p retryPlan, kind types.PayloadType, request func(tag uint8) []byte,
) (reply []byte, status types.RmcpStatusCode, f *failure) {
	const withID = 8
	first := h.tags + 1
	f = h.exchange(ctx, p, func() []byte {
		h.tags++
		return protocol.BuildRMCPPlusPacket(uint8(kind), 0, 0, 0, request(h.tags))
	}, func(datagram []byte) bool {
		_, _, replyKind, _, payload, parsed := protocol.ParseRMCPPlusHeader(datagram)
		if !parsed || types.PayloadType(replyKind) != kind+1 || len(payload) < 2 {
			return false
		}
		reply, status = slices.Clone(payload), types.RmcpStatusCode(payload[1])
		// A repeated RAKP 1 may make the BMC choose another random number, so only its last reply holds.
		ours := payload[0] == h.tags || kind != types.PayloadTypeRAKPMessage1 && payload[0]-first <= h.tags-first
		// OpenBMC refuses a user without a tag. A suite's refusal needs one, since it may be that of the other suite.
		ours = ours || status != 0 && payload[0] == 0 && kind != types.PayloadTypeRmcpOpenSessionRequest
		return ours && (status != 0 || len(payload) >= withID && binary.LittleEndian.Uint32(payload[4:]) == h.ownID)
	})
	h.repeated = h.repeated || kind != types.PayloadTypeRmcpOpenSessionRequest && h.tags != first
	return reply, status, f
}

func (h *handshake) agreeOnSuite(ctx context.Context) *failure {
	order := h.suites.order()
	first := h.propose(ctx, order[0])
	if first == nil || !first.silent && first.Kind != driver.Unsupported {
		return first
	}
	second := h.propose(ctx, order[1])
	switch {
	case second == nil:
		h.suites.fellBack(order[1], first)
		return nil
	case second.Kind != driver.Unsupported:
		return second
	case first.silent:
		return first
	}
	return fail(driver.Unsupported, "the BMC takes neither cipher suite %d (%s) nor %d (%s), and Reeve uses no weaker "+
		"one; enable 17 or 3 for administrators", order[0].id, first.Message, order[1].id, second.Message)
}

func (h *handshake) propose(ctx context.Context, s suite) *failure {
	h.suite, h.ownID = s, binary.LittleEndian.Uint32(crypto.RandomBytes(4))|1
	request := rmcpplus.OpenSessionRequest{
		RequestedMaximumPrivilegeLevel: types.PrivilegeLevelAdministrator, RemoteConsoleSessionID: h.ownID,
	}
	request.AuthenticationPayload, request.IntegrityPayload, request.ConfidentialityPayload =
		rmcpplus.NewAlgorithmPayloads(s.authentication, s.integrity, types.CryptAlg_AES_CBC_128)
	reply, status, f := h.step(ctx, h.upTo(3), types.PayloadTypeRmcpOpenSessionRequest, func(tag uint8) []byte {
		request.MessageTag = tag
		return request.Pack()
	})
	var opened rmcpplus.OpenSessionResponse
	switch {
	case f != nil:
		return f
	case noRoom(status):
		return sessionsInUse()
	case status != 0:
		return fail(driver.Unsupported, "%s", status)
	case opened.Unpack(reply) != nil:
		return fail(driver.Unsupported, "its answer is too short")
	}
	h.bmcID = opened.ManagedSystemSessionID
	if opened.AuthAlg != request.AuthAlg || opened.IntegrityAlg != request.IntegrityAlg ||
		opened.CryptAlg != request.CryptAlg {
		h.abandon(ctx, types.RmcpStatusCodeNoCipherSuiteMatch)
		return fail(driver.Unsupported, "it answers with other algorithms")
	}
	return nil
}

// challenge names the account, and checks that the BMC has the same password for it.
func (h *handshake) challenge(ctx context.Context) *failure {
	user := h.credentials.user
	h.rakp1 = rmcpplus.RAKPMessage1{
		ManagedSystemSessionID: h.bmcID, RemoteConsoleRandomNumber: [16]byte(crypto.RandomBytes(16)), NameOnlyLookup: true,
		RequestedMaximumPrivilegeLevel: types.PrivilegeLevelAdministrator,
		UsernameLength:                 uint8(len(user)), Username: []byte(user),
	}
	reply, status, f := h.step(ctx, h.challengeRetries(), types.PayloadTypeRAKPMessage1, func(tag uint8) []byte {
		h.rakp1.MessageTag = tag
		return h.rakp1.Pack()
	})
	h.rakp2.AuthAlg = h.suite.authentication
	switch {
	case f != nil:
		if f.sent {
			h.unanswered++
		}
		return f
	case status != 0:
		return h.refusal(status)
	case h.rakp2.Unpack(reply) != nil:
		return fail(driver.Credentials, "the BMC answered the login with only %d bytes", len(reply))
	}
	expected := must(crypto.RAKP2AuthCode(h.suite.authentication, h.ownID, h.bmcID, h.rakp1.RemoteConsoleRandomNumber[:],
		h.rakp2.ManagedSystemRandomNumber[:], h.rakp2.ManagedSystemGUID[:], h.rakp1.Role(), user, h.passwordKey()))
	if !crypto.Equal(expected, h.rakp2.KeyExchangeAuthenticationCode) {
		h.abandon(ctx, types.RmcpStatusCodeInvalidIntegrityCheckValue)
		return fail(driver.Credentials, "the BMC has another password for the user %q", user)
	}
	h.allowed, h.unanswered = unlimited, 0
	h.guid = h.rakp2.ManagedSystemGUID
	return nil
}

// challengeRetries lets no lost datagram or slow reply end the last handshake before a pause, unless the password has
// had a pause already.
func (h *handshake) challengeRetries() retryPlan {
	switch {
	case h.wasPaused:
		return once(h.timeouts.write)
	case h.unanswered+1 >= h.allowed:
		return retryPlan{h.wait, max(time.Until(h.deadline), h.timeouts.write)}
	default:
		return h.upTo(3)
	}
}

// prove shows the BMC that the password is known here too.
func (h *handshake) prove(ctx context.Context) *failure {
	algorithm, user, role := h.suite.authentication, h.credentials.user, h.rakp1.Role()
	ownRandom, bmcRandom := h.rakp1.RemoteConsoleRandomNumber[:], h.rakp2.ManagedSystemRandomNumber[:]
	sessionKey := must(crypto.DeriveSIK(algorithm, ownRandom, bmcRandom, role, user, h.passwordKey()))
	h.keys = &keys{
		ownID: h.ownID, bmcID: h.bmcID, integrity: h.suite.integrity,
		signing: must(crypto.DeriveK1(algorithm, sessionKey)), encrypting: must(crypto.DeriveK2(algorithm, sessionKey)),
	}
	request := rmcpplus.RAKPMessage3{
		ManagedSystemSessionID:        h.bmcID,
		KeyExchangeAuthenticationCode: must(crypto.RAKP3AuthCode(algorithm, bmcRandom, h.ownID, role, user, h.passwordKey())),
	}
	reply, status, f := h.step(ctx, h.upTo(2), types.PayloadTypeRAKPMessage3, func(tag uint8) []byte {
		request.MessageTag = tag
		return request.Pack()
	})
	switch {
	case f != nil && !f.silent:
		return f
	case f != nil, status != 0 && h.repeated:
		// Only the reply may have been lost. A BMC then has the session, and ignores or refuses the repeated request.
		return h.ask(ctx, h.upTo(2), raisePrivilege(), noData{})
	case status != 0:
		h.keys = nil
		return h.refusal(status)
	}
	rakp4 := rmcpplus.RAKPMessage4{AuthAlg: algorithm}
	expected := must(crypto.RAKP4ICV(algorithm, ownRandom, h.bmcID, h.rakp2.ManagedSystemGUID[:], sessionKey))
	if rakp4.Unpack(reply) != nil || !crypto.Equal(expected, rakp4.IntegrityCheckValue) {
		return fail(driver.Credentials, "the password is right, but the BMC derives other session keys from it, as it does "+
			"when it has a BMC key (Kg); Reeve takes no such key, so set it to zeros")
	}
	return nil
}

func (h *handshake) passwordKey() []byte { return crypto.PadPassword20([]byte(h.credentials.password)) }

// abandon frees the BMC's half-open session. It is said once, since a BMC may count each as a failed login.
func (h *handshake) abandon(ctx context.Context, why types.RmcpStatusCode) {
	h.tags++
	request := rmcpplus.RAKPMessage3{MessageTag: h.tags, RmcpStatusCode: why, ManagedSystemSessionID: h.bmcID}
	// A BMC that does not hear of it drops the session after a minute.
	_ = h.send(ctx, protocol.BuildRMCPPlusPacket(uint8(types.PayloadTypeRAKPMessage3), 0, 0, 0, request.Pack()))
}

func (h *handshake) refusal(status types.RmcpStatusCode) *failure {
	switch {
	case noRoom(status):
		return sessionsInUse()
	case status == types.RmcpStatusCodeInvalidSessionID, status == types.RmcpStatusCodeInactiveSessionID:
		f := fail(driver.Temporary, "the BMC dropped the session in the middle of the login")
		f.silent = h.repeated
		return f
	case status == types.RmcpStatusCodeInvalidRole, status == types.RmcpStatusCodeUnauthorizedRoleOfPriLevel:
		return fail(driver.Credentials, "the BMC refused the user %q (%s); %s", h.credentials.user, status,
			needsAdministrator)
	}
	return fail(driver.Credentials, "the BMC refused the user %q (%s); check that the account exists, is not locked, and "+
		"may use IPMI over LAN", h.credentials.user, status)
}

func noRoom(status types.RmcpStatusCode) bool {
	return status == types.RmcpStatusCodeNoResToCreateSess || status == types.RmcpStatusCodeNoResToCreateSessAtRole
}

func sessionsInUse() *failure {
	f := fail(driver.Temporary, "all of the BMC's IPMI sessions are in use; it drops an idle one after a minute")
	f.full = true
	return f
}
