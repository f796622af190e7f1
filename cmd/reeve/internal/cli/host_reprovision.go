package cli

import (
	"github.com/spf13/cobra"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/wire"
)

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
	cmd := actionCommand(lifecycle.ActionReprovision, func(s *session, args []string) error {
		if err := s.exclude("withdraw", "kind", "image-uri", "version", "target", "wait", "timeout"); err != nil {
			return err
		}
		s.useIdempotencyKey()
		if withdraw {
			host, err := s.api.WithdrawUpdates(s.ctx, args[0])
			if err == nil {
				done(s, host, "Host %s has no pending update.", host.Name)
				s.hint("Its baselines pass it over until they are resumed, or have another image.")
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
	return cmd
}
