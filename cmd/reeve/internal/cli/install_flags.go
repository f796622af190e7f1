package cli

import (
	"github.com/spf13/cobra"

	"example.com/reeve/api/wire"
)

// addInstallFlags adds what says how an instance is installed.
func addInstallFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.String("image", "", "Write the stored image `NAME` to the root disk, in place of running a script.")
	flags.StringArray("ssh-key", nil, "Let `KEY` log in: a stored key's name, a file, or a public key. May be repeated.")
	flags.Var(&pairsFlag{}, "root-disk", "Choose the image's disk by serial, wwn, model, minGiB or rotational.")
	flags.String("ipxe-script", "", "Read the iPXE script from `FILE`, or - for standard input.")
	flags.String("user-data", "", "Read cloud-init's user data from `FILE`, or -.")
	flags.String("network-config", "", "Read cloud-init's network configuration from `FILE`, or -.")
	choice(cmd, "completion", "The `EVIDENCE` that makes it Ready", "phone-home", "quiet", "none")
	completeFlag(cmd, "image", nameLister(imageNames).complete)
	completeFlag(cmd, "ssh-key", func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		// The shell offers files where no name fits.
		stored, _ := nameLister(sshKeyNames).complete(cmd, nil, typed)
		return stored, cobra.ShellCompDirectiveDefault
	})
	completeFlag(cmd, "root-disk", cobra.FixedCompletions([]string{"serial=", "wwn=", "model=", "minGiB=", "rotational="},
		cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveNoSpace))
}

// readInstallFlags reads the flags of addInstallFlags. The tenant is the instance's.
func (s *session) readInstallFlags(tenant func() (string, error)) (change wire.InstanceChange, err error) {
	if err := s.exclude("image", "ipxe-script"); err != nil {
		return change, err
	}
	change.Image, change.Completion = s.optional("image"), s.optional("completion")
	if s.given("image") && *change.Image == "" {
		return change, usagef("--image needs a name; see: reeve image list")
	}
	if change.SSHKeys, err = s.readSSHKeyFlags(tenant); err != nil {
		return change, err
	}
	if change.RootDisk, err = s.readRootDisk(); err != nil {
		return change, err
	}
	if change.IPXEScript, err = s.readScript("ipxe-script"); err != nil {
		return change, err
	}
	if change.UserData, err = s.optionalText("user-data"); err != nil {
		return change, err
	}
	change.NetworkConfig, err = s.optionalText("network-config")
	return change, err
}

// tenantOf gives the tenant of an instance that is to be changed, for readInstallFlags.
func (s *session) tenantOf(name string) func() (string, error) {
	return func() (string, error) {
		instance, err := s.findInstanceToChange(name)
		return instance.Tenant, err
	}
}
