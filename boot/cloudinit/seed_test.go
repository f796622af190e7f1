package cloudinit

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const (
	testURL    = "http://192.0.2.1/phone-home"
	wantModule = "#cloud-config\nphone_home:\n  url: \"" + testURL +
		"\"\n  post:\n    - instance_id\n    - hostname\n  tries: 1200\n"
	ownCall   = "#cloud-config\nphone_home: {url: 'http://192.0.2.9/'}\n"
	vendorOff = "#cloud-config\nvendor_data: {enabled: false}\n"
)

func message(header, body string) string {
	return "Content-Type: multipart/mixed; boundary=b\nMIME-Version: 1.0\n\n--b\n" + header + "\n\n" + body + "\n--b--\n"
}

func packed(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func gzipped(text string) string {
	return message("Content-Type: application/x-gzip\nContent-Transfer-Encoding: base64", encoded(packed(text)))
}

func document(t *testing.T, seed Seed, name string) string {
	t.Helper()
	text, err := seed.Document(name)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return text
}

func TestUserDataIsKeptByteForByte(t *testing.T) {
	script := phoneHomeScript(testURL)
	for name, c := range map[string]struct{ userData, vendorData string }{
		"none":          {"", wantModule},
		"cloud-config":  {"#cloud-config\r\n# note\r\npackages: [é]\r\n", wantModule},
		"only a header": {"#cloud-config\n", wantModule},
		"shell script":  {"#!/bin/sh\necho phone_home: MIME-Version: 1.0\n", wantModule},
		"kickstart":     {"text\n%post\n%end\n", wantModule},
		"keys in a file": {"#cloud-config\nwrite_files:\n- content: |\n    phone_home: x\n    autoinstall: y\n",
			wantModule},
		"vendor data on": {"#cloud-config\nvendor_data: {enabled: yes}\n", wantModule},
		"jinja": {"## template: jinja\n#cloud-config\n{% if x %}\nfqdn: {{ y }}\n{% endif %}\n",
			wantModule},
		"multipart":               {message("Content-Type: text/x-shellscript", "#!/bin/sh\n"), wantModule},
		"own phone_home":          {ownCall, script},
		"own, by merge key":       {"#cloud-config\nx: &x {phone_home: {url: u}}\n<<: *x\n", script},
		"own, in jinja":           {"## template: jinja\n" + ownCall, script},
		"own, in multipart":       {message("Content-Type: text/plain", ownCall), script},
		"own, in gzip":            {gzipped(ownCall), script},
		"own, in an archive":      {"#cloud-config-archive\n- content: 'phone_home: {url: u}'\n", script},
		"module list without it":  {"#cloud-config\ncloud_final_modules: [[scripts-vendor, always]]\n", script},
		"module list that has it": {"#cloud-config\ncloud_final_modules: [phone-home]\n", wantModule},
	} {
		t.Run(name, func(t *testing.T) {
			seed := Seed{UserData: c.userData, PhoneHome: true, PhoneHomeURL: testURL}
			if got := document(t, seed, UserData); got != c.userData {
				t.Errorf("user-data changed:\n%s", got)
			}
			if got := document(t, seed, VendorData); got != c.vendorData {
				t.Errorf("vendor-data:\n%s\nwant:\n%s", got, c.vendorData)
			}
		})
	}
}

func TestWithoutVendorDataPhoneHomeIsASecondPart(t *testing.T) {
	script := phoneHomeScript(testURL)
	for name, c := range map[string]struct{ userData, added string }{
		"disabled": {vendorOff, wantModule},
		"handlers disabled": {"#cloud-config\nvendor_data: {enabled: true, disabled_handlers: [text/cloud-config]}\n",
			wantModule},
		"disabled, in MIME":  {message("Content-Type: text/cloud-config", vendorOff), wantModule},
		"and own phone_home": {vendorOff + "phone_home: {url: u}\n", script},
		"include":            {"#include\nhttp://192.0.2.9/more\n", script},
	} {
		t.Run(name, func(t *testing.T) {
			seed := Seed{UserData: c.userData, PhoneHome: true, PhoneHomeURL: testURL}
			got := document(t, seed, UserData)
			if !isMIME(got) || !strings.Contains(got, c.userData+"\n--reeve-") ||
				!strings.Contains(got, "\n\n"+c.added+"\n--reeve-") {
				t.Errorf("user-data:\n%s", got)
			}
			if _, err := analyzeUserData(got); err != nil {
				t.Errorf("the message does not read back: %v", err)
			}
			if got := document(t, seed, VendorData); got != "" {
				t.Errorf("vendor-data would call a second time:\n%s", got)
			}
		})
	}
}

func TestOnlyTheInstalledOSCallsUnderAutoinstall(t *testing.T) {
	seed := Seed{PhoneHome: true, PhoneHomeURL: testURL, UserData: `#cloud-config
autoinstall:
  version: 1 # note
  refresh-installer: {update: yes, mode: 0644, answer: "no", at: 12:30}
  late-commands:
    - >
      one
      two
  user-data:
`}
	want := `#cloud-config
autoinstall:
  version: 1
  refresh-installer:
    update: yes
    mode: 0644
    answer: "no"
    at: 12:30
  late-commands:
    - "one two\n"
  user-data:
    phone_home:
      url: "` + testURL + `"
      post:
        - instance_id
        - hostname
      tries: 1200
`
	if got := document(t, seed, UserData); got != want {
		t.Errorf("user-data:\n%s\nwant:\n%s", got, want)
	}
	if got := document(t, seed, VendorData); got != "" {
		t.Errorf("the installer would run this vendor-data:\n%s", got)
	}

	seed.UserData = "#cloud-config\nautoinstall:\n  user-data: {phone_home: {url: own}, runcmd: [first]}\n"
	root, err := parse(document(t, seed, UserData))
	if err != nil {
		t.Fatal(err)
	}
	installed := lookup(lookup(root, "autoinstall"), "user-data")
	commands := lookup(installed, "runcmd").Content
	if lookup(lookup(installed, "phone_home"), "url").Value != "own" || commands[0].Value != "first" ||
		commands[1].Content[2].Value != callCommands(testURL) {
		t.Errorf("user-data:\n%s", document(t, seed, UserData))
	}
}

func TestSeedWithoutPhoneHome(t *testing.T) {
	seed := Seed{
		InstanceID: "i-1", Hostname: "no\nx: y", UserData: "\ufeff#cloud-config\nautoinstall: {}",
		NetworkConfig: "version: 2",
		PhoneHomeURL:  "p", InstalledURL: "i", FailedURL: "f",
	}
	for name, want := range map[string]string{
		MetaData: "instance-id: \"i-1\"\nlocal-hostname: \"no\\nx: y\"\n" +
			"reeve_phone_home_url: \"p\"\nreeve_installed_url: \"i\"\nreeve_failed_url: \"f\"\n",
		UserData:      "#cloud-config\nautoinstall: {}",
		VendorData:    "",
		NetworkConfig: "version: 2",
	} {
		if got := document(t, seed, name); got != want {
			t.Errorf("%s = %q, want %q", name, got, want)
		}
	}
	if _, err := seed.Document("other"); !errors.Is(err, ErrNoDocument) {
		t.Errorf("another name gave %v", err)
	}
}

func TestWhatCheckAcceptsCanBeServed(t *testing.T) {
	lines := rapid.SampledFrom([]string{"#cloud-config", "#cloud-config-archive", "## template: jinja", "autoinstall:",
		"autoinstall: &a",
		"  user-data:", "  user-data: *a", "    runcmd: x", "    phone_home:", "<<: *a", "vendor_data:", "- x", "---", "{{",
		"",
		"MIME-Version: 1.0", "Content-Type: multipart/mixed; boundary=b", "--b", "--b--", "cloud_final_modules: []"})
	rapid.Check(t, func(t *rapid.T) {
		userData := strings.Join(rapid.SliceOfN(lines, 0, 8).Draw(t, "lines"), "\n")
		userData = rapid.SampledFrom([]string{"", "#cloud-config\n"}).Draw(t, "first") + userData
		if Check(userData, "", true) != nil {
			return
		}
		docs, err := addPhoneHome(userData, testURL)
		if n := strings.Count(docs.user+docs.vendor, testURL); err != nil || n != 1 {
			t.Fatalf("%d calls, error %v", n, err)
		}
	})
}
