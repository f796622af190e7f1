package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"example.com/reeve/api/wire"
)

func instanceRebootCommand() *cobra.Command {
	var reinstall, applyUpdates bool
	cmd := command("reboot NAME", "Reboot an instance, and install it again or update its firmware if asked",
		func(s *session, args []string) error { return s.reboot(args[0], reinstall, applyUpdates) })
	cmd.Example = "  reeve instance reboot web-1\n  reeve instance reboot web-1 --custom-ipxe --ipxe-script " +
		"corrected.ipxe --wait\n  reeve instance reboot web-1 --apply-updates"
	cmd.Flags().SortFlags = false
	cmd.Flags().BoolVar(&reinstall, "custom-ipxe", false, "Install again, as the command reinstall does.")
	cmd.Flags().BoolVar(&applyUpdates, "apply-updates", false,
		"Apply pending firmware updates on the way. Disks are kept.")
	addInstallFlags(cmd)
	addIdempotencyFlag(cmd)
	addWaitFlags(cmd, "it is Ready or Failed")
	return completing(instanceNames, cmd)
}

func instanceReinstallCommand() *cobra.Command {
	var applyUpdates bool
	cmd := command("reinstall NAME", "Install an instance again, with what it has or with another image or script",
		func(s *session, args []string) error { return s.reboot(args[0], true, applyUpdates) })
	cmd.Long = "Install an instance again, with what it has or with another image or script.\n\n" +
		"What no flag names stays. Without --image that is the image as it was when the instance was\n" +
		"given it, even if the stored one has been replaced since. --ssh-key replaces all keys."
	cmd.Example = "  reeve instance reinstall web-1 --wait\n  reeve instance reinstall web-1 --image debian-13 --wait"
	cmd.Flags().SortFlags = false
	addInstallFlags(cmd)
	cmd.Flags().BoolVar(&applyUpdates, "apply-updates", false, "Apply pending firmware updates on the way.")
	addIdempotencyFlag(cmd)
	addWaitFlags(cmd, "it is Ready or Failed")
	return completing(instanceNames, cmd)
}

func (s *session) reboot(name string, reinstall, applyUpdates bool) error {
	change, err := s.readInstallFlags(s.tenantOf(name))
	if err != nil {
		return err
	}
	instance, err := s.findInstanceToChange(name)
	switch {
	case err != nil:
	case reinstall:
		err = s.confirmReinstall(instance, change)
	case change.Image != nil || change.RootDisk != nil:
		err = usagef("a plain reboot writes no image; install again with: reeve instance reinstall")
	case change.SSHKeys != nil && !instance.AlwaysBootWithCustomIPXE:
		err = usagef("a plain reboot gives the OS no new keys; install again with: reeve instance reinstall")
	case change.IPXEScript != nil && !instance.AlwaysBootWithCustomIPXE:
		err = usagef("a plain reboot runs no script; add --custom-ipxe to install again, " +
			"or store the script with: reeve instance update")
	}
	if err != nil {
		return err
	}
	change.TriggerReboot = !reinstall && !applyUpdates
	change.RebootWithCustomIPXE, change.ApplyUpdatesOnReboot = reinstall, applyUpdates
	return s.startInstanceWork(instance, func() (wire.Instance, error) {
		return s.api.UpdateInstance(s.ctx, instance.ID, change)
	}, func(started wire.Instance) string {
		return "is " + cmp.Or(when(started.Status == wire.StatusUpdating, "getting its firmware update"),
			when(reinstall, "being installed again"), "rebooting")
	})
}

func (s *session) confirmReinstall(instance wire.Instance, change wire.InstanceChange) error {
	effect := "Its script may overwrite the disks"
	if image := cmp.Or(valueOf(change.Image), instance.Image); image != "" && change.IPXEScript == nil {
		effect = "The image " + image + " overwrites the root disk"
	}
	return s.confirm("This installs instance %s of tenant %s again. %s of host %s.",
		instance.Name, instance.Tenant, effect, instance.Host)
}
