package cli

import (
	"errors"
	"reflect"

	"github.com/spf13/cobra"

	"example.com/reeve/api/wire"
)

func instanceUpdateCommand() *cobra.Command {
	var labels labelFlags
	cmd := command("update NAME", "Change an instance's image, script, keys, labels or power; this installs nothing",
		func(s *session, args []string) error {
			change, err := s.readInstallFlags(s.tenantOf(args[0]))
			if err != nil {
				return err
			}
			instance, err := s.findInstanceToChange(args[0])
			if err != nil {
				return err
			}
			change.LabelEdit, change.DesiredPowerState = labels.edit(), s.optional("desired-power-state")
			if reflect.ValueOf(change).IsZero() {
				return misuse(s.cmd, errors.New("no flag says what to change"))
			}
			if instance, err = s.api.UpdateInstance(s.ctx, instance.ID, change); err != nil {
				return err
			}
			done(s, instance, "Instance %s is updated.%s", instance.Name,
				when(change.DesiredPowerState != nil && instance.Problem != "", " Problem: "+instance.Problem))
			if change.IPXEScript != nil && !instance.UseCustomPXEOnBoot && !instance.AlwaysBootWithCustomIPXE {
				s.hint("To install with the new script: reeve instance reboot %s --custom-ipxe", qualifiedName(instance))
			} else if change.Image != nil || change.SSHKeys != nil || change.RootDisk != nil {
				s.hint("The change is for the next install: reeve instance reinstall %s", qualifiedName(instance))
			}
			return nil
		})
	addInstallFlags(cmd)
	labels.add(cmd)
	choice(cmd, "desired-power-state", "The power `STATE` to keep", "on", "off")
	return completing(instanceNames, cmd)
}

func instanceAcceptCommand() *cobra.Command {
	return completing(instanceNames, command("accept NAME", "Call an instance Ready, on your word that its OS is fine",
		func(s *session, args []string) error {
			instance, err := s.findInstanceToChange(args[0])
			if err != nil {
				return err
			}
			if instance, err = s.api.AcceptInstance(s.ctx, instance.ID); err == nil {
				done(s, instance, "Instance %s %s.", instance.Name, statusInWords(instance))
			}
			return err
		}))
}

func instanceDeleteCommand() *cobra.Command {
	cmd := command("delete NAME...", "End instances, and release their hosts", func(s *session, args []string) error {
		instances, err := findInstances(args, s.findInstanceToChange)
		if err != nil {
			return err
		}
		var qualified []string
		for _, instance := range instances {
			qualified = append(qualified, qualifiedName(instance))
		}
		if err := s.confirm("This ends %s: %s. Each host is switched off, and its disks may be erased.",
			count(len(qualified), "instance"), firstFew(qualified)); err != nil {
			return err
		}
		if len(args) == 1 {
			return s.deleteInstance(instances[0])
		}
		deleted, err := changeEach(s, qualified, func(i int) (wire.Instance, error) {
			return s.api.DeleteInstance(s.ctx, instances[i].ID)
		})
		if s.waits() && err == nil {
			return s.awaitInstances(deleted)
		}
		result(s, wire.List[wire.Instance]{Items: deleted}, func() {
			for _, instance := range deleted {
				s.out.say("Instance %s is being deleted.", instance.Name)
			}
		})
		return err
	})
	addWaitFlags(cmd, "they have ended")
	return aliased(completing(instanceNames, cmd), "rm")
}

func (s *session) deleteInstance(instance wire.Instance) error {
	n, err := s.narratorFromNow(instance)
	if err != nil {
		return err
	}
	if instance, err = s.api.DeleteInstance(s.ctx, instance.ID); err != nil {
		return err
	}
	return s.afterRequest(instance, n, "is being deleted")
}
