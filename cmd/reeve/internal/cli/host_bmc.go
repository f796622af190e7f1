package cli

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/wire"
)

func refreshCommand() *cobra.Command {
	cmd := actionCommand(lifecycle.ActionRefresh, func(s *session, args []string) error {
		start := func() (wire.Host, error) { return s.api.ActOnHost(s.ctx, args[0], lifecycle.ActionRefresh) }
		host, err := s.followHost(args[0], start, func(h wire.Host) bool { return !h.Refreshing && !awaitsFacts(h) })
		if err != nil {
			return err
		}
		if !s.waits() {
			done(s, host, "The BMCs of host %s are being read again.", host.Name)
			return nil
		}
		if i := slices.IndexFunc(host.Conditions, func(c wire.Condition) bool { return c.Blocking }); i >= 0 {
			return exitf(exitFailed, "host %s still cannot be used: %s", host.Name, host.Conditions[i].Message)
		}
		done(s, host, "The BMCs of host %s have been read again. %s", host.Name,
			cmp.Or(when(host.Problem != "", "Problem: "+host.Problem), "It has no problem."))
		return nil
	})
	cmd.Long = "Read a host's BMCs again: what they are, what they can do, and what the host holds.\n" +
		"A password that was refused is tried once more. Nothing is written."
	addWaitFlags(cmd, "they have been read")
	return cmd
}

func resetBMCCommand() *cobra.Command {
	var reset wire.BMCReset
	cmd := actionCommand(lifecycle.ActionResetBMC, func(s *session, args []string) error {
		start := func() (wire.Host, error) { return s.api.ResetBMC(s.ctx, args[0], reset) }
		host, err := s.followHost(args[0], start, func(h wire.Host) bool { return !h.RestartingBMC })
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(host.Conditions, func(c wire.Condition) bool {
			return c.Code == string(lifecycle.BMCResetFailed)
		}); i >= 0 {
			return exitf(exitFailed, "host %s: %s", host.Name, host.Conditions[i].Message)
		}
		done(s, host, "The BMC of %shost %s %s.", when(reset.DPU != "", reset.DPU+" in "), host.Name,
			cmp.Or(when(s.waits(), "has taken its restart, and answers"), "is being restarted"))
		return nil
	})
	cmd.Long = "Restart a host's BMC, or a DPU's. The host keeps running, and Reeve sends it nothing else\n" +
		"until the BMC is back. It is refused while firmware or an erase may be written."
	cmd.Example = "  reeve host reset-bmc r1-n1 --wait\n  reeve host reset-bmc r1-n1 --dpu dpu0"
	cmd.Flags().StringVar(&reset.DPU, "dpu", "", "Restart the BMC of the DPU `NAME`, and not the host's own.")
	addWaitFlags(cmd, "the BMC is back")
	return cmd
}

// bmcProblem is why the host's own BMC cannot be used; empty when it can.
func bmcProblem(h wire.Host) string {
	return problemOf(h, lifecycle.BMCUnreachable, lifecycle.BMCCredentials, lifecycle.BMCRefused)
}

// problemOf gives the message of a condition of the host itself; empty if it has none of these.
func problemOf(h wire.Host, codes ...lifecycle.ConditionCode) string {
	for _, condition := range h.Conditions {
		if condition.Target == "host" && slices.Contains(codes, lifecycle.ConditionCode(condition.Code)) {
			return condition.Message
		}
	}
	return ""
}
