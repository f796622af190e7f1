package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
)

// hostActionCommands are those that need a name and nothing else.
func hostActionCommands() []*cobra.Command {
	var commands []*cobra.Command
	for _, a := range []struct {
		action         client.HostAction
		short, outcome string
	}{
		{client.Abort, "Stop a host's workflow, and leave it Failed", "The workflow of host %s is aborted."},
		{client.PowerCycle, "Force a resting or failed host off, and on again", "Host %s is being power-cycled."},
		{client.AcceptHardware, "Take the other machine that is behind a host's BMC as that host",
			"The new hardware of host %s is accepted."},
		{client.AcceptCertificate, "Pin the new certificate of a host's BMC", "The new certificate of host %s is pinned."},
	} {
		commands = append(commands, naming(hostNames,
			command(string(a.action)+" NAME", a.short, func(s *session, args []string) error {
				host, err := s.api.ActOnHost(s.ctx, args[0], a.action)
				if err == nil {
					done(s, host, a.outcome, host.Name)
				}
				return err
			})))
	}
	return commands
}

func recoverCommand() *cobra.Command {
	cmd := command("recover NAME", "Lead a host out of Failed; this never installs",
		func(s *session, args []string) error {
			return s.startHostWork(args[0], func() (wire.Host, error) { return s.api.ActOnHost(s.ctx, args[0], client.Recover) })
		})
	addWaitFlags(cmd, "the host is at rest")
	return naming(hostNames, cmd)
}

func markCleanCommand() *cobra.Command {
	return naming(hostNames, command("mark-clean NAME", "Say that a host's disks hold no tenant's data",
		func(s *session, args []string) error {
			host, err := s.api.Host(s.ctx, args[0])
			if err != nil {
				return err
			}
			if host.DataOwner != "" && host.InstanceID == "" {
				if err := s.confirm("This releases host %s to any tenant, and erases nothing. Its disks held data of tenant %s.",
					host.Name, host.DataOwner); err != nil {
					return err
				}
			}
			if host, err = s.api.ActOnHost(s.ctx, host.Name, client.MarkClean); err == nil {
				done(s, host, "Host %s is marked clean.", host.Name)
			}
			return err
		}))
}

func forgetTasksCommand() *cobra.Command {
	return naming(hostNames, command("forget-tasks NAME", "Stop waiting for a BMC task that never ends",
		func(s *session, args []string) error {
			err := s.confirm("This lets Reeve switch host %s again. A loss of power ruins firmware that is still being written.",
				args[0])
			if err != nil {
				return err
			}
			host, err := s.api.ActOnHost(s.ctx, args[0], client.ForgetTasks)
			if err == nil {
				done(s, host, "Reeve no longer waits for the tasks of host %s, which stays %s.", host.Name, host.State)
				s.hint("Next: reeve host explain %s", host.Name)
			}
			return err
		}))
}

func maintenanceCommand() *cobra.Command {
	cmd := command("maintenance NAME on|off", "Keep a host from allocation, the power manager and roll-outs, or end that",
		func(s *session, args []string) error {
			if args[1] != "on" && args[1] != "off" {
				return usagef("%q is neither on nor off; write: reeve host maintenance NAME on|off", args[1])
			}
			host, err := s.api.UpdateHost(s.ctx, args[0], wire.HostUpdate{
				HostFields: wire.HostFields{Maintenance: new(args[1] == "on")},
			})
			if err == nil {
				done(s, host, "Host %s is %s maintenance.", host.Name, cmp.Or(when(host.Maintenance, "in"), "out of"))
			}
			return err
		})
	hosts := naming(hostNames, cmd).ValidArgsFunction
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 1 {
			return []string{"on", "off"}, cobra.ShellCompDirectiveNoFileComp
		}
		return hosts(cmd, args, typed)
	}
	return cmd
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
			script, err := s.readScript()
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
	return naming(hostNames, cmd)
}

// firmwareFlags say which image to write, and what must run afterwards.
type firmwareFlags struct {
	versions pairsFlag
	targets  []string
}

func (f *firmwareFlags) add(cmd *cobra.Command) {
	choice(cmd, "kind", "The `KIND` of firmware", "dpu", "host")
	cmd.Flags().String("image-uri", "", "The `URL` of the image.")
	cmd.Flags().Var(&f.versions, "version", "A firmware inventory id, and the version that must run. May be repeated.")
	cmd.Flags().StringArrayVar(&f.targets, "target", nil,
		"The Redfish `PATH` of what takes the image, for a BMC that must be told.")
}

func (f *firmwareFlags) request(s *session) (wire.Reprovision, error) {
	return wire.Reprovision{Kind: s.flag("kind"), ImageURI: s.flag("image-uri"), Versions: f.versions, Targets: f.targets},
		s.require("kind", "image-uri", "version")
}

func reprovisionCommand() *cobra.Command {
	var firmware firmwareFlags
	var withdraw bool
	cmd := command("reprovision NAME", "Update the firmware of a host or of its DPUs",
		func(s *session, args []string) error {
			if err := s.exclude("withdraw", "kind", "image-uri", "version", "target", "wait", "timeout"); err != nil {
				return err
			}
			s.useIdempotencyKey()
			if withdraw {
				host, err := s.api.WithdrawUpdates(s.ctx, args[0])
				if err == nil {
					done(s, host, "Host %s has no pending update.", host.Name)
				}
				return err
			}
			request, err := firmware.request(s)
			if err != nil {
				return err
			}
			return s.startHostWork(args[0], func() (wire.Host, error) { return s.api.Reprovision(s.ctx, args[0], request) })
		})
	cmd.Long = "Update the firmware of a host or of its DPUs, with a cold cycle. Disks are not\n" +
		"touched. A host with an instance waits until its tenant reboots with --apply-updates.\n" +
		"`reeve bmc check` shows a BMC's firmware inventory ids."
	cmd.Example = "  reeve host reprovision r1-n1 --kind dpu --image-uri http://images.example/nic.bin \\\n" +
		"      --version DPU_NIC=32.43.1014 --wait\n  reeve host reprovision r1-n1 --withdraw"
	firmware.add(cmd)
	cmd.Flags().BoolVar(&withdraw, "withdraw", false, "Take back the updates that have not begun.")
	addIdempotencyFlag(cmd)
	addWaitFlags(cmd, "the new firmware runs")
	return naming(hostNames, cmd)
}
