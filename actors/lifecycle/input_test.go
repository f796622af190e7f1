package lifecycle_test

import (
	"strings"
	"testing"

	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func TestParseScript(t *testing.T) {
	for text, want := range map[string]Script{
		"#!ipxe":                           "#!ipxe",
		"\ufeff\r\n\n  #!ipxe\r\nboot\r\n": "#!ipxe\r\nboot\r\n",
		"":                                 "",
		"boot\n#!ipxe":                     "",
		"#!ipxeboot":                       "",
		"#!ipxe\rboot\r":                   "",
		"#!ipxe\n\xff":                     "",
		"#!ipxe\n\x00":                     "",
	} {
		if script, err := ParseScript("field", text); script != want || (err == nil) != (want != "") {
			t.Errorf("%q gives %q, %v", text, script, err)
		}
	}
}

func checkRefusal(t *testing.T, err *spec.RequestError, code spec.Code, field string) {
	t.Helper()
	if err == nil || err.Code != code || err.Field != field {
		t.Errorf("got %+v, want %s of %s", err, code, field)
	}
}

func TestBadInstanceSpecs(t *testing.T) {
	for _, row := range []struct {
		wanted InstanceSpec
		code   spec.Code
		field  string
	}{
		{InstanceSpec{Script: "boot"}, spec.CodeInvalid, "ipxeScript"},
		{InstanceSpec{Script: tenantScript + Script(strings.Repeat("x", MaxScriptBytes))}, spec.CodeTooLarge, "ipxeScript"},
		{InstanceSpec{UserData: spec.Secret(strings.Repeat("x", MaxUserDataBytes+1))}, spec.CodeTooLarge, "userData"},
		{InstanceSpec{NetworkConfig: spec.Secret(strings.Repeat("x", MaxNetworkConfigBytes+1))}, spec.CodeTooLarge,
			"networkConfig"},
		{InstanceSpec{Completion: "soon"}, spec.CodeInvalid, "completion"},
		{InstanceSpec{Script: tenantScript, AlwaysPXE: true, Completion: CompletionQuiet}, spec.CodeInvalid, "completion"},
		{InstanceSpec{AlwaysPXE: true}, spec.CodeInvalid, "ipxeScript"},
		{InstanceSpec{Deadline: -1}, spec.CodeInvalid, "provisioningDeadline"},
		{InstanceSpec{Deadline: MaxProvisioningDeadline + 1}, spec.CodeInvalid, "provisioningDeadline"},
		{InstanceSpec{Labels: spec.Labels{"a b": "c"}}, spec.CodeInvalid, "labels"},
		{InstanceSpec{Labels: spec.Labels{"a": "b\nc"}}, spec.CodeInvalid, "labels.a"},
	} {
		_, err := row.wanted.Check()
		checkRefusal(t, err, row.code, row.field)
	}
}

func TestBadUpdates(t *testing.T) {
	versions := map[string]string{component: "2"}
	checkRefusal(t, (&Update{Kind: "bios", ImageURI: imageBase, Versions: versions}).Check(), spec.CodeInvalid, "kind")
	for _, uri := range []string{
		"", "nic.bin", "file:///nic.bin", "gopher://a/b", "http://user:pass@a/b", "http://a/b c", "http://a/\n",
	} {
		checkRefusal(t, (&Update{Kind: UpdateHost, ImageURI: uri, Versions: versions}).Check(), spec.CodeInvalid, "imageUri")
	}
	for _, versions := range []map[string]string{nil, {"": "2"}, {component: ""}, {component: "2\n"}} {
		checkRefusal(t, (&Update{Kind: UpdateHost, ImageURI: imageBase, Versions: versions}).Check(), spec.CodeInvalid,
			"versions")
	}
}

func TestRegistrationNamesEveryBadField(t *testing.T) {
	address := spec.EndpointFields{Address: spec.Some("192.0.2.10")}
	mac := spec.Some([]string{"020000000001"})
	for want, fields := range map[string]spec.HostFields{
		"name bmc.address": {},
		"name macs[1] macs[2] bmc.password bmc.tls dpus[1].name dpus[1].bmc.address bootAddresses[0] desiredPowerState": {
			MACs: spec.Some([]string{"020000000001", "02:00:00:00:00:01", "x"}),
			BMC: spec.EndpointFields{
				Address: address.Address, Password: spec.Some[spec.Secret]("a\n"), TLS: spec.Some[spec.TLSMode]("maybe"),
			},
			DPUs:          spec.Some([]spec.DPUFields{{Name: "dpu0", BMC: address}, {Name: "dpu0"}}),
			BootAddresses: spec.Some([]string{"here"}), DesiredPower: spec.Some[spec.DesiredPower]("up"),
		},
		"name dpus[0].bmc.address": {MACs: mac, BMC: address, DPUs: spec.Some([]spec.DPUFields{{BMC: address}})},
		"name dpus":                {MACs: mac, BMC: address, DPUs: spec.Some(make([]spec.DPUFields, spec.MaxDPUs+1))},
	} {
		_, errs := Register("n1 && shell", fields, dawn)
		var got []string
		for _, err := range errs {
			got = append(got, err.Field)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}
