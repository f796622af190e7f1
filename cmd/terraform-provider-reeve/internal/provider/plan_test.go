package provider

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"example.com/reeve/api/wire"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/attribute"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/spelling"
)

const (
	adasKey  = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g ada@laptop"
	userData = "#cloud-config\ntimezone: UTC\n"
)

// planCase changes a matching configuration, and gives the outcome as [outcome] words it.
type planCase struct{ change, want string }

// outcome validates and plans as Terraform would. It gives the first diagnostic's summary if there is one, and else
// the attributes that change, with a ! after each that forces a replacement.
func outcome[Model any](t *testing.T, k kind[Model], prior Model, configs ...string) string {
	t.Helper()
	ctx, name, table := t.Context(), "reeve_"+k.describe().name, k.describe().attributes
	server := providerserver.NewProtocol6(New("test"))()
	schemas, err := server.GetProviderSchema(ctx, &tfprotov6.GetProviderSchemaRequest{})
	must(t, err)
	objectType := schemas.ResourceSchemas[name].ValueType().(tftypes.Object)
	var diags diag.Diagnostics
	was := table.Refreshed(attribute.Blank(objectType), attribute.Encode(ctx, table, prior, &diags))
	state, err := tfprotov6.NewDynamicValue(objectType, was)
	must(t, err)

	merged := map[string]json.RawMessage{}
	for _, config := range configs {
		must(t, json.Unmarshal([]byte("{"+config+"}"), &merged))
	}
	text, err := json.Marshal(merged)
	must(t, err)
	config := &tfprotov6.DynamicValue{JSON: text}
	validated, err := server.ValidateResourceConfig(ctx, &tfprotov6.ValidateResourceConfigRequest{
		TypeName: name, Config: config,
		ClientCapabilities: &tfprotov6.ValidateResourceConfigClientCapabilities{WriteOnlyAttributesAllowed: true},
	})
	must(t, err)
	plan, err := server.PlanResourceChange(ctx, &tfprotov6.PlanResourceChangeRequest{
		TypeName: name, Config: config, PriorState: &state, ProposedNewState: config,
	})
	must(t, err)
	if all := append(validated.Diagnostics, plan.Diagnostics...); len(all) > 0 {
		return all[0].Summary
	}
	planned, err := plan.PlannedState.Unmarshal(objectType)
	must(t, err)
	var before, after map[string]tftypes.Value
	must(t, cmp.Or(was.As(&before), planned.As(&after)))
	var changes []string
	for _, name := range slices.Sorted(maps.Keys(after)) {
		switch {
		case before[name].Equal(after[name]):
		case slices.ContainsFunc(plan.RequiresReplace, tftypes.NewAttributePath().WithAttributeName(name).Equal):
			changes = append(changes, name+"!")
		default:
			changes = append(changes, name)
		}
	}
	return strings.Join(changes, " ")
}

func checkPlans[Model any](t *testing.T, k kind[Model], prior Model, matching string, cases []planCase) {
	t.Helper()
	for _, c := range append(cases, planCase{}) {
		if got := outcome(t, k, prior, matching, c.change); got != c.want {
			t.Errorf("with %s the outcome is %q, want %q", cmp.Or(c.change, "no change"), got, c.want)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func importedInstance(status wire.Status, userDataDigest string) instance {
	fingerprint, _ := spelling.KeyOrName(adasKey)
	return instance{Selector: importedSelector, SSHKeys: []string{adasKey},
		SSHKeyNames: map[string]string{"ada": fingerprint}}.with(&wire.Instance{
		ID: "1", Name: "web-1", Tenant: "blue", Host: "n1", Pool: "default", Requires: []string{"gpus>=8"},
		Image: "debian", ImageChecksum: "sha256:" + strings.Repeat("a", 64), SSHKeys: []string{adasKey},
		HasUserData: true, UserDataDigest: userDataDigest, Completion: "phone-home", Status: status,
		DesiredPowerState: "off",
	})
}

const instanceConfig = `"name": "web-1", "image": "debian", "ssh_keys": ["ada"],
	"user_data": "#cloud-config\ntimezone: UTC\n"`

func TestPlansOfAnImportedInstance(t *testing.T) {
	checkPlans(t, instances{}, importedInstance(wire.StatusReady, wire.Digest(userData)), instanceConfig, []planCase{
		{`"labels": {}, "host": "", "requires": [], "network_config": "", "root_disk_min_gib": 0`, ""},
		{`"selector": {"rack": "r1"}, "pool": "default", "requires": ["GPUs >= 8"], "provisioning_deadline": "2h"`, ""},
		{`"selector": {"(imported)": ""}, "host": "n1"`, ""},
		{`"ssh_keys": [" ada", "` + adasKey + `"]`, ""},
		{`"labels": {"a": "b"}, "desired_power_state": "on", "completion": "quiet"`, "completion desired_power_state labels"},

		{`"name": "web-2", "tenant": "green", "host": "n2", "pool": "h100"`, "host! name! pool! tenant!"},
		{`"requires": ["gpus>=4"], "ssh_keys": ["bob"]`, "requires! ssh_keys!"},
		{`"ssh_keys": null, "user_data": null`, "ssh_keys! user_data!"},
		{`"image_checksum": "` + strings.Repeat("b", 64) + `"`, "image_checksum!"},
		{`"network_config": "version: 2\n", "root_disk_rotational": false`, "network_config! root_disk_rotational!"},
		{`"image": null, "ipxe_script": "#!ipxe", "always_boot_with_custom_ipxe": true`,
			"always_boot_with_custom_ipxe! image! ipxe_script!"},

		{`"name": "web 1"`, "Invalid name"},
		{`"ssh_keys": ["ssh-ed25519 AAAA"]`, "Invalid ssh_keys"},
		{`"user_data": "#cloud-config\n- [broken"`, "Invalid instance"},
		{`"ipxe_script": "#!ipxe"`, "Invalid instance"},
		{`"root_disk_min_gib": -1`, "Invalid instance"},
		{`"root_disk_serial": " "`, "Invalid instance"},
		{`"image": null, "completion": "none", "root_disk_rotational": true`, "Invalid instance"},
		{`"image": null, "always_boot_with_custom_ipxe": true`, "Invalid instance"},
		{`"image": null, "ipxe_script": "#!ipxe", "always_boot_with_custom_ipxe": true, "completion": "quiet"`,
			"Invalid instance"},
		{`"ssh_keys": [` + strings.Repeat(`"ada", `, 64) + `"bob"]`, "Invalid instance"},
		{`"requires": [` + strings.Repeat(`"gpus>=8", `, 32) + `"gpus>=4"]`, "Invalid instance"},
		{`"labels": {"terraform/creating": "x"}`, "Invalid instance"},
	})
}

func TestPlansByAnInstancesStatus(t *testing.T) {
	for status, want := range map[wire.Status]string{
		wire.StatusProvisioning: "", wire.StatusRebooting: "", wire.StatusUpdating: "", wire.StatusTerminating: "status!",
		wire.StatusFailed: "The status of instance web-1 is Failed",
		wire.StatusRescue: "The status of instance web-1 is Rescue",
	} {
		if got := outcome(t, instances{}, importedInstance(status, wire.Digest(userData)), instanceConfig); got != want {
			t.Errorf("for %s the outcome is %q, want %q", status, got, want)
		}
	}
}

func TestImportWithAReadOnlyTokenReplacesNothing(t *testing.T) {
	checkPlans(t, instances{}, importedInstance(wire.StatusReady, ""), instanceConfig,
		[]planCase{{`"user_data": null`, "user_data!"}})
}

func TestPlansOfAHostInMaintenance(t *testing.T) {
	prior := host{Name: "n1", WaitForRegistration: true}.with(&wire.Host{
		Name: "n1", Pool: "default", MACs: []string{"02:00:00:00:00:01", "02:00:00:00:00:02"},
		Maintenance: true, MaintenanceReason: "a fan", DesiredPowerState: "off",
		BMC:  wire.BMC{Address: "https://bmc.example", TLS: "verify", PasswordDigest: "1"},
		DPUs: []wire.DPU{{Name: "dpu0", BMC: wire.BMC{Address: "https://dpu.example", TLS: "verify"}}},
	})
	checkPlans(t, hosts{}, prior, `"name": "n1", "bmc_address": "BMC.example", "bmc_password_wo": "hush",
		"dpu": [{"name": "dpu0", "bmc_address": "dpu.example:443", "bmc_password_wo": "hush"}]`, []planCase{
		{`"macs": ["0200.0000.0002", "02-00-00-00-00-01"], "available": true, "wait_for_registration": false`, ""},
		{`"bmc_password_wo": "another", "bmc_password_wo_version": 1, "maintenance_reason": " a fan\n"`, ""},
		{`"bmc_password_wo_version": 2`, "bmc_password_digest bmc_password_source bmc_password_wo_version"},
		{`"dpu": []`, "dpu"},
		{`"maintenance": false`, "This plan lifts a stop"},
		{`"name": "n2"`, "The replacement would lift a stop"},
		{`"name": "n2", "maintenance": true`, "name!"},
		{`"dpu": [{"name": "dpu0", "bmc_address": "me:hush@dpu.example"}]`, "Invalid bmc_address"},
	})
}
