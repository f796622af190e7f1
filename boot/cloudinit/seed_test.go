package cloudinit

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const (
	testURL    = "http://192.0.2.1/phone-home"
	wantModule = "#cloud-config\nphone_home:\n  url: \"" + testURL +
		"\"\n  post:\n    - instance_id\n    - hostname\n" +
		"    - pub_key_ed25519\n    - pub_key_ecdsa\n    - pub_key_rsa\n  tries: 1200\n"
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

// served returns a seed's user-data or vendor-data, for an attempt that calls testURL.
func served(t *testing.T, seed Seed, name string) string {
	t.Helper()
	if name == UserData {
		return strings.Join(seed.Prepare().UserData(testURL), "")
	}
	pieces, err := seed.Prepare().VendorData(testURL)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return strings.Join(pieces, "")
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
			seed := Seed{UserData: c.userData, PhoneHome: true}
			if got := served(t, seed, UserData); got != c.userData {
				t.Errorf("user-data changed:\n%s", got)
			}
			if got := served(t, seed, VendorData); got != c.vendorData {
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
			seed := Seed{UserData: c.userData, PhoneHome: true}
			got := served(t, seed, UserData)
			if !isMIME(got) || !strings.Contains(got, c.userData+"\n--reeve-") ||
				!strings.Contains(got, "\n\n"+c.added+"\n--reeve-") {
				t.Errorf("user-data:\n%s", got)
			}
			if _, err := analyzeUserData(got, fullBudget()); err != nil {
				t.Errorf("the message does not read back: %v", err)
			}
			if got := served(t, seed, VendorData); got != "" {
				t.Errorf("vendor-data would call a second time:\n%s", got)
			}
		})
	}
}

func TestOnlyTheInstalledOSCallsUnderAutoinstall(t *testing.T) {
	seed := Seed{PhoneHome: true, UserData: `#cloud-config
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
        - pub_key_ed25519
        - pub_key_ecdsa
        - pub_key_rsa
      tries: 1200
`
	if got := served(t, seed, UserData); got != want {
		t.Errorf("user-data:\n%s\nwant:\n%s", got, want)
	}
	if got := served(t, seed, VendorData); got != "" {
		t.Errorf("the installer would run this vendor-data:\n%s", got)
	}

	seed.UserData = "#cloud-config\nautoinstall:\n  user-data: {phone_home: {url: own}, runcmd: [first]}\n"
	root, err := parseMeasured(served(t, seed, UserData))
	if err != nil {
		t.Fatal(err)
	}
	installed := lookup(lookup(root, "autoinstall"), "user-data")
	commands := lookup(installed, "runcmd").Content
	if lookup(lookup(installed, "phone_home"), "url").Value != "own" || commands[0].Value != "first" ||
		commands[1].Content[2].Value != callCommands(testURL) {
		t.Errorf("user-data:\n%s", served(t, seed, UserData))
	}
}

func TestSeedWithoutPhoneHome(t *testing.T) {
	seed := Seed{UserData: "\ufeff#cloud-config\nautoinstall: {}", NetworkConfig: "\ufeffversion: 2"}
	for name, want := range map[string]string{UserData: "#cloud-config\nautoinstall: {}", VendorData: ""} {
		if got := served(t, seed, name); got != want {
			t.Errorf("%s = %q, want %q", name, got, want)
		}
	}
	if got := seed.ServedNetworkConfig(); got != "version: 2" {
		t.Errorf("network-config = %q", got)
	}
}

func TestMetaDataQuotesItsValues(t *testing.T) {
	const want = "instance-id: \"i-1\"\nlocal-hostname: \"no\\nx: y\"\n" +
		"reeve_phone_home_url: \"p\"\nreeve_installed_url: \"i\"\nreeve_failed_url: \"f\"\n" +
		"reeve_progress_url: \"g\"\npublic-keys:\n    - \"ssh-ed25519 AAAA a: #b\"\n"
	attempt := Attempt{
		InstanceID: "i-1", Hostname: "no\nx: y", PhoneHomeURL: "p", InstalledURL: "i", FailedURL: "f", ProgressURL: "g",
		SSHKeys: []string{"ssh-ed25519 AAAA a: #b"},
	}
	if got, err := attempt.MetaData(); got != want || err != nil {
		t.Errorf("got %q, %v", got, err)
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
		docs, err := Seed{UserData: userData, PhoneHome: true}.documents(fullBudget())
		both := strings.Join(append(docs.user.pieces(testURL), docs.vendor.pieces(testURL)...), "")
		if n := strings.Count(both, testURL); err != nil || n != 1 {
			t.Fatalf("%d calls, error %v", n, err)
		}
	})
}
