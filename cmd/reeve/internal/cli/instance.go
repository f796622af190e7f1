package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/reeve/api/client"
	"example.com/reeve/api/sshkey"
	"example.com/reeve/api/wire"
)

func instanceCommand() *cobra.Command {
	cmd := Group(&cobra.Command{
		Use: "instance", Aliases: []string{"instances"}, Short: "Rent, install, reboot and release hosts",
		Long: "Rent, install, reboot and release hosts.\n\nNAME is an instance's name, TENANT/NAME, or its id.",
	}, instanceCreateCommand(), instanceListCommand(), instanceShowCommand(), instanceExplainCommand(),
		instanceEventsCommand(), instanceConsoleCommand(),
		instanceWaitCommand(), instanceUpdateCommand(), instanceRebootCommand(), instanceReinstallCommand(),
		instanceRescueCommand(), instanceUnrescueCommand(), instanceAcceptCommand(), instanceDeleteCommand())
	addTenantFlag(cmd)
	return cmd
}

var instanceColumns = []column[wire.Instance]{
	{title: "NAME", value: func(i wire.Instance) string { return i.Name }},
	{title: "TENANT", value: func(i wire.Instance) string { return i.Tenant }},
	{title: "STATUS", value: func(i wire.Instance) string { return string(i.Status) }, tone: stateTone},
	{title: "EVIDENCE", value: func(i wire.Instance) string { return i.Evidence }},
	{title: "SERVES", value: func(i wire.Instance) string { return number(i.CustomPXEServeCount) }},
	{title: "HOST", value: func(i wire.Instance) string { return i.Host }},
	{title: "POWER", value: func(i wire.Instance) string { return i.PowerState }},
	{title: "AGE", value: func(i wire.Instance) string { return age(i.CreatedAt) }},
	{title: "PROGRESS", value: func(i wire.Instance) string { return progressInWords(i.Progress) }, wide: true},
	{title: "UPDATE", value: func(i wire.Instance) string { return when(i.UpdatePending, "pending") }, optional: true},
	{title: "POOL", value: func(i wire.Instance) string { return i.Pool }, wide: true},
	{title: "IMAGE", value: func(i wire.Instance) string { return i.Image }, wide: true},
	{title: "ADDRESS", value: func(i wire.Instance) string { return i.LastSeenAddress }, wide: true},
	{title: "ID", value: func(i wire.Instance) string { return i.ID }, wide: true},
	{title: "LABELS", value: func(i wire.Instance) string { return strings.Join(pairs(i.Labels), ",") }, wide: true},
	{title: "PROBLEM", value: func(i wire.Instance) string { return i.Problem }, optional: true, prose: true},
}

func instanceListCommand() *cobra.Command {
	var selector pairsFlag
	var limit uint32
	cmd := command("list", "List instances", func(s *session, _ []string) error {
		filter := client.InstanceFilter{
			Status: s.flag("status"), Host: s.flag("host"), Tenant: s.tenant(), Labels: selector, Limit: int(limit),
		}
		instances, err := s.api.Instances(s.ctx, filter)
		if err != nil {
			return err
		}
		if s.format == formatAnsible {
			return s.printInventory(instances)
		}
		empty := "No instances. Make one with: reeve instance create --image NAME, or --ipxe-script FILE"
		if filter.Status+filter.Host+filter.Tenant != "" || len(selector) > 0 {
			empty = "No instance matches."
		}
		listing(s, instances, instanceColumns, empty)
		return nil
	})
	choice(cmd, "status", "Only instances in `STATUS`", string(wire.StatusProvisioning), string(wire.StatusReady),
		string(wire.StatusRebooting), string(wire.StatusRescue), string(wire.StatusUpdating), string(wire.StatusTerminating),
		string(wire.StatusFailed))
	cmd.Flags().VarP(&selector, "selector", "l", "Only instances with these labels.")
	cmd.Flags().String("host", "", "Only the instance on the host `NAME`.")
	cmd.Flags().Uint32Var(&limit, "limit", 0, "List at most `N`.")
	completeFlag(cmd, "host", nameLister(hostNames).complete)
	cmd.Example = "  reeve instance list --selector role=web\n" +
		"  reeve instance list --status Ready -o ansible > inventory.yml"
	return aliased(alsoPrints(cmd, formatAnsible), "ls")
}

func instanceShowCommand() *cobra.Command {
	return aliased(completing(instanceNames,
		command("show NAME", "Show all that is known of an instance", func(s *session, args []string) error {
			instance, err := s.findInstance(args[0])
			if err != nil {
				return err
			}
			// A list leaves out the script.
			if instance, err = s.api.Instance(s.ctx, instance.ID); err == nil {
				result(s, instance, func() { printFields(s.out, instanceFields(instance)...) })
			}
			return err
		})), "get")
}

func instanceFields(i wire.Instance) []shownField {
	return []shownField{
		field("Name", i.Name),
		field("Id", i.ID),
		field("Tenant", i.Tenant),
		field("Status", string(i.Status)).in(stateTone(string(i.Status))),
		field("Progress", progressInWords(i.Progress)).in(busy),
		field("Evidence", i.Evidence),
		field("Failure", failureInWords(i.Failure)).in(bad),
		field("Problem", problemBeside(i.Problem, i.Failure)).in(bad),
		field("Firmware", when(i.UpdatePending, "an update waits for: reeve instance reboot "+i.ID+" --apply-updates")).
			in(busy),
		field("Maintenance", when(i.Maintenance, "on; an operator is working on the host")).in(busy),
		field("Host", i.Host),
		field("Pool", i.Pool),
		field("Requires", i.Requires...),
		field("Power", i.PowerState+when(i.DesiredPowerState != "", ", desired "+i.DesiredPowerState)),
		field("MACs", i.MACs...),
		field("Last seen at", i.LastSeenAddress),
		hostKeysField(i),
		field("Labels", pairs(i.Labels)...),
		field("Created", moment(i.CreatedAt)),
		field("Image", i.Image, i.ImageChecksum),
		field("Root disk", rootDiskInWords(i.RootDisk)),
		field("SSH keys", keysInWords(i.SSHKeys)...),
		field("Completion", i.Completion),
		field("Attempt", number(i.Attempt)),
		field("Script", join(", ", when(i.AlwaysBootWithCustomIPXE, "on every boot"), when(i.UseCustomPXEOnBoot, "armed"),
			servesInWords(i))),
		field("Last served", optionalMoment(i.CustomPXELastServedAt)),
		field("Deadline", optionalMoment(i.Deadline)),
		field("Cloud-init", join(", ", when(i.HasUserData, "user data"), when(i.HasNetworkConfig, "network configuration"))),
	}
}

func hostKeysField(i wire.Instance) shownField {
	return field("SSH host keys", i.SSHHostKeys...).unwrapped()
}

// keysInWords names each key as ssh-keygen -l does.
func keysInWords(lines []string) (words []string) {
	for _, line := range lines {
		if key, err := sshkey.ParseOne(line); err == nil {
			line = join(" ", key.Fingerprint(), key.Comment, "("+key.Type()+")")
		}
		words = append(words, line)
	}
	return words
}

func servesInWords(i wire.Instance) string {
	switch {
	case i.CustomPXEServeCount == 0:
		return cmp.Or(when(i.Status == wire.StatusProvisioning, "not served yet"), "not served")
	case i.AlwaysBootWithCustomIPXE:
		return count(i.CustomPXEServeCount, "serve")
	}
	return fmt.Sprintf("serve %d of %d", i.CustomPXEServeCount, i.CustomPXEServeLimit)
}

func instanceExplainCommand() *cobra.Command {
	return completing(instanceNames, command("explain NAME", "Say what an instance is waiting for, and how to move it on",
		func(s *session, args []string) error {
			instance, err := s.findInstance(args[0])
			if err != nil {
				return err
			}
			explanation, err := s.api.ExplainInstance(s.ctx, instance.ID)
			if err == nil {
				s.explain(explanation)
			}
			return err
		}))
}

func instanceEventsCommand() *cobra.Command {
	return completing(instanceNames, historyCommand("Print an instance's history",
		func(s *session, name string, last int) (wire.List[wire.Event], client.Watch, error) {
			instance, err := s.findInstance(name)
			if err != nil {
				return wire.List[wire.Event]{}, client.Watch{}, err
			}
			events, err := s.api.InstanceEvents(s.ctx, instance.ID, last)
			return events, client.Watch{InstanceID: instance.ID}, err
		}))
}
