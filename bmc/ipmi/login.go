package ipmi

import (
	"context"
	"slices"
	"time"

	"github.com/bougou/go-ipmi/pkg/command/app"
	"github.com/bougou/go-ipmi/pkg/types"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/internal/lockout"
)

type credentials struct {
	user     string
	password spec.Secret
}

// credentialsOf gives those of an access that IPMI can carry. To cut the others short would spend a try on a guess.
func credentialsOf(access driver.Access) ([]credentials, *failure) {
	if len(access.Username) > spec.MaxIPMIUsername {
		return nil, fail(driver.Credentials, "IPMI takes a username of at most %d bytes; use an account with a shorter one",
			spec.MaxIPMIUsername)
	}
	all := []credentials{{access.Username, access.Password}}
	if access.OtherPassword != "" && access.OtherPassword != access.Password {
		all = append(all, credentials{access.Username, access.OtherPassword})
	}
	all = slices.DeleteFunc(all, func(c credentials) bool { return len(c.password) > spec.MaxIPMIPassword })
	if len(all) == 0 {
		return nil, fail(driver.Credentials, "IPMI takes a password of at most %d bytes; give the account a shorter one",
			spec.MaxIPMIPassword)
	}
	return all, nil
}

// logIn opens a session, whose socket takes a permit from the pool.
func (c *Client) logIn(ctx context.Context, b *bmc, access driver.Access, pool pool) (*session, *failure) {
	candidates, f := credentialsOf(access)
	if f != nil {
		return nil, f
	}
	if f := b.loggingIn.lock(ctx); f != nil {
		return nil, f
	}
	defer b.loggingIn.unlock()
	inPair := len(candidates) > 1
	for _, candidate := range b.budget.likelierFirst(candidates) {
		if f = b.budget.forbids(candidate, access.RetryLogin, inPair); f != nil {
			continue
		}
		socket, unopened := c.openSocket(ctx, access.Address, pool)
		if unopened != nil {
			return nil, unopened
		}
		l := login{
			session: &session{socket: socket, credentials: candidate}, timeouts: c.timeouts, suites: &b.suites,
			allowed: b.budget.allowance(candidate), wasPaused: b.budget.hasPaused(candidate),
		}
		if f = l.run(ctx); f == nil {
			b.budget.accepted(candidate)
			return l.session, nil
		}
		c.discard(l.session, delayAfter(ctx))
		b.budget.unanswered(candidate, l.unanswered, inPair)
		if f.Kind != driver.Credentials {
			break
		}
		b.budget.refused(candidate, f, inPair)
		c.refusals.Add(access.Address, candidate.user, time.Now().Add(lockout.Pause))
	}
	return nil, f
}

// login is one try of one password, which lost datagrams may stretch over several handshakes.
type login struct {
	*session
	timeouts timeouts
	suites   *suiteMemory
	// unanswered counts the handshakes that named the account and told nothing of the password, up to allowed.
	allowed, unanswered int
	// wasPaused is set for credentials that have been refused, or have gone unanswered too often.
	wasPaused bool

	deadline time.Time
	// wait is the time that the BMC has for a step of the handshake.
	wait time.Duration
	// tags counts the handshake's requests. A reply has the tag of its request.
	tags uint8
}

func (l *login) run(ctx context.Context) *failure {
	began := time.Now()
	l.deadline = began.Add(l.timeouts.timeout)
	if f := l.checkVersion(ctx); f != nil {
		return f
	}
	// To a slow BMC, each request that is repeated too early is one more of its few sessions.
	l.wait = max(l.timeouts.resend, min(2*time.Since(began), l.timeouts.timeout/8))
	for {
		f := l.shakeHands(ctx)
		if f == nil || !f.silent {
			return f
		}
		if l.unanswered >= l.allowed || !time.Now().Before(l.deadline) {
			return silence(time.Since(began))
		}
		if l.keys != nil {
			l.closeSession(ctx, once(l.wait))
		}
		l.wait += l.wait / 2
	}
}

// upTo sends a request so many times, within the login's time.
func (l *login) upTo(sendings int) retryPlan {
	return retryPlan{l.wait, min(time.Duration(sendings)*l.wait, time.Until(l.deadline))}
}

// checkVersion asks what the BMC speaks, as every client does first. It tells a BMC that is away from one that
// ignores a suite.
func (l *login) checkVersion(ctx context.Context) *failure {
	m := newMessage(&app.GetChannelAuthenticationCapabilitiesRequest{
		IPMIv20Extended: true, ChannelNumber: types.ChannelNumberSelf,
		MaximumPrivilegeLevel: types.PrivilegeLevelAdministrator,
	}, 0)
	// This one command goes in the frame of IPMI 1.5: no authentication, no sequence number, no session, and a length.
	frame := []byte{0x06, 0x00, 0xff, 0x07, 0, 0, 0, 0, 0, 0, 0, 0, 0, byte(len(m.packed))}
	f := l.exchange(ctx, l.timeouts.untilTimeout(),
		func() []byte { return slices.Concat(frame, m.packed) },
		func(datagram []byte) bool { return len(datagram) > len(frame) && m.takeReply(datagram[len(frame):]) })
	if f != nil {
		if f.silent {
			f.Message += "; check its address, that IPMI over LAN is enabled, and that UDP reaches it"
		}
		return f
	}
	var offer app.GetChannelAuthenticationCapabilitiesResponse
	f = m.unpackReply(&offer)
	if f == nil && !offer.IPMIv20ExtendedAvailable || f != nil && f.code == types.CodeRequestDataFieldInvalid {
		return fail(driver.Unsupported, "the BMC speaks only IPMI 1.5, which has no encryption; Reeve needs IPMI 2.0")
	}
	return f
}
