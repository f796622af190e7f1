package lifecycle_test

import (
	"net"
	"slices"
	"strings"
	"testing"

	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

var (
	macSpellings = []string{"02:0a:5e:10:00:01", "02-0A-5E-10-00-01", "020a.5e10.0001", "020a5e100001",
		" 02 0a 5e 10 00 01\n",
		"02%3A0a%3a5e%3A10%3A00%3A01", "01-02-0a-5e-10-00-01", "2:a:5e:10:0:1", "020a5e-100001"}
	notMACs = []string{"", "02:0a:5e:10:00", "02:0a:5e:10:00:01:02", "02:0a-5e:10:00:01", "02:0a:5e:10:00:0g",
		"20a5e100001",
		"020:a5e:100:001", "00:00:00:00:00:00", "ff:ff:ff:ff:ff:ff", "02:0a:5e:10::01", "Not Available"}
)

func TestParseMAC(t *testing.T) {
	for _, text := range macSpellings {
		if mac, err := spec.ParseMAC(text); mac != "02:0a:5e:10:00:01" {
			t.Errorf("%q gives %q, %v", text, mac, err)
		}
	}
	for _, text := range notMACs {
		if mac, err := spec.ParseMAC(text); err == nil {
			t.Errorf("%q is read as %s", text, mac)
		}
	}
}

func FuzzParseMAC(f *testing.F) {
	for _, text := range slices.Concat(macSpellings, notMACs) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		mac, err := spec.ParseMAC(text)
		if err != nil {
			return
		}
		if address, err := net.ParseMAC(string(mac)); err != nil || len(address) != 6 || address.String() != string(mac) {
			t.Fatalf("%q gives %q, which is not the one spelling", text, mac)
		}
		if again, _ := spec.ParseMAC(string(mac)); again != mac {
			t.Fatalf("%q gives %q, and that gives %q", text, mac, again)
		}
		if address, err := net.ParseMAC(text); err == nil && address.String() != string(mac) {
			t.Fatalf("%q gives %q, and the standard library reads %s", text, mac, address)
		}
	})
}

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

func TestBMCAddresses(t *testing.T) {
	for text, want := range map[string]string{
		" 192.0.2.10 ":                       "https://192.0.2.10",
		"HTTPS://BMC.example:443/redfish/v1": "https://bmc.example",
		"http://192.0.2.10:8000/":            "http://192.0.2.10:8000",
		"2001:db8::1":                        "https://[2001:db8::1]",
		"[2001:DB8:0::1]:8443":               "https://[2001:db8::1]:8443",
		"":                                   "",
		"192.0.2.10:":                        "",
		"192.0.2.10:70000":                   "",
		"192.0.2":                            "",
		"https://2001:db8::1":                "",
		"ipmi://192.0.2.10":                  "",
		"192.0.2.10/redfish/v1/Systems/1":    "",
		"https://root:hunter2@192.0.2.10":    "",
	} {
		endpoint, err := spec.NewEndpoint(spec.EndpointFields{Address: spec.Some(text)})
		if endpoint.Address != want || want == "" && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gives %q, %v", text, endpoint.Address, err)
		}
	}
}

func TestRegistrationNamesEveryBadField(t *testing.T) {
	address := spec.EndpointFields{Address: spec.Some("192.0.2.10")}
	mac := spec.Some([]string{"020000000001"})
	for want, fields := range map[string]spec.HostFields{
		"name macs bmc.address": {},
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

func TestPrintable(t *testing.T) {
	if got := spec.Printable(" a\x1b[0m\nb ééé", 13); got != "a [0m b é..." {
		t.Errorf("got %q", got)
	}
}
