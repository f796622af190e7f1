package provider

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"example.com/reeve/api/wire"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/attribute"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/spelling"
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

func (instances) adjustForSite(
	ctx context.Context, s *site, plan *attribute.Plan, prior, config instance, diags *diag.Diagnostics,
) {
	// An adopted instance has none of these, and may be imported as it is. A replacement is planned again as new.
	if prior.ID == "" && plan.Knows("image", "ipxe_script", "completion") &&
		config.Image == "" && config.IPXEScript == "" && config.Completion != "none" {
		diags.AddError("Invalid instance", `A new instance needs an image, an ipxe_script, or completion = "none".`)
	}
	if prior.Tenant != "" {
		s.guardOwner(plan, prior.Tenant, config.Tenant, defaultTenant, diags)
	}
	if len(plan.Replacing()) == 0 {
		return
	}
	// This is no error, since the same apply may store them, even through another provider block.
	if missing := config.missingEntries(ctx, s, cmp.Or(config.Tenant, prior.Tenant)); len(missing) > 0 {
		diags.AddWarning("The replacement of instance "+prior.Name+" names what is not stored", fmt.Sprintf(
			"There is no %s. Unless this apply stores that, it destroys the instance and then fails.",
			strings.Join(missing, ", and no ")))
	}
}

// missingEntries gives the images and keys that the instance names, and that Reeve says it does not have.
func (m instance) missingEntries(ctx context.Context, s *site, tenant string) (missing []string) {
	if m.Image != "" {
		if _, err := s.Images(tenant).Get(ctx, m.Image); isNotFound(err) {
			missing = append(missing, "image "+m.Image)
		}
	}
	for _, text := range m.SSHKeys {
		if name, notAName := spelling.Name(strings.TrimSpace(text)); notAName == nil {
			if _, err := s.SSHKeys(tenant).Get(ctx, name); isNotFound(err) {
				missing = append(missing, "SSH key "+name)
			}
		}
	}
	return missing
}
