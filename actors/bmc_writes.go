package actors

import (
	"context"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
)

// startWrite is the one place from which a BMC is written to. The write's intent is committed.
func (c *bmcCaller) startWrite(box *mailbox, host *lifecycle.Host, write *lifecycle.Write) {
	permitted, access := host.Permits(write), host.Access(write.Target)
	box.shard.BeginWrite()
	go func() {
		result := lifecycle.Written{ID: write.ID}
		switch timeLeft := write.Expires.Sub(c.clock.Now()); {
		case !permitted:
			c.log.Error("refused a BMC write that does not come from the power token", "host", box.name, "holder",
				write.Holder(), "action", write.Command)
			result.Err = &driver.BMCError{
				Kind: driver.Refused, Message: "the write does not come from the holder of the power token",
			}
		case c.lease.Paused() && !write.PassesPause || !c.lease.Valid() || timeLeft <= 0:
			result.Err = &driver.BMCError{
				Kind: driver.Temporary, Message: "not sent, because the site was paused or this node fell behind",
			}
		default:
			ctx, cancel := context.WithTimeout(box.shard.Context(), timeLeft)
			defer cancel()
			// A successor takes the write for ended, however long it was allowed.
			defer c.lease.WhenLost(cancel)()
			// An update or an erase that is cut short leaves more doubt than a pause is worth.
			if write.Command != driver.StartUpdate && write.Command != driver.EraseDrive && !write.PassesPause {
				defer c.lease.WhenPaused(cancel)()
			}
			result.Err = c.callBMC(string(write.Command), access, func(bmc driver.Driver) error {
				return sendWrite(c.lease.Checked(ctx, cancel), bmc, access, write, &result)
			})
		}
		c.metrics.commands.WithLabelValues(string(write.Holder()), string(write.Command), commandResult(result.Err)).Inc()
		post(box, result)
	}()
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
