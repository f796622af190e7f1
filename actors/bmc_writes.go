package actors

import (
	"context"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
)

// startWrite is the one place from which a BMC is told to change a machine. The write's intent is committed.
func (c *bmcCaller) startWrite(box *mailbox, host *lifecycle.Host, write *lifecycle.Write) {
	permitted, access := host.Permits(write), host.Access(write.Target)
	limits := writeLimits{
		expires: write.Expires, passesPause: write.PassesPause,
		// A pause does not cancel an update or an erase, since nobody would know whether the BMC had begun it.
		outlastsPause: write.Command == driver.StartUpdate || write.Command == driver.EraseDrive || write.PassesPause,
	}
	box.shard.BeginWrite()
	go func() {
		result := lifecycle.Written{ID: write.ID}
		if port := box.port.Load(); port != nil && write.Command == driver.PowerOn {
			port.AwaitDiscard()
		}
		if permitted {
			result.Err = c.writeWithin(box, limits, func(ctx context.Context) *driver.BMCError {
				return c.callBMC(string(write.Command), access, func(bmc driver.Driver) error {
					return sendWrite(ctx, bmc, access, write, &result)
				})
			})
		} else {
			c.log.Error("refused a BMC write that does not come from the power token", "host", box.name, "holder",
				write.Holder(), "action", write.Command)
			result.Err = &driver.BMCError{
				Kind: driver.Refused, Message: "the write does not come from the holder of the power token",
			}
		}
		c.metrics.commands.WithLabelValues(string(write.Holder()), string(write.Command), commandResult(result.Err)).Inc()
		post(box, result)
	}()
}

// writeLimits says when a write may still begin, and what ends it.
type writeLimits struct {
	expires time.Time
	// passesPause lets it begin in a paused site, and outlastsPause go on when the site is paused.
	passesPause, outlastsPause bool
}

// writeWithin makes a write only while this node has its lease.
func (c *bmcCaller) writeWithin(
	box *mailbox, limits writeLimits, write func(context.Context) *driver.BMCError,
) *driver.BMCError {
	timeLeft := limits.expires.Sub(c.clock.Now())
	if c.lease.Paused() && !limits.passesPause || !c.lease.Valid() || timeLeft <= 0 {
		return &driver.BMCError{
			Kind: driver.Temporary, Message: "not sent, because the site was paused or this node fell behind",
		}
	}
	ctx, cancel := context.WithTimeout(box.shard.Context(), timeLeft)
	defer cancel()
	// The node that takes the host over assumes that this write has ended with the lease.
	defer c.lease.WhenLost(cancel)()
	if !limits.outlastsPause {
		defer c.lease.WhenPaused(cancel)()
	}
	return write(c.lease.Checked(ctx, cancel))
}

func sendWrite(
	ctx context.Context, bmc driver.Driver, access driver.Access, write *lifecycle.Write, result *lifecycle.Written,
) (err error) {
	switch write.Command {
	case driver.BootNetwork, driver.BootDisk:
		result.Continuous, err = bmc.SetBoot(ctx, access, write.Command, write.BootMode)
	case driver.StartUpdate:
		result.Task, err = driver.FirmwareOf(bmc).StartUpdate(ctx, access, driverUpdate(write.Update))
	case driver.EraseDrive:
		result.Task, err = driver.EraserOf(bmc).EraseDrive(ctx, access, write.Drive)
	case driver.RestartBMC:
		err = driver.ResetterOf(bmc).ResetBMC(ctx, access)
	default:
		result.Task, err = bmc.Reset(ctx, access, write.Command)
	}
	return err
}

func commandResult(bmcErr *driver.BMCError) string {
	switch {
	case bmcErr == nil:
		return "accepted"
	case bmcErr.Unanswered:
		return "unanswered"
	}
	return string(bmcErr.Kind)
}
