package spec_test

import (
	"strings"
	"testing"

	"example.com/reeve/actors/spec"
)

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
		"IPMI://192.0.2.10:623/":             "ipmi://192.0.2.10",
		"ipmi://[2001:db8::1]:443":           "ipmi://[2001:db8::1]:443",
		"ipmi://192.0.2.10/redfish/v1":       "",
		"ipmi://root:hunter2@192.0.2.10":     "",
		"ssh://192.0.2.10":                   "",
		"192.0.2.10/redfish/v1/Systems/1":    "",
		"https://root:hunter2@192.0.2.10":    "",
	} {
		endpoint, err := spec.NewEndpoint(spec.EndpointFields{Address: spec.Some(text)})
		if endpoint.Address != want || want == "" && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gives %q, %v", text, endpoint.Address, err)
		}
	}
}
