package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
)

func powerOptionsCommand() *cobra.Command {
	var selector pairsFlag
	update := command("update [NAME]", "Set the desired power state of a host, or of all that have some labels",
		func(s *session, args []string) error {
			if err := s.require("desired-power-state"); err != nil {
				return err
			}
			desired := s.flag("desired-power-state")
			switch {
			case !slices.Contains(powerStates, desired):
				return usagef("--desired-power-state: %q is none of on, off and power-manager-disabled", desired)
			case (len(args) == 0) == (len(selector) == 0):
				return misuse(s.cmd, errors.New("give either a host's NAME or --selector"))
			case len(selector) > 0:
				return s.desirePowerOfAll(selector, desired)
			}
			host, err := s.api.UpdateHost(s.ctx, args[0], wire.HostUpdate{
				HostFields: wire.HostFields{DesiredPowerState: &desired},
			})
			if err == nil {
				result(s, host, func() { s.sayDesiredPower(host) })
			}
			return err
		})
	update.Example = "  reeve host power-options update r1-n1 --desired-power-state off\n" +
		"  reeve host power-options update --selector rack=r1 --desired-power-state on"
	choice(update, "desired-power-state", "The power `STATE` to keep", powerStates...)
	update.Flags().VarP(&selector, "selector", "l", "Change every host with these labels.")
	return Group(&cobra.Command{Use: "power-options", Short: "Tell the power manager what to do"},
		naming(hostNames, update))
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

func (s *session) desirePowerOfAll(selector pairsFlag, desired string) error {
	hosts, err := s.api.Hosts(s.ctx, client.HostFilter{Labels: selector})
	if err != nil {
		return err
	}
	if len(hosts.Items) == 0 {
		return exitf(exitNotFound, "no host has the labels %s; see: reeve host list -o wide", selector.String())
	}
	var all []string
	rented := 0
	for _, host := range hosts.Items {
		all = append(all, host.Name)
		if host.InstanceID != "" {
			rented++
		}
	}
	if desired == "off" {
		if err := s.confirm("This switches off %s, %d with a tenant's instance: %s.", count(len(all), "host"), rented,
			some(all)); err != nil {
			return err
		}
	}
	changed, err := changeEach(s, all, func(i int) (wire.Host, error) {
		return s.api.UpdateHost(s.ctx, all[i], wire.HostUpdate{HostFields: wire.HostFields{DesiredPowerState: &desired}})
	})
	result(s, wire.List[wire.Host]{Items: changed, Position: hosts.Position}, func() {
		for _, host := range changed {
			s.sayDesiredPower(host)
		}
	})
	return err
}
