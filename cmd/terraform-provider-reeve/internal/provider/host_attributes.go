package provider

import (
	"slices"
	"time"

	"example.com/reeve/actors/spec"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/attribute"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/spelling"
)

type host struct {
	Name string `tfsdk:"name"`
	bmc
	Console  string `tfsdk:"bmc_console"`
	BootMode string `tfsdk:"bmc_boot_mode"`

	MACs              []string          `tfsdk:"macs"`
	Labels            map[string]string `tfsdk:"labels"`
	Pool              string            `tfsdk:"pool"`
	BootAddresses     []string          `tfsdk:"boot_addresses"`
	UnmanagedNetwork  bool              `tfsdk:"unmanaged_network"`
	DesiredPowerState string            `tfsdk:"desired_power_state"`
	Maintenance       *bool             `tfsdk:"maintenance"`
	MaintenanceReason string            `tfsdk:"maintenance_reason"`

	Available           bool `tfsdk:"available"`
	WaitForRegistration bool `tfsdk:"wait_for_registration"`
	ForceDestroy        bool `tfsdk:"force_destroy"`

	ID              string `tfsdk:"id"`
	PasswordRotated bool   `tfsdk:"password_rotated"`
	DPUs            []dpu  `tfsdk:"dpu"`
}

type dpu struct {
	Name string `tfsdk:"name"`
	bmc
}

// bmc is what the BMCs of a host and of a DPU have in common.
type bmc struct {
	Address         string  `tfsdk:"bmc_address"`
	Username        string  `tfsdk:"bmc_username"`
	Password        *string `tfsdk:"bmc_password_wo"`
	PasswordVersion int     `tfsdk:"bmc_password_wo_version"`
	SystemID        string  `tfsdk:"bmc_system_id"`
	TLS             string  `tfsdk:"bmc_tls"`
	LegacyCiphers   bool    `tfsdk:"bmc_legacy_ciphers"`
	PasswordSource  string  `tfsdk:"bmc_password_source"`
	PasswordDigest  string  `tfsdk:"bmc_password_digest"`
}

func (hosts) describe() description {
	return description{
		name: "host", noun: "host", timeout: time.Hour, attributes: hostAttributes,
		doc: "A registered server. Import it by its name.",
	}
}

var bmcAttributes = attribute.Table{
	{Name: "bmc_address", Use: attribute.Required, Canonical: spelling.BMCAddress,
		Doc: "Redfish over HTTPS, unless `http://` or `ipmi://` is written out."},
	{Name: "bmc_username", Doc: "Reeve's account on the BMC."},
	{Name: "bmc_password_wo", Use: attribute.WriteOnly, Sensitive: true,
		Doc: "Its password. It is sent at registration, and when `bmc_password_wo_version` changes."},
	{Name: "bmc_password_wo_version", Type: attribute.Number, Default: attribute.NumberValue(firstPasswordVersion),
		Doc: "Change it to give Reeve the password again. That changes nothing on the BMC."},
	{Name: "bmc_system_id", Doc: "Chooses one of several systems behind a Redfish BMC."},
	{Name: "bmc_tls", Default: attribute.StringValue(string(spec.TLSVerify)), Canonical: spelling.TLSMode,
		Doc: "`verify`, `trust-on-first-use` or `insecure`."},
	{Name: "bmc_legacy_ciphers", Type: attribute.Bool, Doc: "Allows RSA key exchange."},
	{Name: "bmc_password_source", Use: attribute.ReadOnly, Follows: []string{"bmc_password_wo_version"},
		Doc: "Where the password that Reeve has is from: `configuration`, `import`, or `outside` once it has changed there."},
	{Name: "bmc_password_digest", Use: attribute.ReadOnly, Follows: []string{"bmc_password_wo_version"},
		Doc: "Changes with the password. It is keyed, so no guess can be tested against it."},
}

var hostAttributes = slices.Concat(attribute.Table{
	{Name: "name", Use: attribute.Required, Replaces: true, Canonical: spelling.HostName, Doc: "Unique in the site."},
}, bmcAttributes, attribute.Table{
	{Name: "bmc_console", Canonical: spelling.ConsoleAddress,
		Doc: "`ipmi://HOST[:PORT]`, for a Redfish host's serial port."},
	{Name: "bmc_boot_mode", Canonical: spelling.OneOf("uefi", "bios"), Doc: "`uefi` or `bios`, for an IPMI host."},
	{Name: "macs", Type: attribute.Strings, Use: attribute.Kept, Canonical: spelling.MAC,
		Doc: "The interfaces that it boots from. Left out, they are learned from its BMCs."},
	{Name: "labels", Type: attribute.StringMap, Doc: "All its labels."},
	{Name: "pool", Default: attribute.StringValue(spec.DefaultPool), Canonical: spelling.Name, Doc: "Its pool."},
	{Name: "boot_addresses", Type: attribute.Strings, Canonical: spelling.BootAddress,
		Doc: "The only addresses or ranges whose boot requests count as this host's."},
	{Name: "unmanaged_network", Type: attribute.Bool, Doc: "It leaves for a network where Reeve never sees it again."},
	{Name: "desired_power_state", Use: attribute.Kept, Canonical: spelling.OneOf("on", "off", "power-manager-disabled"),
		Doc: "`on`, `off` or `power-manager-disabled`. Leave it out for a host that is rented, whose tenant chooses."},
	{Name: "maintenance", Type: attribute.Bool, Use: attribute.Kept, Follows: []string{"maintenance_reason"},
		Doc: "Keeps it from being rented. With false, every apply ends an operator's maintenance."},
	{Name: "maintenance_reason", Use: attribute.Kept, Follows: []string{"maintenance"}, Canonical: spelling.Trimmed,
		Doc: "One line. It turns maintenance on."},
	{Name: "available", Type: attribute.Bool, Use: attribute.AtCreation,
		Doc: "Takes it as free to use even if it is first seen On, which otherwise starts it in maintenance."},
	{Name: "wait_for_registration", Type: attribute.Bool, Use: attribute.AtCreation, Default: attribute.BoolValue(true),
		Doc: "The create waits until its BMC has shown its power and hardware. Use false for a rack that is not cabled yet."},
	{Name: "force_destroy", Type: attribute.Bool,
		Doc: "A destroy removes it in spite of an instance, a tenant's data, a lock or a rotated password. Apply it first."},
	{Name: "id", Use: attribute.ReadOnly, Doc: "Its name."},
	{Name: "password_rotated", Type: attribute.Bool, Use: attribute.ReadOnly,
		Doc: "Reeve has changed the password on one of its BMCs, or is doing so."},
	{Name: "dpu", Type: attribute.Blocks, Doc: "One block for each DPU.", Nested: slices.Concat(attribute.Table{
		{Name: "name", Use: attribute.Required, Canonical: spelling.Name, Doc: "Such as `dpu0`."},
	}, bmcAttributes)},
})
