package cloudinit

import (
	"encoding/base64"
	"regexp"
	"testing"
)

// wantServed checks that userData is accepted, and served as want with the call in vendor data.
func wantServed(t *testing.T, userData, want string) {
	t.Helper()
	if err := Check(userData, "", true); err != nil {
		t.Fatal(err)
	}
	for _, phoneHome := range []bool{false, true} {
		if got := served(t, Seed{UserData: userData, PhoneHome: phoneHome}, UserData); got != want {
			t.Errorf("user-data = %q, want %q", got, want)
		}
	}
}

func TestEncodedUserDataIsDecoded(t *testing.T) {
	for format, text := range map[string]string{
		"cloud-config": ownCall + "# é ???>>>\n",
		"CR line ends": "#cloud-config\rtimezone: UTC\r",
		"script":       "#!/bin/sh\necho hello\n",
		"MIME":         message("Content-Type: text/cloud-config", ownCall),
		"preseed":      "# Debian\nd-i time/zone string UTC\n",
		"kickstart":    "text\n%packages\n%end\n",
	} {
		for encoding, userData := range map[string]string{
			"base64":           encoded(text),
			"gzip":             encoded(packed(text)),
			"wrapped":          regexp.MustCompile(`.{1,16}`).ReplaceAllString(encoded(packed(text)), "  $0\r\n"),
			"for URLs":         base64.RawURLEncoding.EncodeToString([]byte(text)) + "\n",
			"in quotes":        `"` + encoded(text) + "\"\n",
			"twice":            encoded(encoded(packed(text)) + "\n"),
			"byte order marks": "\ufeff" + encoded("\ufeff"+text),
		} {
			t.Run(format+"/"+encoding, func(t *testing.T) { wantServed(t, userData, text) })
		}
	}
}

func TestABlankStartIsDroppedWhereItWouldHideTheFormat(t *testing.T) {
	for _, text := range []string{
		"#!/bin/sh\ntrue\n", "## template: jinja\n" + ownCall, message("Content-Type: text/plain", ownCall),
	} {
		wantServed(t, "\n  "+text, text)
	}
}

func TestOtherProgramsDataIsServedAsSent(t *testing.T) {
	for name, userData := range map[string]string{
		"a word":            "test",
		"a key":             encoded("\x9f\x00\x11random bytes\xfe") + "\n",
		"an encoded secret": encoded("hunter2"),
		"an archive":        encoded(packed("etc/\x00\x00\x00ustar\x00\n%end\n")),
		"Ignition":          `{"ignition": {"version": "3.4.0"}}`,
		"YAML":              "version: v1alpha1\nhostname: a\nfile: |\n  #cloud-config\n  runcmd: []\n",
		"kickstart":         "text\n%post\ncat >/x <<END\n#cloud-config\nruncmd: []\nEND\n%end\n",
		"its own part handler": "Content-Type: multipart/mixed; boundary=b\nMIME-Version: " +
			"1.0\n\n--b\n\n#part-handler\npass\n" +
			"--b\nContent-Type: text/x-own\n\n#!/bin/sh\ntrue\n--b--\n",
	} {
		t.Run(name, func(t *testing.T) { wantServed(t, userData, userData) })
	}
}

func TestStoredUserDataThatIsNowRefused(t *testing.T) {
	for _, userData := range []string{encoded(packed(ownCall)[:30]), encoded("#cloud-config\n[")} {
		seed := Seed{UserData: userData, PhoneHome: true}
		if got := served(t, seed, UserData); got != userData {
			t.Errorf("a running OS would lose its seed: %q", got)
		}
		if vendor, err := seed.Prepare().VendorData(testURL); err == nil {
			t.Errorf("a new install would be Ready without its config:\n%s", vendor)
		}
	}
	// This may be for the tenant's own program, and goes on working.
	seed := Seed{UserData: "packages: [a]\n", PhoneHome: true}
	if served(t, seed, UserData) != seed.UserData || served(t, seed, VendorData) != wantModule {
		t.Error("user data without a header is no longer served with its phone-home")
	}
}
