package spec_test

import (
	"strings"
	"testing"

	"example.com/reeve/actors/spec"
)

type typed = spec.EndpointFields

func TestIPMIFieldsThatCannotWorkAreRefusedByName(t *testing.T) {
	ipmi, redfish, console := spec.Some("ipmi://192.0.2.10"), spec.Some("192.0.2.10"), spec.Some("ipmi://192.0.2.11")
	longName, longPassword := spec.Some(strings.Repeat("é", 9)), spec.Some(spec.Secret(strings.Repeat("p", 21)))
	withDPU := func(bmc typed) spec.HostFields {
		return spec.HostFields{BMC: typed{Address: spec.Some("192.0.2.9")}, DPUs: spec.Some([]spec.DPUFields{{BMC: bmc}})}
	}
	for _, c := range []struct {
		fields spec.HostFields
		want   string
	}{
		{spec.HostFields{BMC: typed{Address: ipmi, SystemID: spec.Some("1")}}, "bmc.systemId: is for Redfish"},
		{spec.HostFields{BMC: typed{Address: ipmi, Console: console}}, "bmc.console: is for Redfish hosts"},
		{spec.HostFields{BMC: typed{Address: ipmi, Username: longName}}, "bmc.username: is longer than the 16 bytes"},
		{spec.HostFields{BMC: typed{Address: ipmi, Password: longPassword}}, "bmc.password: is longer than the 20 bytes"},
		{spec.HostFields{BMC: typed{Address: ipmi, BootMode: spec.Some[spec.BootMode]("csm")}}, "neither uefi nor bios"},
		{spec.HostFields{BMC: typed{Address: redfish, BootMode: spec.Some(spec.BootUEFI)}}, "bmc.bootMode: is for ipmi://"},
		{spec.HostFields{BMC: typed{Address: redfish, Console: spec.Some("ssh://a")}}, "bmc.console: must be ipmi://"},
		{spec.HostFields{BMC: typed{Address: redfish, Console: spec.Some("ipmi://a/b")}}, "bmc.console: must have no path"},
		{spec.HostFields{BMC: typed{Address: redfish, Console: console, Password: longPassword}}, "serial console logs in"},
		{withDPU(typed{Address: ipmi}), "dpus[0].bmc.address: must be Redfish"},
		{withDPU(typed{Address: redfish, Console: console}), "dpus[0].bmc.console: is only for the host's own"},
	} {
		if _, errs := (spec.Host{}).With(c.fields); len(errs) != 1 || !strings.Contains(errs[0].Error(), c.want) {
			t.Errorf("got %v, want %q", errs, c.want)
		}
	}
}

func TestAnEndpointKeepsOnlyWhatItsProtocolHas(t *testing.T) {
	host := &spec.Host{}
	for i, step := range []struct {
		change typed
		want   spec.Endpoint
	}{
		{
			typed{
				Address: spec.Some("a"), SystemID: spec.Some("1"), TLS: spec.Some(spec.TLSInsecure), Console: spec.Some("A:624"),
			},
			spec.Endpoint{Address: "https://a", SystemID: "1", TLS: spec.TLSInsecure, Console: "ipmi://a:624"},
		},
		{
			typed{Address: spec.Some("[::1]:8443")},
			spec.Endpoint{Address: "https://[::1]:8443", SystemID: "1", TLS: spec.TLSInsecure, Console: "ipmi://[::1]:624"},
		},
		{
			typed{Address: spec.Some("ipmi://a"), BootMode: spec.Some(spec.BootBIOS), LegacyCiphers: spec.Some(true)},
			spec.Endpoint{Address: "ipmi://a", BootMode: spec.BootBIOS},
		},
		{
			typed{TLS: spec.Some(spec.TLSInsecure), Console: spec.Some("ipmi://a:623")},
			spec.Endpoint{Address: "ipmi://a", BootMode: spec.BootBIOS},
		},
		{
			typed{Address: spec.Some("a"), Console: spec.Some("ipmi://b")},
			spec.Endpoint{Address: "https://a", TLS: spec.TLSVerify, Console: "ipmi://b"},
		},
		{typed{Address: spec.Some("c")}, spec.Endpoint{Address: "https://c", TLS: spec.TLSVerify, Console: "ipmi://b"}},
		{typed{Console: spec.Some("")}, spec.Endpoint{Address: "https://c", TLS: spec.TLSVerify}},
	} {
		var errs []*spec.RequestError
		if host, errs = host.With(spec.HostFields{BMC: step.change}); len(errs) > 0 || host.BMC != step.want {
			t.Fatalf("step %d gives %+v, %v", i, host.BMC, errs)
		}
	}
}
