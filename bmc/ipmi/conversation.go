package ipmi

import (
	"context"
	"slices"
	"time"

	"github.com/bougou/go-ipmi/pkg/types"

	"example.com/reeve/actors/driver"
)

// conversation is one call of the driver. It logs in when it first needs to.
type conversation struct {
	ctx    context.Context
	client *Client
	bmc    *bmc
	access driver.Access
	pool   pool

	session *session
	// alive is set once the BMC has shown, during this call, that it has the session.
	alive bool
	// dropAtEnd marks a session that is not worth keeping.
	dropAtEnd bool
}

// call runs one operation, and is the only place where its failure becomes an error.
func call[T any](
	ctx context.Context, c *Client, access driver.Access, operation func(*conversation) (T, *failure),
) (result T, err error) {
	if ctx.Err() != nil {
		return result, ended(ctx).asError()
	}
	b := c.bmcAt(access.Address)
	if f := b.calling.lock(ctx); f != nil {
		return result, f.asError()
	}
	defer b.calling.unlock()
	v := &conversation{ctx: ctx, client: c, bmc: b, access: access, pool: c.socketLimits.reads, session: b.takeKept()}
	defer v.releaseSession()
	if b.silent.Load() {
		v.pool = c.socketLimits.readsOfSilent
	}
	if usable, _ := credentialsOf(access); v.session != nil && !slices.Contains(usable, v.session.credentials) {
		v.dropSession()
	}
	outcome, f := operation(v)
	if ctx.Err() == nil {
		b.silent.Store(f.noAnswer())
	}
	if f != nil {
		v.dropAtEnd = v.dropAtEnd || f.noAnswer()
		b.serial.trusted = b.serial.trusted && !f.noAnswer()
		return result, f.asError()
	}
	return outcome, nil
}

// callToWrite is call for an operation that changes something. Raising the privilege also finds out that a BMC has
// forgotten a session, while that costs only a login.
func callToWrite[T any](
	ctx context.Context, c *Client, access driver.Access, operation func(*conversation) (T, *failure),
) (T, error) {
	return call(ctx, c, access, func(v *conversation) (none T, f *failure) {
		v.pool = c.socketLimits.writes
		if f := v.becomeAdministrator(); f != nil {
			return none, f
		}
		return operation(v)
	})
}

func (v *conversation) becomeAdministrator() *failure {
	return explainPrivilege(v.read(raisePrivilege(), noData{}))
}

func explainPrivilege(f *failure) *failure {
	if f != nil && (f.code == types.CodeSetSessionPrivilegeLevelLevelNotAvailable ||
		f.code == types.CodeSetSessionPrivilegeLevelExceedsLimit) {
		f.Message += "; " + needsAdministrator
	}
	return f
}

// read sends a command that may be carried out any number of times.
func (v *conversation) read(request types.Request, result response) (f *failure) {
	if v.session != nil && !v.alive {
		if f = v.session.ask(v.ctx, v.client.timeouts.briefly(), request, result); !f.noAnswer() {
			v.alive = true
			return f
		}
		v.bmc.serial.trusted = false
		v.bmc.lostSession.Store(true)
		v.dropSession()
	}
	if v.session == nil {
		if f = v.logIn(); f != nil {
			return f
		}
	}
	return v.session.ask(v.ctx, v.client.timeouts.untilTimeout(), request, result)
}

// logIn lets no console stand in the way of an install.
func (v *conversation) logIn() (f *failure) {
	v.session, f = v.client.logIn(v.ctx, v.bmc, v.access, v.pool)
	if port := v.bmc.console.Load(); f != nil && f.full && port != nil {
		port.makeRoom(v.ctx)
		v.session, f = v.client.logIn(v.ctx, v.bmc, v.access, v.pool)
	}
	v.alive = f == nil
	return f
}

// write sends a command once. It is only for callToWrite.
func (v *conversation) write(request types.Request) *failure {
	f := v.session.ask(v.ctx, once(v.client.timeouts.write), request, noData{})
	if f != nil && f.sent {
		f.Unanswered = true
		f.Message += "; " + request.Command().Name + " may have been carried out"
	}
	return f
}

func (v *conversation) dropSession() {
	v.client.discard(v.session, delayAfter(v.ctx))
	v.session = nil
}

// releaseSession keeps the session only if the next call is likely to come in time for it, as this one did or as one
// does after a write. So a BMC that is seldom polled has its few sessions free in between.
func (v *conversation) releaseSession() {
	busy := v.bmc.calledAt.IsZero() || time.Since(v.bmc.calledAt) < keepFor || v.pool == v.client.socketLimits.writes
	v.bmc.calledAt = time.Now()
	if v.session != nil && (v.dropAtEnd || !busy || !v.client.keep(v.bmc, v.session)) {
		v.dropSession()
	}
}
