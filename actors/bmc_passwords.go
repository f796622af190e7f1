package actors

import (
	"context"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
)

// startPasswordCall runs only once both the old and the new password are committed.
func (c *bmcCaller) startPasswordCall(box *mailbox, host *lifecycle.Host, call lifecycle.PasswordCall) {
	access, answer := host.Access(call.Target), lifecycle.PasswordAnswered{ID: call.ID}
	if call.Kind == lifecycle.SendPassword {
		// The stored change already has other calls try the new password first. This one must log in with the old.
		access.Password, access.OtherPassword = host.Spec.Endpoint(call.Target).Password, call.Change.Password
		box.shard.BeginWrite()
		go func() {
			answer.Err = c.sendPassword(box, access, call)
			box.shard.EndWrite()
			box.deliverResult(answer)
		}()
		return
	}
	c.readers.passwords.run(func() {
		ctx, cancel := context.WithTimeout(box.shard.Context(), call.Expires.Sub(c.clock.Now()))
		defer cancel()
		switch {
		case ctx.Err() != nil:
			// The call has expired in the queue, and the rules will start another.
			return
		case call.Kind == lifecycle.AskSender:
			answer.Sender = c.askSender(ctx, call.Change)
		default:
			answer.Err = c.callBMC(string(call.Kind), access, func(bmc driver.Driver) (err error) {
				answer.LoggedIn, err = driver.PasswordsOf(bmc).CheckPassword(ctx, access)
				return err
			})
		}
		box.deliverResult(answer)
	})
}

func (c *bmcCaller) sendPassword(box *mailbox, access driver.Access, call lifecycle.PasswordCall) *driver.BMCError {
	limits := writeLimits{expires: call.Expires, outlastsPause: true}
	return c.writeWithin(box, limits, func(ctx context.Context) *driver.BMCError {
		return c.callBMC(string(call.Kind), access, func(bmc driver.Driver) error {
			return driver.PasswordsOf(bmc).ChangePassword(ctx, access, call.Change.Password)
		})
	})
}

func (c *bmcCaller) askSender(ctx context.Context, change lifecycle.PasswordChange) lifecycle.SenderState {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	switch sender, err := c.store.Host(ctx, change.Sender); {
	case isNotFound(err):
		return lifecycle.SenderIsGone
	case err != nil:
		return ""
	default:
		return sender.Host.SenderState(change)
	}
}
