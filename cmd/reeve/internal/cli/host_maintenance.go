package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"example.com/reeve/api/wire"
)

func maintenanceCommand() *cobra.Command {
	var selection hostSelection
	cmd := command("maintenance [NAME] on|off",
		"Keep hosts from allocation, the power manager and roll-outs, or end that",
		func(s *session, args []string) error {
			named, word := args[:len(args)-1], args[len(args)-1]
			if word != "on" && word != "off" {
				return usagef("%q is neither on nor off; write: reeve host maintenance NAME on|off", word)
			}
			if word == "off" && s.given("reason") {
				return usagef("--reason goes only with on")
			}
			hosts, err := selection.hosts(s, named)
			if err != nil {
				return err
			}
			err = s.updateHosts(&hosts,
				wire.HostFields{Maintenance: new(word == "on"), MaintenanceReason: s.optional("reason")})
			state := cmp.Or(when(word == "on", "in"), "out of")
			if len(named) == 0 {
				done(s, hosts, "Now %s maintenance: %s.", state, count(len(hosts.Items), "host"))
			} else if err == nil {
				done(s, hosts.Items[0], "Host %s is %s maintenance.", named[0], state)
			}
			return err
		})
	cmd.Example = "  reeve host maintenance r1-n1 on --reason 'GPU 4 is being replaced'\n" +
		"  reeve host maintenance --selector rack=r1 off"
	cmd.Flags().String("reason", "", "Show `TEXT` to other operators. A tenant sees only that maintenance is on.")
	selection.add(cmd)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(selection.labels) > 0 && len(args) < 2 {
			return argumentsOf("maintenance on|off")(cmd, args)
		}
		return argumentsOf("maintenance NAME on|off")(cmd, args)
	}
	hosts := completing(hostNames, cmd).ValidArgsFunction
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 1 || len(selection.labels) > 0 {
			return []string{"on", "off"}, cobra.ShellCompDirectiveNoFileComp
		}
		return hosts(cmd, args, typed)
	}
	return cmd
}
