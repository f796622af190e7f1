package cloudinit

import (
	"errors"
	"strings"
	"testing"
)

func TestCheckNamesTheFieldAndQuotesNothing(t *testing.T) {
	const autoinstall = "#cloud-config\nautoinstall: {SECRET: 1}\n"
	const config = "#cloud-config\nruncmd: [SECRET]\n"
	utf16 := strings.Join(strings.Split(config, ""), "\x00") + "\x00"
	for name, c := range map[string]struct {
		userData, network, want string
		onlyForPhoneHome        bool
	}{
		"user data too large": {userData: strings.Repeat("x", MaxUserData+1),
			want: "userData: is 262145 bytes, and the limit is 262144"},
		"network too large": {network: strings.Repeat("#", MaxNetworkConfig+1), want: "networkConfig: is 65537 bytes"},
		"broken YAML": {userData: "#cloud-config\na: 1\nb: SECRET: x\n",
			want: "userData: is not valid YAML near line 3"},
		"unknown anchor": {userData: "#cloud-config\na: *SECRET\n", want: "userData: is not valid YAML"},
		"a list":         {userData: "#cloud-config\n- SECRET\n", want: "is not a YAML mapping"},
		"two documents":  {userData: "#cloud-config\na: 1\n---\nb: SECRET\n", want: "more than one YAML document"},
		"no first line":  {userData: "autoinstall:\n  SECRET: 1\n", want: "make `#cloud-config` the first line"},
		"broken part": {userData: message("Content-Type: text/cloud-config", "[SECRET"),
			want: "part 1 is not valid YAML"},
		"cut-off MIME": {userData: strings.TrimSuffix(message("X: y", "SECRET"), "--b--\n"),
			want: "not a complete MIME message"},
		"huge when unpacked": {userData: gzipped(strings.Repeat(" ", maxUnpacked+1)), want: "unpacks to more than"},
		"network version":    {network: "ethernets: {SECRET: {}}", want: "networkConfig: names no format"},
		"network too deep": {network: "version: 2\nx: " + strings.Repeat("[", 17) + strings.Repeat("]", 17),
			want: "more than 16 deep"},
		"MAC read as number": {network: "version: 2\nmac: 52:54:00:12:34:56",
			want: "on line 2 that cloud-init would read as a number"},

		"unpacked too large": {userData: encoded(packed(config + strings.Repeat(" ", 20<<20))),
			want: "more than the limit of 262144 bytes"},
		"cut-off gzip":        {userData: encoded(packed(config)[:30]), want: "gzip that is cut off"},
		"damaged base64":      {userData: encoded(config)[:24] + "…", want: "base64 that is cut off"},
		"encoded five times":  {userData: encoded(encoded(encoded(encoded(encoded(config))))), want: "more than 4 times"},
		"encoded broken YAML": {userData: encoded("#cloud-config\n[SECRET"), want: "is not valid YAML"},
		"encoded Latin-1":     {userData: encoded(config + "# \xe9\n"), want: "not UTF-8"},
		"encoded UTF-16":      {userData: encoded("\xff\xfe" + utf16), want: "not UTF-8"},
		"encoded, no header":  {userData: encoded("runcmd: [SECRET]\n"), want: "`#cloud-config` the first line"},
		"UTF-16":              {userData: utf16, want: "is UTF-16"},
		"raw gzip":            {userData: strings.ToValidUTF8(packed(config), "\ufffd"), want: "encode it as base64"},
		"no header":           {userData: "packages: [SECRET]\nusers: []\n", want: "`#cloud-config` the first line"},
		"misspelt header":     {userData: "# cloud-config\nx: SECRET\n", want: "`#cloud-config` the first line"},
		"late header":         {userData: "---\n# note\n#cloud-config\nx: SECRET\n", want: "`#cloud-config` the first line"},
		"escaped twice":       {userData: `#cloud-config\nx: SECRET\n`, want: "all on one line"},
		"lines joined":        {userData: "#cloud-config runcmd: - SECRET\n", want: "all on one line"},
		"code fence":          {userData: "```yaml\n" + config + "```\n", want: "is wrapped in"},
		"heredoc":             {userData: "<<EOT\n" + encoded(packed(config)) + "\nEOT\n", want: "is wrapped in"},
		"no MIME-Version": {userData: strings.Replace(message("X: y", config), "MIME-Version: 1.0\n", "", 1),
			want: "add the header"},
		"part of unknown type": {userData: message("Content-Type: text/yaml", config),
			want: "whose type cloud-init would ignore"},
		"part in base64": {userData: message("Content-Type: text/x-shellscript", encoded("#!/bin/SECRET\n")),
			want: "would not decode"},

		"no module left": {userData: "#cloud-config\ncloud_final_modules: [SECRET]\n", want: "nothing can phone home",
			onlyForPhoneHome: true},
		"autoinstall in jinja": {userData: "## template: jinja\n" + autoinstall, want: "one plain #cloud-config",
			onlyForPhoneHome: true},
		"autoinstall in MIME": {userData: gzipped(autoinstall), want: "one plain #cloud-config", onlyForPhoneHome: true},
		"autoinstall by alias": {userData: "#cloud-config\nx: &SECRET {}\nautoinstall: *SECRET\n",
			want: "under `autoinstall`", onlyForPhoneHome: true},
		"user-data is text": {userData: "#cloud-config\nautoinstall: {user-data: SECRET}\n", want: "under `user-data`",
			onlyForPhoneHome: true},
	} {
		t.Run(name, func(t *testing.T) {
			var refusal *Error
			if err := Check(c.userData, c.network, true); !errors.As(err, &refusal) {
				t.Fatalf("got %v, want a refusal", err)
			}
			if text := refusal.Error(); !strings.Contains(text, c.want) || strings.Contains(text, "SECRET") {
				t.Errorf("got %q, want %q and none of the input", text, c.want)
			}
			if refusal.TooLarge != strings.HasSuffix(name, "too large") {
				t.Errorf("TooLarge = %v", refusal.TooLarge)
			}
			if err := Check(c.userData, c.network, false); (err == nil) != c.onlyForPhoneHome {
				t.Errorf("without phone-home: %v", err)
			}
		})
	}
}

func TestCheckAcceptsNetworkConfigs(t *testing.T) {
	for _, text := range []string{
		"", "version: 1\nconfig: []", "network: {version: 2, mac: '52:54:00:12:34:56'}", "network: {config: disabled}",
	} {
		if err := Check(strings.Repeat("x", MaxUserData), text, true); err != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
}
