package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/reeve/api/wire"
)

var (
	tlsModes    = []string{"verify", "trust-on-first-use", "insecure"}
	powerStates = []string{"on", "off", "power-manager-disabled"}
)

// registrationFlags are what `host add` and `host update` share.
type registrationFlags struct {
	macs, bootAddresses, dpus, removeDPUs []string
	labels                                labelFlags
}

func (f *registrationFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringSliceVar(&f.macs, "mac", nil,
		"The `MAC` of each interface that the host boots from, in place of those that its BMCs show.")
	flags.String("bmc-address", "", "The BMC's `ADDRESS`; HTTPS unless http:// or ipmi:// is written out.")
	flags.String("bmc-username", "", "The BMC's user `NAME`.")
	flags.String("bmc-password-file", "", "Read the BMC's password from `FILE`, or - for standard input.")
	flags.String("bmc-system-id", "", "The host's `ID` among several systems behind the BMC.")
	choice(cmd, "bmc-tls", "The `MODE` of trusting the BMC", tlsModes...)
	flags.Bool("bmc-legacy-ciphers", false, "Allow RSA key exchange, for a BMC that has nothing else.")
	flags.String("bmc-console", "", "The ipmi:// `ADDRESS` of a Redfish host's serial port; \"\" for none.")
	choice(cmd, "bmc-boot-mode", "The `MODE` in which an IPMI host boots", "uefi", "bios")
	flags.StringArrayVar(&f.dpus, "dpu", nil, "A DPU and its BMC, as `[NAME=]ADDRESS`. May be repeated.")
	flags.String("dpu-username", "", "The user `NAME` of the DPUs' BMCs.")
	flags.String("dpu-password-file", "", "Read the DPUs' password from `FILE`, or - for standard input.")
	choice(cmd, "dpu-tls", "The `MODE` of trusting the DPUs' BMCs", tlsModes...)
	flags.StringSliceVar(&f.bootAddresses, "boot-address", nil,
		"Take boot requests only from each `ADDRESS` or range; \"\" for any.")
	choice(cmd, "desired-power-state", "The power `STATE` to keep", powerStates...)
	flags.String("pool", "", "The `POOL` whose tenants may rent the host.")
	flags.Bool("maintenance", false, "Keep the host from allocation and the power manager.")
	flags.String("maintenance-reason", "", "Turn maintenance on, and show `TEXT` to other operators.")
	flags.Bool("unmanaged-network", false, "The host leaves for a network where Reeve never sees it.")
}

func (f *registrationFlags) fields(s *session, current wire.Host) (wire.HostFields, error) {
	fields := wire.HostFields{
		MACs: f.macs, BootAddresses: f.bootAddresses, DesiredPowerState: s.optional("desired-power-state"),
		Maintenance: s.optionalBool("maintenance"), UnmanagedNetwork: s.optionalBool("unmanaged-network"),
		Pool: s.optional("pool"), MaintenanceReason: s.optional("maintenance-reason"),
		BMC: wire.BMCFields{
			Address: s.optional("bmc-address"), Username: s.optional("bmc-username"), SystemID: s.optional("bmc-system-id"),
			TLS: s.optional("bmc-tls"), LegacyCiphers: s.optionalBool("bmc-legacy-ciphers"),
			Console: s.optional("bmc-console"), BootMode: s.optional("bmc-boot-mode"),
		},
	}
	var err error
	if fields.BMC.Password, err = s.optionalPassword("bmc-password-file", "BMC password"); err != nil {
		return fields, err
	}
	fields.DPUs, err = f.dpuFields(s, current)
	return fields, err
}

// dpuFields gives the DPUs that change. The --dpu-* flags are for those that --dpu names, or else for all.
func (f *registrationFlags) dpuFields(s *session, current wire.Host) ([]wire.DPUFields, error) {
	password, err := s.optionalPassword("dpu-password-file", "DPU password")
	if err != nil {
		return nil, err
	}
	login := wire.BMCFields{Username: s.optional("dpu-username"), Password: password, TLS: s.optional("dpu-tls")}
	var names []string
	for _, dpu := range current.DPUs {
		names = append(names, dpu.Name)
	}
	for _, name := range f.removeDPUs {
		if !slices.Contains(names, name) {
			return nil, usagef("--remove-dpu: the host has no DPU %q", name)
		}
		names = slices.DeleteFunc(names, func(other string) bool { return other == name })
	}
	picked := f.dpus
	if len(picked) == 0 && login != (wire.BMCFields{}) {
		if picked = names; len(picked) == 0 {
			return nil, usagef("the host has no DPU; add one with --dpu ADDRESS")
		}
	}
	var dpus []wire.DPUFields
	for _, given := range picked {
		dpu := wire.DPUFields{Name: given, BMC: login}
		if name, address, named := strings.Cut(given, "="); named {
			dpu.Name, dpu.BMC.Address = name, &address
		} else if !slices.Contains(names, given) {
			// Reeve picks the name, so that two commands at once cannot pick the same.
			dpu.Name, dpu.BMC.Address = "", &given
		}
		if dpu.Name == "" || !slices.Contains(names, dpu.Name) {
			names = append(names, dpu.Name)
			// As in an inventory, a new DPU is trusted the way its host is.
			if mode := cmp.Or(s.flag("dpu-tls"), s.flag("bmc-tls"), current.BMC.TLS); mode != "" {
				dpu.BMC.TLS = &mode
			}
		}
		dpus = append(dpus, dpu)
	}
	return dpus, nil
}

// registrationFields shows what the flags above set.
func registrationFields(h wire.Host) []shownField {
	learns := h.LearnsMACs && (!strings.HasPrefix(h.BMC.Address, "ipmi:") || len(h.DPUs) > 0)
	shown := []shownField{
		field("Pool", h.Pool),
		field("Labels", pairs(h.Labels)...),
		field("MACs", append(slices.Clone(h.MACs), when(learns, "(as the BMCs show them)"))...),
		field("Boot addresses", h.BootAddresses...),
		field("Network", when(h.UnmanagedNetwork, "unmanaged")),
		field("System", systemInWords(h.System)),
		field("BMC", bmcInWords(h.BMC)...),
	}
	for _, dpu := range h.DPUs {
		shown = append(shown, field("DPU "+dpu.Name, append(bmcInWords(dpu.BMC), systemInWords(dpu.System))...))
	}
	return shown
}

func systemInWords(s wire.System) string {
	return join(", ", join(" ", s.Vendor, s.Model), when(s.Serial != "", "serial "+s.Serial), when(s.ID != "", "id "+s.ID))
}

func bmcInWords(b wire.BMC) []string {
	return []string{
		join(", ", b.Address, when(b.Username != "", "user "+b.Username), when(b.SystemID != "", "system "+b.SystemID),
			when(strings.HasPrefix(b.Address, "https:"), "TLS "+b.TLS), when(b.LegacyCiphers, "legacy ciphers"),
			when(b.BootMode != "", "boot mode "+b.BootMode), when(b.Console != "", "console "+b.Console)),
		when(b.Certificate != "", "pinned "+b.Certificate),
	}
}
