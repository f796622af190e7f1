package cli

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"example.com/reeve/api/wire"
)

func instanceCreateCommand() *cobra.Command {
	var fields wire.InstanceFields
	var batch int
	cmd := command("create [NAME]", "Rent a host, and install it from an image or with an iPXE script",
		func(s *session, args []string) error {
			if err := s.exclude("host", "selector", "count"); err != nil {
				return err
			}
			name, err := s.newInstanceName(args)
			if err != nil {
				return err
			}
			install, err := s.readInstallFlags(s.homeTenant)
			if err != nil {
				return err
			}
			fields.Tenant, fields.Completion = s.tenant(), valueOf(install.Completion)
			fields.IPXEScript, fields.UserData, fields.NetworkConfig = valueOf(install.IPXEScript), valueOf(install.UserData),
				valueOf(install.NetworkConfig)
			fields.Image, fields.SSHKeys = valueOf(install.Image), install.SSHKeys
			if install.RootDisk != nil {
				fields.RootDisk = *install.RootDisk
			}
			s.useIdempotencyKey()
			if s.given("count") {
				return s.createBatch(wire.NewBatch{NamePrefix: name, Count: batch, InstanceFields: fields})
			}
			instance, err := s.api.CreateInstance(s.ctx, wire.NewInstance{Name: name, InstanceFields: fields})
			if err != nil {
				return err
			}
			return s.afterRequest(instance, narrator{},
				fmt.Sprintf("is created on host %s, with id %s", instance.Host, instance.ID))
		})
	cmd.Long = "Rent a host, and install it from an image or with an iPXE script.\n\n" +
		"With an image, the instance is Ready when the new OS has booted and phoned home.\n" +
		"With a script and --completion phone-home, it is Ready when its OS calls ${phone-home-url}.\n" +
		"A script's default, quiet, takes a long enough silence after a serve as success, which a\n" +
		"hung installer passes too."
	cmd.Example = "  reeve instance create web-1 --image debian-12 --ssh-key ~/.ssh/id_ed25519.pub --wait\n" +
		"  reeve instance create db-1 --image debian-12 --ssh-key laptop --root-disk minGiB=400,rotational=false\n" +
		"  reeve instance create web-1 --ipxe-script install.ipxe --completion phone-home --wait\n" +
		"  reeve instance create train --count 8 --require 'gpus>=8' --require 'gpuModel~H100' --image debian-12"
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.String("name", "", "The same as the argument `NAME`. Without either, one is made up.")
	addInstallFlags(cmd)
	flags.StringVar(&fields.Host, "host", "", "Take the host `NAME` and no other.")
	flags.VarP((*pairsFlag)(&fields.Selector), "selector", "l", "Take a host with these labels.")
	flags.StringVar(&fields.Pool, "pool", "", "Take a host of the pool `NAME`, and not of any of the tenant's.")
	flags.StringArrayVar(&fields.Requires, "require", nil,
		"Take a host that meets `REQUIREMENT`, such as 'gpus>=8'. May be repeated.")
	flags.IntVar(&batch, "count", 0, "Create `N` instances, NAME-1 to NAME-N, all or none.")
	flags.Var((*pairsFlag)(&fields.Labels), "label", "A label of the instance. May be repeated.")
	flags.BoolVar(&fields.AlwaysBootWithCustomIPXE, "always-boot-with-custom-ipxe", false,
		"Serve the script on every boot.")
	flags.StringVar(&fields.ProvisioningDeadline, "provisioning-deadline", "",
		"Fail without evidence after `DURATION`, in place of the site's.")
	addIdempotencyFlag(cmd)
	addWaitFlags(cmd, "it is Ready or Failed")
	completeFlag(cmd, "host", nameLister(hostNames).complete)
	return cmd
}

func (s *session) newInstanceName(args []string) (string, error) {
	switch {
	case len(args) > 0 && s.given("name"):
		return "", misuse(s.cmd, errors.New("give the name as an argument or with --name, not both"))
	case len(args) > 0:
		return args[0], nil
	case s.given("name"):
		return s.flag("name"), nil
	}
	// A repeat with the same key must send the same name.
	sum := sha256.Sum256([]byte(cmp.Or(s.flag("idempotency-key"), rand.Text())))
	return fmt.Sprintf("instance-%x", sum[:4]), nil
}

func (s *session) createBatch(batch wire.NewBatch) error {
	created, err := s.api.CreateBatch(s.ctx, batch)
	if err != nil {
		return err
	}
	if s.waits() {
		s.log.say("Created %s.", count(len(created.Items), "instance"))
		return s.awaitInstances(created.Items)
	}
	listing(s, created, instanceColumns, "")
	return nil
}
