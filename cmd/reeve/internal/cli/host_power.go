package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/wire"
)

func powerOptionsCommand() *cobra.Command {
	var selection hostSelection
	update := command("update [NAME]", "Set the desired power state of a host, or of all that have some labels",
		func(s *session, args []string) error {
			if err := s.require("desired-power-state"); err != nil {
				return err
			}
			desired := s.flag("desired-power-state")
			if !slices.Contains(powerStates, desired) {
				return usagef("--desired-power-state: %q is none of on, off and power-manager-disabled", desired)
			}
			hosts, err := selection.hosts(s, args)
			if err == nil && len(args) == 0 && desired == "off" {
				err = s.confirmSwitchingOff(hosts.Items)
			}
			if err != nil {
				return err
			}
			err = s.updateHosts(&hosts, wire.HostFields{DesiredPowerState: &desired})
			say := func() {
				for _, host := range hosts.Items {
					s.sayDesiredPower(host)
				}
			}
			if len(args) == 0 {
				result(s, hosts, say)
			} else if err == nil {
				result(s, hosts.Items[0], say)
			}
			return err
		})
	update.Example = "  reeve host power-options update r1-n1 --desired-power-state off\n" +
		"  reeve host power-options update --selector rack=r1 --desired-power-state on"
	choice(update, "desired-power-state", "The power `STATE` to keep", powerStates...)
	selection.add(update)
	return Group(&cobra.Command{Use: "power-options", Short: "Tell the power manager what to do"},
		completing(hostNames, update))
}

func (s *session) sayDesiredPower(h wire.Host) {
	note := ""
	switch {
	case h.DesiredPowerState == "power-manager-disabled":
	case h.Lock != nil:
		note = " It applies when the host is unlocked."
	case h.Maintenance:
		note = " It applies when maintenance ends."
	case h.PowerToken.Holder != string(lifecycle.HolderPowerManager):
		note = " It applies when the power manager holds the token again; the host is " + h.State + "."
	}
	s.out.say("The desired power state of host %s is %s.%s", h.Name, h.DesiredPowerState, note)
}

func (s *session) confirmSwitchingOff(hosts []wire.Host) error {
	rented := 0
	for _, host := range hosts {
		if host.InstanceID != "" {
			rented++
		}
	}
	return s.confirm("This switches off %s, %d with a tenant's instance: %s.", count(len(hosts), "host"), rented,
		firstFew(hostNamesIn(hosts)))
}
