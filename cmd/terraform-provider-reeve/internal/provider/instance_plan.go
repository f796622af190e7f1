package provider

import (
	"errors"
	"fmt"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/wire"
	"example.com/reeve/boot/cloudinit"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/attribute"
)

// importedSelector stands for any selector, since Reeve does not keep the one that an instance was ordered with.
var importedSelector = map[string]string{"(imported)": ""}

// selector leaves out an [importedSelector] that -generate-config-out has copied into the configuration.
func (m instance) selector() map[string]string {
	if maps.Equal(m.Selector, importedSelector) {
		return nil
	}
	return m.Selector
}

func (instances) adjust(plan *attribute.Plan, prior, config instance, diags *diag.Diagnostics) {
	if maps.Equal(prior.Selector, importedSelector) {
		plan.Keep("selector")
	}
	if prior.hasKeys(config.SSHKeys) {
		plan.Keep("ssh_keys")
	}
	if prior.UserData == unreadable && config.UserData != "" {
		plan.Keep("user_data")
	}
	if prior.NetworkConfig == unreadable && config.NetworkConfig != "" {
		plan.Keep("network_config")
	}
	status := wire.Status(prior.Status)
	switch {
	case status == wire.StatusTerminating:
		plan.ReplaceFor("status")
	case prior.AwaitingReady:
		plan.LeaveUnknown("awaiting_ready", "status", "evidence", "last_seen_address", "ssh_host_keys")
	case status == wire.StatusFailed || status == wire.StatusRescue:
		diags.AddWarning(fmt.Sprintf("The status of instance %s is %s", prior.Name, status),
			"Its disks may hold data, so that alone replaces nothing. See: reeve instance explain "+prior.ID)
	}
}

// validate refuses in the plan what Reeve would refuse only after a replacement has destroyed the old instance.
func (instances) validate(config instance) error {
	if _, reserved := config.Labels[markerLabel]; reserved {
		return errors.New("labels: " + markerLabel + " is the provider's own")
	}
	if len(config.Labels) >= spec.MaxLabels {
		return fmt.Errorf("labels: has %d entries, and the limit is %d", len(config.Labels), spec.MaxLabels-1)
	}
	switch {
	case config.Image != "" && (config.IPXEScript != "" || config.AlwaysBootWithCustomIPXE):
		return errors.New("image takes the place of ipxe_script and always_boot_with_custom_ipxe; give only one of them")
	case config.IPXEScript != "" && (config.rootDisk != rootDisk{} || config.ImageChecksum != ""):
		return errors.New("image_checksum and the root_disk attributes go only with an image")
	case config.Host != "" && len(config.selector()) > 0:
		return errors.New("host names one host, so it does not go with a selector")
	}
	if refusal := spec.Labels(config.Labels).Check("labels"); refusal != nil {
		return refusal
	}
	if refusal := spec.Labels(config.selector()).Check("selector"); refusal != nil {
		return refusal
	}
	phonesHome := config.Completion == "phone-home" || config.Completion == "" && config.Image != ""
	return cloudinit.Check(config.UserData, config.NetworkConfig, phonesHome)
}
