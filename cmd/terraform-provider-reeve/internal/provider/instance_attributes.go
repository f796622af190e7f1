package provider

import (
	"time"

	"example.com/reeve/cmd/terraform-provider-reeve/internal/attribute"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/spelling"
)

type instance struct {
	Name              string            `tfsdk:"name"`
	Tenant            string            `tfsdk:"tenant"`
	Labels            map[string]string `tfsdk:"labels"`
	DesiredPowerState string            `tfsdk:"desired_power_state"`

	Host     string            `tfsdk:"host"`
	Selector map[string]string `tfsdk:"selector"`
	Pool     string            `tfsdk:"pool"`
	Requires []string          `tfsdk:"requires"`

	Image                    string   `tfsdk:"image"`
	ImageChecksum            string   `tfsdk:"image_checksum"`
	IPXEScript               string   `tfsdk:"ipxe_script"`
	AlwaysBootWithCustomIPXE bool     `tfsdk:"always_boot_with_custom_ipxe"`
	SSHKeys                  []string `tfsdk:"ssh_keys"`
	UserData                 string   `tfsdk:"user_data"`
	NetworkConfig            string   `tfsdk:"network_config"`
	rootDisk
	Completion           string `tfsdk:"completion"`
	ProvisioningDeadline string `tfsdk:"provisioning_deadline"`

	ID              string            `tfsdk:"id"`
	Status          string            `tfsdk:"status"`
	Evidence        string            `tfsdk:"evidence"`
	AwaitingReady   bool              `tfsdk:"awaiting_ready"`
	LastSeenAddress string            `tfsdk:"last_seen_address"`
	MACs            []string          `tfsdk:"macs"`
	SSHHostKeys     []string          `tfsdk:"ssh_host_keys"`
	AuthorizedKeys  []string          `tfsdk:"authorized_keys"`
	SSHKeyNames     map[string]string `tfsdk:"ssh_key_names"`
}

// rootDisk converts to and from wire.RootDisk.
type rootDisk struct {
	Serial     string `tfsdk:"root_disk_serial"`
	WWN        string `tfsdk:"root_disk_wwn"`
	Model      string `tfsdk:"root_disk_model"`
	MinGiB     int    `tfsdk:"root_disk_min_gib"`
	Rotational *bool  `tfsdk:"root_disk_rotational"`
}

func (instances) describe() description {
	return description{
		name: "instance", noun: "instance", timeout: 2 * time.Hour, attributes: instanceAttributes,
		doc: "A rented host, and what is installed on it. Import it by its id, its name, or `TENANT/NAME`.",
	}
}

var instanceAttributes = attribute.Table{
	{Name: "name", Use: attribute.Required, Replaces: true, Canonical: spelling.Name, Doc: "Unique within the tenant."},
	{Name: "tenant", Use: attribute.Kept, Replaces: true, Canonical: spelling.Name,
		Doc: "For operators, who otherwise mean the tenant named `default`."},
	{Name: "labels", Type: attribute.StringMap, Doc: "All its labels, at most 127."},
	{Name: "desired_power_state", Use: attribute.Kept, Canonical: spelling.OneOf("on", "off"),
		Doc: "`on` or `off`. The apply does not wait for the power to follow."},

	{Name: "host", Use: attribute.Kept, Replaces: true, Canonical: spelling.HostName,
		Doc: "The one host that will do."},
	{Name: "selector", Type: attribute.StringMap, Use: attribute.Kept, Replaces: true,
		Doc: "Labels that the host must have when it is rented."},
	{Name: "pool", Use: attribute.Kept, Replaces: true, Canonical: spelling.Name,
		Doc: "The pool that the host must be in when it is rented."},
	{Name: "requires", Type: attribute.Strings, Use: attribute.Kept, Replaces: true, Canonical: spelling.Requirement,
		Doc: "What its hardware must meet, such as `gpus>=8`."},

	{Name: "image", Replaces: true, Canonical: spelling.Name, Doc: "The name of a stored image."},
	{Name: "image_checksum", Use: attribute.Kept, Replaces: true, Canonical: spelling.Checksum,
		Doc: "Set it to the image's `checksum` to have a new image of the same name replace the instance."},
	{Name: "ipxe_script", Replaces: true, Canonical: spelling.Script, Doc: "A script, in place of `image`."},
	{Name: "always_boot_with_custom_ipxe", Type: attribute.Bool, Replaces: true,
		Doc: "Serves the script on every boot."},
	{Name: "ssh_keys", Type: attribute.Strings, Replaces: true, Canonical: spelling.KeyOrName,
		Doc: "Public keys, or names of stored keys. A later change to a stored key does not reach the instance."},
	{Name: "user_data", Replaces: true, Sensitive: true, Canonical: spelling.Secret, Doc: "For cloud-init."},
	{Name: "network_config", Replaces: true, Sensitive: true, Canonical: spelling.Secret, Doc: "For cloud-init."},
	{Name: "root_disk_serial", Replaces: true, Doc: "The serial of the disk that takes the image."},
	{Name: "root_disk_wwn", Replaces: true, Doc: "Its WWN."},
	{Name: "root_disk_model", Replaces: true, Doc: "A part of its model."},
	{Name: "root_disk_min_gib", Type: attribute.Number, Replaces: true, Doc: "Its least size."},
	{Name: "root_disk_rotational", Type: attribute.Bool, Default: attribute.NullBool, Replaces: true,
		Doc: "True for a spinning disk, and false for flash."},
	{Name: "completion", Use: attribute.Kept, Canonical: spelling.OneOf("phone-home", "quiet", "none"),
		Doc: "The evidence that makes it Ready: `phone-home`, `quiet` or `none`. A change counts from the next install."},
	{Name: "provisioning_deadline", Use: attribute.AtCreation, Canonical: spelling.Deadline,
		Doc: "A duration such as `90m`, in place of the site's deadline."},

	{Name: "id", Use: attribute.ReadOnly, Doc: "The instance's id."},
	{Name: "status", Use: attribute.ReadOnly, Doc: "Such as `Ready` or `Failed`."},
	{Name: "evidence", Use: attribute.ReadOnly, Doc: "What made it Ready."},
	{Name: "awaiting_ready", Type: attribute.Bool, Use: attribute.ReadOnly,
		Doc: "The apply that created it ended before it was Ready, so the next one waits."},
	{Name: "last_seen_address", Use: attribute.ReadOnly, Doc: "Where the machine last called Reeve from."},
	{Name: "macs", Type: attribute.OrderedStrings, Use: attribute.ReadOnly, Doc: "Its host's MACs."},
	{Name: "ssh_host_keys", Type: attribute.OrderedStrings, Use: attribute.ReadOnly,
		Doc: "What its OS posted when it phoned home."},
	{Name: "authorized_keys", Type: attribute.OrderedStrings, Use: attribute.ReadOnly,
		Doc: "The public keys that it was given."},
	{Name: "ssh_key_names", Type: attribute.StringMap, Use: attribute.ReadOnly,
		Doc: "The fingerprints of those, by the names that they were stored under when it was created or imported."},
}
