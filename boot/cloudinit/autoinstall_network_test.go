package cloudinit

import (
	"strings"
	"testing"
)

const plainAutoinstall = "#cloud-config\nautoinstall: {version: &a 1}\n"

func TestNetworkConfigFillsTheInstallersSection(t *testing.T) {
	const want = `#cloud-config
autoinstall:
  version: &a 1
  network:
    version: 2
    ethernets:
      eno1: &reeve-a
        dhcp4: no
      eno2: *reeve-a
`
	const ethernets = "ethernets: {eno1: &a {dhcp4: no}, eno2: *a}"
	for _, network := range []string{
		"version: 2\n" + ethernets, "\ufeff---\r\nnetwork:\r\n  version: '2' # note\r\n  " + ethernets,
	} {
		if got := served(t, Seed{UserData: plainAutoinstall, NetworkConfig: network}, UserData); got != want {
			t.Errorf("user-data:\n%s\nwant:\n%s", got, want)
		}
	}
}

func TestNetworkConfigIsALateCommandWhereTheSectionCannotTakeIt(t *testing.T) {
	for name, c := range map[string]struct{ userData, network string }{
		"version 1":   {plainAutoinstall, "version: 1"},
		"own section": {"#cloud-config\nautoinstall: {network: {version: 2}}\n", "version: 2"},
		"jinja":       {"## template: jinja\n" + plainAutoinstall, "version: 2"},
		"MIME":        {message("Content-Type: text/cloud-config", plainAutoinstall), "version: 2"},
	} {
		got := served(t, Seed{UserData: c.userData, NetworkConfig: c.network + "\nconfig: []"}, UserData)
		if !strings.Contains(got, c.userData+"\n--reeve-") || !strings.Contains(got, `network:\n  `+c.network) {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestNetworkConfigLeavesOtherUserDataAlone(t *testing.T) {
	for userData, network := range map[string]string{
		ownCall:                 "version: 2\nethernets: {}",
		plainAutoinstall:        "network: {config: disabled, version: 1}",
		plainAutoinstall + "\n": "version: 2",
	} {
		if got := served(t, Seed{UserData: userData, NetworkConfig: network}, UserData); got != userData {
			t.Errorf("user-data changed:\n%s", got)
		}
	}
}
