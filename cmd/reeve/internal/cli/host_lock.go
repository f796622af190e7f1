package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/wire"
)

func lockCommand() *cobra.Command {
	var lock wire.NewLock
	cmd := actionCommand(lifecycle.ActionLock, func(s *session, args []string) error {
		if err := s.require("reason"); err != nil {
			return err
		}
		lock.Off = s.optionalBool("off")
		start := func() (wire.Host, error) { return s.api.LockHost(s.ctx, args[0], lock) }
		host, err := s.followHost(args[0], start, func(h wire.Host) bool { return !awaitsOff(h) || lockFailure(h) != "" })
		switch {
		case err != nil:
			return err
		case host.Lock == nil:
			return exitf(exitFailed, "host %s was unlocked during the wait", host.Name)
		case s.waits() && awaitsOff(host):
			return exitf(exitFailed, "host %s is locked, but not Off: %s", host.Name, lockFailure(host))
		}
		done(s, host, "Host %s is locked%s.", host.Name, lockedPowerInWords(host))
		s.hint("To give the power token back: reeve host unlock %s", host.Name)
		return nil
	})
	cmd.Long = "Take a host's power token, in any state. Nobody else switches the host until it is unlocked,\n" +
		"and its workflow stands still. --off waits only for firmware that is being written."
	cmd.Example = "  reeve host lock r1-n1 --reason 'replacing a fan'\n" +
		"  reeve host lock r1-n1 --reason 'smoke in rack r1' --off --wait"
	cmd.Flags().StringVar(&lock.Reason, "reason", "", "Show `TEXT` to the tenant and to other operators.")
	cmd.Flags().Bool("off", false, "Force the host off, and hold it off.")
	cmd.Flags().BoolVar(&lock.Graceful, "graceful", false, "With --off, ask the OS to shut down first.")
	addWaitFlags(cmd, "the host is Off, with --off")
	return cmd
}

func lockedPowerInWords(h wire.Host) string {
	switch {
	case !h.Lock.Off:
		return ", with its power left " + h.PowerState
	case !awaitsOff(h):
		return ", and held Off"
	}
	return ", and will be switched off" + when(h.Update != nil, " as soon as no firmware is being written")
}

func awaitsOff(h wire.Host) bool {
	return h.Lock != nil && h.Lock.Off && h.PowerState != string(driver.Off)
}

// lockFailure is empty while the lock may yet get the host off without anyone's help.
func lockFailure(h wire.Host) string {
	return cmp.Or(bmcProblem(h), problemOf(h, lifecycle.LockNotKept))
}

func unlockCommand() *cobra.Command {
	return actionCommand(lifecycle.ActionUnlock, func(s *session, args []string) error {
		host, err := s.api.UnlockHost(s.ctx, args[0])
		if err == nil {
			done(s, host, "Host %s is unlocked. It is %s, and its power token is with %s.", host.Name, host.State,
				host.PowerToken.Holder)
		}
		return err
	})
}

func lockField(h wire.Host) shownField {
	lock := h.Lock
	if lock == nil {
		return field("Lock")
	}
	power := cmp.Or(when(awaitsOff(h), "not Off yet; "), when(lock.Off, "held off; "))
	return field("Lock", lock.Reason, power+"since "+moment(lock.Since)).in(busy)
}
