package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/reeve/api/wire"
)

func instanceRescueCommand() *cobra.Command {
	cmd := command("rescue NAME", "Boot an instance into a rescue system, and leave its disks alone",
		func(s *session, args []string) error {
			script, err := s.readScript("script")
			if err != nil {
				return err
			}
			instance, err := s.findInstanceToChange(args[0])
			if err != nil {
				return err
			}
			return s.startInstanceWork(instance, func() (wire.Instance, error) {
				return s.api.RescueInstance(s.ctx, instance.ID, wire.Rescue{IPXEScript: valueOf(script)})
			}, func(wire.Instance) string { return "is rebooting into its rescue" })
		})
	cmd.Long = "Boot an instance into a rescue system, and leave its disks alone.\n\n" +
		"The instance must be Ready or Failed. It is restarted, and gets the script on every boot\n" +
		"until: reeve instance unrescue NAME"
	cmd.Example = "  reeve instance rescue web-1 --wait\n  reeve instance rescue web-1 --script live.ipxe"
	cmd.Flags().String("script", "", "Read the iPXE script from `FILE`, or -. The default is the site's rescue_script.")
	// Every other command's name for it works too.
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "ipxe-script" {
			return "script"
		}
		return pflag.NormalizedName(name)
	})
	addIdempotencyFlag(cmd)
	addWaitFlags(cmd, "it has been restarted into the rescue")
	return completing(instanceNames, cmd)
}

func instanceUnrescueCommand() *cobra.Command {
	cmd := command("unrescue NAME", "End a rescue, and restart the instance as what it was",
		func(s *session, args []string) error {
			instance, err := s.findInstanceToChange(args[0])
			if err != nil {
				return err
			}
			return s.startInstanceWork(instance, func() (wire.Instance, error) {
				return s.api.UnrescueInstance(s.ctx, instance.ID)
			}, func(wire.Instance) string { return "is rebooting out of its rescue" })
		})
	addIdempotencyFlag(cmd)
	addWaitFlags(cmd, "it is Ready or Failed, as it was before")
	return completing(instanceNames, cmd)
}
