package spelling

import (
	"strings"
	"testing"

	"example.com/reeve/api/wire"
)

const (
	digits = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"
	key    = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g"
)

func inGroups(size int) string {
	var groups []string
	for rest := digits; rest != ""; rest = rest[size:] {
		groups = append(groups, rest[:size])
	}
	return strings.Join(groups, " ")
}

func TestSpellings(t *testing.T) {
	for name, test := range map[string]struct {
		canonical           func(string) (string, error)
		same, other, wrongs []string
	}{
		"a MAC": {MAC, []string{"02:00:5e:10:00:0a", "02-00-5E-10-00-0A", "0200.5e10.000a", "2:0:5e:10:0:a"},
			[]string{"02:00:5e:10:00:0b"}, []string{"02:00", ""}},
		"a BMC": {BMCAddress, []string{"https://bmc.example", " BMC.example:443", "https://bmc.example/redfish/v1/"},
			[]string{"http://bmc.example", "bmc.example:8443", "ipmi://bmc.example"}, []string{"me:hush@bmc.example", ""}},
		"a console": {ConsoleAddress, []string{"ipmi://bmc.example", "bmc.example:623"},
			[]string{"bmc.example:624"}, []string{"https://bmc.example"}},
		"a boot address": {BootAddress, []string{"192.0.2.1/32", "192.0.2.1", "::ffff:192.0.2.1"},
			[]string{"192.0.2.1/24"}, []string{"bmc.example"}},
		"a requirement": {Requirement, []string{"arch=amd64", "Arch == 'x86_64'"},
			[]string{"arch!=amd64"}, []string{"gpus"}},
		"a script": {Script, []string{"#!ipxe\nboot\n", "\ufeff\n  #!ipxe\nboot\n"},
			[]string{"#!ipxe\nboot"}, []string{"boot"}},
		"a deadline": {Deadline, []string{"1h30m0s", "90m", "1.5h"}, []string{"90s"}, []string{"90", "-1h", "200h"}},
		"a stored key": {PublicKey, []string{key + " ada", "# mine\r\n" + key + "   ada\r\n"},
			[]string{key + " bob"}, []string{"ada", "-----BEGIN OPENSSH PRIVATE KEY-----"}},
		"an instance's key": {KeyOrName, []string{key, key + " ada\n"}, []string{"ada"}, []string{"ssh-ed25519 AAAA"}},
		"an arch":           {Arch, []string{"amd64", "X86_64 ", "x86-64"}, []string{"aarch64"}, []string{"riscv"}},
		"a checksum": {Checksum, []string{"sha256:" + digits, strings.ToUpper(digits), digits + "  cafe.img\n",
			"SHA256 (cafe) = " + digits, "SHA256 " + digits + " cafe", `\` + digits + " *" + digits + ".img",
			inGroups(2), "sha256 = " + inGroups(8)},
			[]string{"sha512:" + digits + digits, "0" + digits[1:]}, []string{digits[:40], "http://images.example/SUMS"}},
		"a secret": {Secret, []string{"hush", StandIn(wire.Digest("hush"))},
			[]string{"hush\n", wire.Digest("hush"), StandIn(wire.Digest("other"))}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			want, _ := test.canonical(test.same[0])
			for _, text := range test.same {
				if got, err := test.canonical(text); err != nil || got != want {
					t.Errorf("%q gives %q and %v, want %q", text, got, err, want)
				}
			}
			for _, text := range test.other {
				if got, err := test.canonical(text); err != nil || got == want {
					t.Errorf("%q gives %q and %v, want another spelling", text, got, err)
				}
			}
			for _, text := range test.wrongs {
				if _, err := test.canonical(text); err == nil || strings.Contains(err.Error(), "hush") {
					t.Errorf("%q gives the error %v", text, err)
				}
			}
		})
	}
}
