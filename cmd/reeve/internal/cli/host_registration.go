package cli

import (
	"cmp"
	"errors"
	"os"
	"reflect"

	"github.com/spf13/cobra"

	"example.com/reeve/api/wire"
)

func hostAddCommand() *cobra.Command {
	var f registrationFlags
	var available bool
	cmd := command("add NAME", "Register a host; this changes no power", func(s *session, args []string) error {
		if err := cmp.Or(s.require("bmc-address"),
			s.exclude("available", "maintenance", "maintenance-reason")); err != nil {
			return err
		}
		fields, err := f.fields(s, wire.Host{})
		if err != nil {
			return err
		}
		fields.Labels = f.labels.set
		fields.BMC.Username = cmp.Or(fields.BMC.Username, variable("REEVE_BMC_USERNAME"))
		fields.BMC.Password = cmp.Or(fields.BMC.Password, variable("REEVE_BMC_PASSWORD"))
		if available {
			fields.Maintenance = new(false)
		}
		host, err := s.api.AddHost(s.ctx, wire.NewHost{Name: args[0], HostFields: fields})
		if err != nil {
			return err
		}
		if s.waits() {
			if err := s.awaitRegistration(args); err != nil {
				return err
			}
			if host, err = s.api.Host(s.ctx, host.Name); err != nil {
				return err
			}
		}
		done(s, host, "Host %s is registered, and is %s%s.", host.Name, host.State,
			when(host.Maintenance, ", in maintenance"))
		return nil
	})
	cmd.Long = "Register a host. This changes no power. Without --mac, its Redfish BMCs are asked for the MACs.\n\n" +
		firstSeenOn + "\nThe BMC's login may also come from REEVE_BMC_USERNAME and REEVE_BMC_PASSWORD."
	cmd.Example = "  reeve host add r1-n1 --mac 02:00:5e:10:00:01 --bmc-address 192.0.2.10 \\\n" +
		"      --bmc-username admin --bmc-password-file - --label gpu=h100 --wait\n" +
		"  reeve host add r1-n2 --mac 02:00:5e:10:00:02 --bmc-address ipmi://192.0.2.11 \\\n" +
		"      --bmc-username admin --bmc-password-file - --bmc-boot-mode uefi"
	f.add(cmd)
	cmd.Flags().Var(&f.labels.set, "label", "A label. May be repeated.")
	cmd.Flags().BoolVar(&available, "available", false, "Let tenants have the host even if it is On now.")
	addWaitFlags(cmd, "its BMC has answered")
	return cmd
}

const firstSeenOn = "A host that is first seen On may be somebody's running server, " +
	"so it starts in\nmaintenance unless you say --available."

func variable(name string) *string {
	if value := os.Getenv(name); value != "" {
		return &value
	}
	return nil
}

func hostUpdateCommand() *cobra.Command {
	var f registrationFlags
	cmd := command("update NAME", "Change a host's MACs, labels, BMC or DPUs", func(s *session, args []string) error {
		host, err := s.api.Host(s.ctx, args[0])
		if err != nil {
			return err
		}
		fields, err := f.fields(s, host)
		if err != nil {
			return err
		}
		update := wire.HostUpdate{
			HostFields: fields, LabelEdit: f.labels.edit(), KeepOtherDPUs: fields.DPUs != nil, RemoveDPUs: f.removeDPUs,
		}
		if reflect.ValueOf(update).IsZero() {
			return misuse(s.cmd, errors.New("no flag says what to change"))
		}
		if len(f.removeDPUs) > 0 {
			if err := s.confirmForgettingPasswords(host); err != nil {
				return err
			}
		}
		if host, err = s.api.UpdateHost(s.ctx, host.Name, update); err == nil {
			done(s, host, "Host %s is updated.", host.Name)
		}
		return err
	})
	cmd.Long = "Change what is registered of a host. What no flag names stays as it is.\n\n" +
		"--mac and --boot-address replace their lists. The --dpu-* flags change every DPU,\nor those that --dpu NAME picks."
	cmd.Example = "  reeve host update r1-n1 --bmc-username admin --bmc-password-file -\n" +
		"  reeve host update r1-n1 --bmc-address 192.0.2.20 --bmc-tls trust-on-first-use\n" +
		"  reeve host update r1-n1 --dpu dpu1 --dpu-password-file dpu-password.txt"
	f.add(cmd)
	f.labels.add(cmd)
	cmd.Flags().StringSliceVar(&f.removeDPUs, "remove-dpu", nil, "Forget the DPU `NAME`.")
	return completing(hostNames, cmd)
}

func hostRemoveCommand() *cobra.Command {
	var force bool
	cmd := command("remove NAME", "Make Reeve forget a host; this changes no power",
		func(s *session, args []string) error {
			name := args[0]
			host, err := s.api.Host(s.ctx, name)
			if err != nil {
				return err
			}
			if err := s.confirmForgettingPasswords(host); err != nil {
				return err
			}
			if force {
				if err := s.confirm("%s", join(" ", "This removes host "+name+", which is "+host.State+".",
					when(host.InstanceID != "", "An instance of tenant "+host.Tenant+" ends with it."),
					when(host.DataOwner != "", "Reeve forgets that its disks hold data of tenant "+host.DataOwner+"."))); err != nil {
					return err
				}
			}
			if err = s.api.RemoveHost(s.ctx, name, force); err == nil {
				done(s, removal{Name: name, Removed: true}, "Host %s is removed.", name)
			}
			return err
		})
	cmd.Flags().BoolVar(&force, "force", false, "Remove it even if it is busy, or has an instance or a tenant's data.")
	return aliased(completing(hostNames, cmd), "rm", "delete")
}

func hostAdoptCommand() *cobra.Command {
	var name string
	cmd := command("adopt NAME", "Make an instance of a running host, without touching it",
		func(s *session, args []string) error {
			instance, err := s.api.Adopt(s.ctx, args[0], wire.Adoption{Name: cmp.Or(name, args[0]), Tenant: s.tenant()})
			if err == nil {
				done(s, instance, "Host %s is now instance %s of tenant %s, with id %s.", instance.Host, instance.Name,
					instance.Tenant, instance.ID)
			}
			return err
		})
	cmd.Flags().StringVar(&name, "name", "", "The instance's `NAME`. The default is the host's.")
	addTenantFlag(cmd)
	return completing(hostNames, cmd)
}
