package ipmi_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/ipmi"
	"example.com/reeve/bmc/ipmi/ipmitest"
)

func TestACheckPutsTheBootDeviceOfOpenIPMIBack(t *testing.T) {
	dir := t.TempDir()
	script, devices := filepath.Join(dir, "chassis"), filepath.Join(dir, "devices")
	for path, text := range map[string]string{devices: "pxe\n", script: fmt.Sprintf(`#!/bin/sh
case "$1 $2" in
"get power") echo power:0 ;;
"get boot") echo "boot:$(tail -n 1 %[1]q)" ;;
"set boot") echo "$3" >>%[1]q ;;
esac
`, devices)} {
		if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	bmc := ipmitest.StartOpenIPMI(t, ipmitest.Machine{ChassisScript: script, Serial: "S1"})
	client, err := ipmi.New(driver.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close(t.Context())
	endpoint := spec.Endpoint{Address: bmc.Address, Username: ipmitest.Username, Password: ipmitest.Password}
	report, err := client.Check(t.Context(), endpoint, ipmi.CheckOptions{Write: true})
	if err != nil || !report.Usable || report.CipherSuite != 3 || report.Systems[0].Serial != "S1" ||
		report.Console.State != ipmi.ConsoleUnavailable {
		t.Fatalf("%v: %+v", err, report)
	}
	set, _ := os.ReadFile(devices) // A failure shows as an empty list.
	if string(set) != "pxe\ndefault\npxe\n" || !report.Write.Restored || !strings.Contains(report.Write.Shown, "Drive") {
		t.Errorf("the boot devices were %q, and the report is %+v", set, report.Write)
	}
}

func TestOpenIPMIIsUsableWithAScriptThatShowsNoBootDevice(t *testing.T) {
	for getBoot, warning := range map[string]string{
		"true": "does not show its boot flags", "echo boot:default": "took the boot override and does not show it",
	} {
		script := filepath.Join(t.TempDir(), "chassis")
		text := "#!/bin/sh\ncase \"$1 $2\" in\n'get power') echo power:0 ;;\n'get boot') " + getBoot + " ;;\nesac\n"
		if err := os.WriteFile(script, []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
		bmc := ipmitest.StartOpenIPMI(t, ipmitest.Machine{ChassisScript: script})
		client, err := ipmi.New(driver.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer client.Close(t.Context())
		endpoint := spec.Endpoint{Address: bmc.Address, Username: ipmitest.Username, Password: ipmitest.Password}
		report, err := client.Check(t.Context(), endpoint, ipmi.CheckOptions{Write: true})
		if err != nil || !report.Usable || !strings.Contains(strings.Join(report.Warnings, "\n"), warning) {
			t.Errorf("with %q, the check gives %v: %+v", getBoot, err, report)
		}
		if _, err := client.SetBoot(t.Context(), driver.Access{Endpoint: endpoint}, driver.BootNetwork, ""); err != nil {
			t.Errorf("with %q: %v", getBoot, err)
		}
	}
}
