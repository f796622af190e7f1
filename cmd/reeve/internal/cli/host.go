package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
)

func hostCommand() *cobra.Command {
	cmd := Group(&cobra.Command{
		Use: "host", Aliases: []string{"hosts"}, Short: "Register, inspect and repair hosts (operators)",
	},
		hostListCommand(), hostShowCommand(), hostHardwareCommand(), hostExplainCommand(), hostEventsCommand(),
		hostConsoleCommand(), hostUnknownCommand(),
		hostAddCommand(), hostImportCommand(), hostUpdateCommand(), hostRemoveCommand(), hostAdoptCommand(),
		maintenanceCommand(), powerOptionsCommand(), bootOverrideCommand(), reprovisionCommand(), recoverCommand(),
		lockCommand(), unlockCommand(), eraseCommand(), markCleanCommand(),
		forgetTasksCommand(), refreshCommand(), inspectCommand(), resetBMCCommand(), rotatePasswordCommand())
	addSimpleActions(cmd)
	return cmd
}

var hostColumns = []column[wire.Host]{
	{title: "NAME", value: func(h wire.Host) string { return h.Name }},
	{title: "STATE", value: func(h wire.Host) string { return h.State }, tone: stateTone},
	{title: "WORKFLOW", value: func(h wire.Host) string { return h.Workflow }, wide: true},
	{title: "FOR", value: func(h wire.Host) string { return age(h.StateSince) + when(h.Overdue, " (overdue)") }},
	{title: "POWER", value: func(h wire.Host) string { return h.PowerState }},
	{title: "DESIRED", value: func(h wire.Host) string { return h.DesiredPowerState }, wide: true},
	{title: "TOKEN", value: func(h wire.Host) string { return h.PowerToken.Holder }, wide: true},
	{title: "AVAILABILITY", value: func(h wire.Host) string { return h.Availability }},
	{title: "POOL", value: func(h wire.Host) string { return when(h.Pool != spec.DefaultPool, h.Pool) }, optional: true},
	{title: "HEALTH", value: func(h wire.Host) string { return h.Health }, wide: true},
	{title: "TENANT", value: func(h wire.Host) string { return cmp.Or(h.Tenant, h.DataOwner) }, optional: true},
	{title: "BMC", value: func(h wire.Host) string { return h.BMC.Address }, wide: true},
	{title: "LABELS", value: func(h wire.Host) string { return strings.Join(pairs(h.Labels), ",") }, wide: true},
	{title: "PROBLEM", value: func(h wire.Host) string { return h.Problem }, optional: true, prose: true},
}

func hostListCommand() *cobra.Command {
	var filter client.HostFilter
	var selector pairsFlag
	var limit uint32
	cmd := command("list", "List hosts", func(s *session, _ []string) error {
		filter.Labels, filter.Limit = selector, int(limit)
		hosts, err := s.api.Hosts(s.ctx, filter)
		if err != nil {
			return err
		}
		empty := "No hosts yet. Register some with: reeve host import FILE"
		if filter.State+filter.Workflow+filter.Tenant+filter.Pool != "" || filter.Problem ||
			len(selector)+len(filter.Requires) > 0 {
			empty = "No host matches."
		}
		listing(s, hosts, hostColumns, empty)
		return nil
	})
	cmd.Example = "  reeve host list --problem\n  reeve host list --state Reprovisioning --selector rack=r1 -o wide\n" +
		"  reeve host list --pool h100 --require 'gpus<8'"
	flags := cmd.Flags()
	flags.StringVar(&filter.State, "state", "", "Only hosts in `STATE`, or in a family such as Reprovisioning.")
	flags.StringVar(&filter.Workflow, "workflow", "", "Only hosts in the workflow `NAME`, such as provisioning.")
	flags.VarP(&selector, "selector", "l", "Only hosts with these labels.")
	flags.StringVar(&filter.Tenant, "tenant", "", "Only hosts with an instance of the tenant `NAME`.")
	flags.StringVar(&filter.Pool, "pool", "", "Only hosts in `POOL`.")
	flags.StringArrayVar(&filter.Requires, "require", nil,
		"Only hosts whose hardware meets `NEED`, such as 'gpus>=8'. May be repeated.")
	flags.BoolVar(&filter.Problem, "problem", false, "Only hosts that have a problem.")
	flags.Uint32Var(&limit, "limit", 0, "List at most `N`.")
	suggest(cmd, "state", lifecycle.States()...)
	suggest(cmd, "workflow", lifecycle.Workflows()...)
	completeFlag(cmd, "tenant", nameLister(tenantNames).complete)
	return aliased(cmd, "ls")
}

func hostShowCommand() *cobra.Command {
	return aliased(completing(hostNames,
		command("show NAME", "Show all that is known of a host", func(s *session, args []string) error {
			host, err := s.api.Host(s.ctx, args[0])
			if err != nil {
				return err
			}
			result(s, host, func() {
				// A server of an earlier release has no facts, and the rest is worth showing without them.
				hardware, _ := s.api.HostHardware(s.ctx, host.Name)
				printFields(s.out, hostFields(host, hardware)...)
			})
			return nil
		})), "get")
}

func hostFields(h wire.Host, hardware wire.Hardware) []shownField {
	shown := []shownField{
		field("Name", h.Name),
		field("State", h.State+when(h.Overdue, overdueNote)).in(stateTone(h.State)),
		field("Workflow", when(h.Workflow != string(lifecycle.WorkflowNone), h.Workflow)),
		field("Progress", progressInWords(h.Progress)).in(busy),
		field("Since", moment(h.StateSince)),
		field("Failure", failureInWords(h.Failure)).in(bad),
		field("Problem", problemBeside(h.Problem, h.Failure)).in(bad),
		field("Availability", h.Availability),
		field("Maintenance", join(": ", when(h.Maintenance, "on"), h.MaintenanceReason)),
		field("Power", h.PowerState),
		field("Boot progress", h.BootProgress),
		field("Desired power", cmp.Or(h.DesiredPowerState, "none; Reeve only watches")),
		field("Power token", h.PowerToken.Holder),
		lockField(h),
		field("Instance", when(h.InstanceID != "", h.InstanceID+" of tenant "+h.Tenant)),
		field("Disks", when(h.DataOwner != "", "hold data of tenant "+h.DataOwner)),
	}
	shown = append(shown, registrationFields(h)...)
	shown = append(shown, field("Hardware", hardwareInBrief(hardware)), healthField(h.Health), passwordField(h))
	if h.BootOverride != nil {
		shown = append(shown, field("Boot override", "set"+when(h.BootOverride.Once, ", for one boot")).in(busy))
	}
	if h.Update != nil {
		shown = append(shown, field("Update", updateInWords(*h.Update)))
	}
	for _, update := range h.PendingUpdates {
		shown = append(shown, field("Pending update", updateInWords(update)))
	}
	return append(shown, field("Node", h.Node))
}

// problemBeside leaves out a problem that only repeats the failure.
func problemBeside(problem string, failure *wire.Failure) string {
	return when(failure == nil || !strings.HasSuffix(problem, failure.Message), problem)
}

func updateInWords(u wire.Update) string {
	return u.Kind + " firmware to " + strings.Join(pairs(u.Versions), ", ") +
		when(u.Baseline != "", ", by baseline "+u.Baseline)
}

func hostExplainCommand() *cobra.Command {
	return completing(hostNames, command("explain NAME", "Say what a host is waiting for, and how to move it on",
		func(s *session, args []string) error {
			explanation, err := s.api.ExplainHost(s.ctx, args[0])
			if err == nil {
				s.explain(explanation)
			}
			return err
		}))
}

func hostEventsCommand() *cobra.Command {
	return completing(hostNames, historyCommand("Print a host's history",
		func(s *session, name string, last int) (wire.List[wire.Event], client.Watch, error) {
			events, err := s.api.HostEvents(s.ctx, name, last)
			return events, client.Watch{Host: name}, err
		}))
}

func hostUnknownCommand() *cobra.Command {
	return command("unknown", "List machines that tried to boot and are not registered",
		func(s *session, _ []string) error {
			machines, err := s.api.UnknownMachines(s.ctx)
			if err != nil {
				return err
			}
			listing(s, machines, []column[wire.UnknownMachine]{
				{title: "MAC", value: func(m wire.UnknownMachine) string { return m.MAC }},
				{title: "ADDRESS", value: func(m wire.UnknownMachine) string { return m.Address }},
				{title: "REQUESTS", value: func(m wire.UnknownMachine) string { return number(m.Requests) }},
				{title: "FIRST-SEEN", value: func(m wire.UnknownMachine) string { return age(m.FirstSeen) }},
				{title: "LAST-SEEN", value: func(m wire.UnknownMachine) string { return age(m.LastSeen) }},
				{title: "SERIAL", value: func(m wire.UnknownMachine) string { return m.Serial }, optional: true},
				{title: "UUID", value: func(m wire.UnknownMachine) string { return m.UUID }, wide: true},
				{title: "HOST", value: func(m wire.UnknownMachine) string { return m.Host }, optional: true},
			}, "No unknown machine has tried to boot.")
			for _, machine := range machines.Items {
				if machine.Host != "" && s.format != formatJSON {
					s.out.say("%s says that it is host %s. If that has a new NIC, run: %s", machine.MAC, machine.Host,
						machine.Command)
				}
			}
			return nil
		})
}
