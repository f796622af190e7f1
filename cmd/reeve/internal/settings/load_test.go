package settings

import (
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
)

func writeFile(t *testing.T, content string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "reeve.toml")
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func load(t *testing.T, file string, environ []string, args ...string) (Settings, error) {
	t.Helper()
	flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	AddFlags(flags)
	if err := flags.Parse(append(args, "--config", writeFile(t, file))); err != nil {
		t.Fatal(err)
	}
	return Load(flags, environ)
}

func TestTheLaterSourceWins(t *testing.T) {
	got, err := load(t, `
		power_poll_interval = "1500ms"
		power_max_attempts = 7
		max_provisioning_serves = 7
		trusted_proxies = ["192.0.2.9/24", "2001:db8::1"]
		boot_url = "http://192.0.2.1:8471/"
		node_name = "kept"`,
		[]string{"REEVE_POWER_MAX_ATTEMPTS=8", "REEVE_MAX_PROVISIONING_SERVES=8", "REEVE_NODE_NAME=",
			"REEVE_SERVER=x", "REEVE_TOKEN=x", "REEVE_PORT_8470_TCP=x", "HOME=/", "REEVE_ADMIN_TOKEN=0123456789abcdef\n"},
		"--max-provisioning-serves=9", "--release-hold", "--api-rate-limit=0")
	want := Defaults()
	want.PowerPollInterval, want.PowerMaxAttempts, want.MaxProvisioningServes = 1500*time.Millisecond, 8, 9
	want.TrustedProxies = []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24"), netip.MustParsePrefix("2001:db8::1/128")}
	want.BootURL, want.NodeName, want.AdminToken = "http://192.0.2.1:8471", "kept", "0123456789abcdef"
	want.ReleaseHold, want.APIRateLimit = true, 0
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v, %v\nwant %+v", got, err, want)
	}
}

func TestEachKeySetsTheFieldOfItsName(t *testing.T) {
	samples := map[string]string{"duration": "7h", kindInt: "77", kindBool: "true", kindList: "192.0.2.1"}
	for i, row := range new(Settings).table() {
		var s Settings
		sample, ok := samples[row.value.kind]
		if !ok {
			sample = "error"
		}
		if err := s.table()[i].value.parse(sample); err != nil {
			t.Fatal(err)
		}
		field := reflect.ValueOf(s).FieldByNameFunc(func(name string) bool {
			return strings.EqualFold(name, strings.ReplaceAll(row.key, "_", ""))
		})
		if !field.IsValid() || field.IsZero() {
			t.Errorf("%s sets another field", row.key)
		}
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	const line = "power_max_attempts = 7\r\n"
	utf16 := "\xff\xfe" + strings.Join(strings.Split(line, ""), "\x00") + "\x00"
	for _, file := range []string{line, "\ufeff" + line, utf16, "# Mac\r" + line, `power_max_attempts = "7"`} {
		if s, err := load(t, file, nil); err != nil || s.PowerMaxAttempts != 7 {
			t.Errorf("%q gave %d, %v", file, s.PowerMaxAttempts, err)
		}
	}
}

func TestPathsInAFileStartFromItsFolder(t *testing.T) {
	file := writeFile(t, `data_dir = "state"`)
	flags := pflag.NewFlagSet("backup", pflag.ContinueOnError)
	AddFlags(flags, "data_dir")
	s, err := Load(flags, []string{"REEVE_CONFIG=" + file})
	if want := filepath.Join(filepath.Dir(file), "state"); err != nil || s.DataDir != want {
		t.Errorf("got %s, %v; want %s", s.DataDir, err, want)
	}
}

func TestRefusalsNameTheSettingAndQuoteNoSecret(t *testing.T) {
	const secret = "31337"
	for file, want := range map[string]string{
		`power_pol_interval = "1s"`:                             "did you mean power_poll_interval?",
		`data-dir = "/x"`:                                       "did you mean data_dir?",
		`colour = "red"`:                                        `unknown setting "colour"`,
		"[power]\nmax_attempts = 1":                             "no [sections]",
		"log_level = 'info'\nlog_level = 'warn'":                "line 2: log_level is given twice",
		"\nnode_name = 'Plze\xf2'":                              "line 2 is not UTF-8",
		`bmc_timeout = 30`:                                      "a number and a unit",
		`bmc_timeout = 30s`:                                     "line 1, column",
		`bmc_timeout = "-1s"`:                                   "bmc_timeout: -1s is out of range",
		`bmc_timeout = "0s"`:                                    "bmc_timeout: 0s is out of range",
		`bmc_timeout = ["1s"]`:                                  "not a list",
		`lease_duration = "5ms"`:                                "lease_duration: 5ms is out of range",
		`max_provisioning_serves = 0`:                           "max_provisioning_serves: 0 is out of range",
		`max_provisioning_serves = 1.5`:                         "a whole number",
		`provisioning_quiet_window = "1h"`:                      "must be shorter than provisioning_deadline",
		`api_listen = "8470"`:                                   "api_listen: ",
		`api_listen = ":99999"`:                                 "api_listen: ",
		`api_listen = "127.0.0.1:8471"`:                         "its own port",
		`boot_url = "192.0.2.1:8471"`:                           "boot_url: ",
		`boot_url = "http://a/${x}"`:                            "boot_url: ",
		`advertise_url = "http://0.0.0.0:8470"`:                 "nobody can connect",
		`release_erase = "shred"`:                               "release_erase: ",
		`release_erase = "script"`:                              "release_erase_script: ",
		`release_hold = "maybe"`:                                "neither true nor false",
		`trusted_proxies = ["proxy"]`:                           "neither an IP address",
		`bmc_ca_file = "absent.pem"`:                            "bmc_ca_file: ",
		`boot_files_dir = "reeve.toml"`:                         "is not a folder",
		`api_tls_key_file = "reeve.toml"`:                       "both or neither",
		`node_name = "a b"`:                                     "node_name: ",
		`log_level = "loud"`:                                    "log_level (from ",
		`proxy_dhcp_interface = "192.0.2.1"`:                    "proxy_dhcp_interface: ",
		`admin_token = "31337"`:                                 "admin_token: it is too short",
		`secret_key = "31337-31337-31337-31337"`:                "secret_key: it is too short",
		`secret_key = 313373133731337313373133731337313373`:     "line 1",
		`admin_tokn = "31337"`:                                  "did you mean admin_token?",
		`database_url = "postgres://u:31337@127.0.0.1/d"`:       "secret_key: it must be given",
		`database_url = "postgres://u:31337%zz/x@127.0.0.1:x/"`: "database_url: ",
		`boot_url = "http://u:31337@192.0.2.1"`:                 "boot_url: ",
		`api_tls_key_file = "-----BEGIN KEY-----\n31337"`:       "not its content",
	} {
		_, err := load(t, file, nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", file, err, want)
		} else if strings.Contains(strings.ReplaceAll(err.Error(), filepath.Dir(t.TempDir()), ""), secret) {
			t.Errorf("%s: the error quotes the secret: %v", file, err)
		}
	}
	if _, err := load(t, "", []string{"REEVE_DATADIR=/x"}); err == nil || !strings.Contains(err.Error(), "REEVE_DATADIR") {
		t.Errorf("an unknown variable gave %v", err)
	}
}

func TestTheDataFolderFillsInOnlyWhatIsNotGiven(t *testing.T) {
	given := Settings{DataDir: t.TempDir(), SecretKey: strings.Repeat("k", minSecretKey)}
	s := given
	dir, err := s.OpenDataDir()
	if err != nil {
		t.Fatal(err)
	}
	if s.SecretKey != given.SecretKey || len(s.AdminToken) < minAdminToken || s.NodeName == "" {
		t.Errorf("got %+v", s)
	}
	if err := dir.Close(); err != nil {
		t.Fatal(err)
	}

	if err := os.Mkdir(filepath.Join(s.DataDir, "postgres"), 0o700); err != nil {
		t.Fatal(err)
	}
	forgotten := Settings{DataDir: s.DataDir}
	if _, err := forgotten.OpenDataDir(); err == nil || !strings.Contains(err.Error(), "secret_key: it is missing") {
		t.Errorf("a database without its key gave %v", err)
	}
}

func TestURLsOfAListenerOnEveryInterface(t *testing.T) {
	s := Settings{APITLSCertFile: "cert.pem"}
	everywhere := &net.TCPAddr{IP: net.IPv6unspecified, Port: 8470}
	if got := s.Announcement(everywhere).URL; got != "https://127.0.0.1:8470" {
		t.Errorf("clients get %s", got)
	}
	if host, _ := os.Hostname(); s.PeerURL(everywhere) != "https://"+host+":8470" {
		t.Errorf("peers get %s", s.PeerURL(everywhere))
	}
	if got := s.PeerURL(&net.TCPAddr{IP: net.IPv6loopback, Port: 1}); got != "https://[::1]:1" {
		t.Errorf("peers get %s", got)
	}
}
