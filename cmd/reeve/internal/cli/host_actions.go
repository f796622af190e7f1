package cli

import (
	"cmp"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/wire"
)

// actionCommand makes the command that is named like an action on a host.
func actionCommand(id lifecycle.ActionID, run func(s *session, args []string) error) *cobra.Command {
	return completing(hostNames, command(string(id)+" NAME", id.Action().Summary, run))
}

// outcomes say what a simple action has done, where there is more to say than the host's state.
var outcomes = map[lifecycle.ActionID]string{
	lifecycle.ActionAbort:             "The workflow of host %s is aborted.",
	lifecycle.ActionCancelRelease:     "The release of host %s is cancelled. It is in maintenance, with its data.",
	lifecycle.ActionPowerCycle:        "Host %s is being power-cycled.",
	lifecycle.ActionAcceptHardware:    "The new hardware of host %s is accepted.",
	lifecycle.ActionAcceptCertificate: "The new certificate of host %s is pinned.",
}

// addSimpleActions gives a command to each simple action that has none of its own, such as one that asks first.
func addSimpleActions(group *cobra.Command) {
	for _, action := range lifecycle.Actions() {
		named := func(cmd *cobra.Command) bool { return cmd.Name() == string(action.ID) }
		if !action.Simple || slices.ContainsFunc(group.Commands(), named) {
			continue
		}
		group.AddCommand(actionCommand(action.ID, func(s *session, args []string) error {
			host, err := s.api.ActOnHost(s.ctx, args[0], action.ID)
			if err != nil {
				return err
			}
			if outcome, has := outcomes[action.ID]; has {
				done(s, host, outcome, host.Name)
			} else {
				done(s, host, "Host %s has taken the request, and is %s.", host.Name, host.State)
			}
			return nil
		}))
	}
}

func recoverCommand() *cobra.Command {
	cmd := actionCommand(lifecycle.ActionRecover, func(s *session, args []string) error {
		return s.startHostWork(args[0], func() (wire.Host, error) {
			return s.api.ActOnHost(s.ctx, args[0], lifecycle.ActionRecover)
		})
	})
	addWaitFlags(cmd, "the host is at rest")
	return cmd
}

func forgetTasksCommand() *cobra.Command {
	return actionCommand(lifecycle.ActionForgetTasks, func(s *session, args []string) error {
		err := s.confirm("This lets Reeve switch host %s again. A loss of power ruins firmware that is still being written.",
			args[0])
		if err != nil {
			return err
		}
		host, err := s.api.ActOnHost(s.ctx, args[0], lifecycle.ActionForgetTasks)
		if err == nil {
			done(s, host, "Reeve no longer waits for the tasks of host %s, which stays %s.", host.Name, host.State)
			s.hint("Next: reeve host explain %s", host.Name)
		}
		return err
	})
}

func bootOverrideCommand() *cobra.Command {
	var once, remove bool
	cmd := command("boot-override NAME", "Give a host a script that wins in every state, or clear it",
		func(s *session, args []string) error {
			if err := s.exclude("clear", "ipxe-script", "once"); err != nil {
				return err
			}
			if remove {
				host, err := s.api.ClearBootOverride(s.ctx, args[0])
				if err == nil {
					done(s, host, "Host %s has no boot override.", host.Name)
				}
				return err
			}
			script, err := s.readScript("ipxe-script")
			if err != nil || script == nil {
				return cmp.Or(err, misuse(s.cmd, errors.New("give --ipxe-script FILE or --clear")))
			}
			host, err := s.api.SetBootOverride(s.ctx, args[0], wire.BootOverride{IPXEScript: *script, Once: once})
			if err == nil {
				done(s, host, "Host %s gets this script on %s.", host.Name,
					cmp.Or(when(once, "its next network boot"), "every network boot"))
			}
			return err
		})
	cmd.Example = "  reeve host boot-override r1-n1 --ipxe-script rescue.ipxe --once\n" +
		"  reeve host boot-override r1-n1 --clear"
	cmd.Flags().String("ipxe-script", "", "Read the script from `FILE`, or - for standard input.")
	cmd.Flags().BoolVar(&once, "once", false, "Clear the override when it has been served.")
	cmd.Flags().BoolVar(&remove, "clear", false, "Remove the override.")
	return completing(hostNames, cmd)
}
