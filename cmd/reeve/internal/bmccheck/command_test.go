package bmccheck

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/reeve/bmc/redfish"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/cmd/reeve/internal/cli"
)

func runCheck(t *testing.T, input string, args ...string) (string, error) {
	cmd := Command()
	cmd.SilenceUsage, cmd.SilenceErrors = true, true
	var out strings.Builder
	cmd.SetIn(strings.NewReader(input))
	cmd.SetOut(&out)
	cmd.SetErr(io.Discard)
	cmd.SetArgs(args)
	err := cmd.ExecuteContext(t.Context())
	return out.String(), err
}

func serveCheckedBMC(t *testing.T, config sim.Config) (*sim.Machine, string) {
	t.Setenv("REEVE_BMC_USERNAME", sim.DefaultUsername)
	t.Setenv("REEVE_BMC_PASSWORD", "")
	machine := sim.New(config)
	server := httptest.NewServer(machine.BMC())
	t.Cleanup(server.Close)
	t.Cleanup(machine.Close)
	return machine, server.URL
}

func TestCheckTakesEachSourceOfPasswordAndLeavesNoTrace(t *testing.T) {
	machine, address := serveCheckedBMC(t, sim.Config{Faults: []sim.Fault{sim.NoBootOverride}})
	if _, err := runCheck(t, "", address); err == nil || !strings.Contains(err.Error(), "--password-file") {
		t.Fatalf("without a password: %v", err)
	}
	file := filepath.Join(t.TempDir(), "password")
	if err := os.WriteFile(file, []byte(sim.DefaultPassword+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, flag := range []string{
		"--password=" + sim.DefaultPassword, "--password-file=" + file, "--password-stdin", "--output=text",
	} {
		if flag == "--output=text" {
			t.Setenv("REEVE_BMC_PASSWORD", sim.DefaultPassword)
		}
		out, err := runCheck(t, sim.DefaultPassword+"\n", address, flag)
		for _, want := range []string{
			"System 1 (chosen)", machine.MACs()[0], "ForceOff", "SimpleUpdate", sim.FactoryHostVersion, "no boot override",
		} {
			if err != nil || !strings.Contains(out, want) {
				t.Fatalf("%s: %v; want %q in:\n%s", flag, err, want, out)
			}
		}
	}
	if counts := machine.BMC().Counts(); counts.Writes+counts.OpenSessions+counts.FailedLogins != 0 {
		t.Fatalf("the checks left %+v", counts)
	}
}

func TestCheckFailsOnAnOpenChoiceAndShowsIt(t *testing.T) {
	machine, address := serveCheckedBMC(t, sim.Config{})
	t.Cleanup(sim.New(sim.Config{Number: 1, Beside: machine}).Close)
	out, err := runCheck(t, "", address, "--password", sim.DefaultPassword, "-o", "json")
	if err == nil || !strings.Contains(err.Error(), "--system-id: 1, 2") {
		t.Fatal(err)
	}
	var report redfish.Report
	if err := json.Unmarshal([]byte(out), &report); err != nil || report.Usable || len(report.Systems) != 2 {
		t.Fatalf("%v in %s", err, out)
	}
}

func TestCheckKeepsTextAsText(t *testing.T) {
	serveCheckedBMC(t, sim.Config{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w,
			strings.ReplaceAll(`{"Vendor": EVIL, "Id": EVIL, "Model": EVIL, "SerialNumber": EVIL, "Version": EVIL,
			"Members": [{"@odata.id": "/a%1b"}], "UpdateService": {"@odata.id": "/u"}, "FirmwareInventory": {"@odata.id": "/f"},
			"Actions": {"#ComputerSystem.Reset": {"ResetType@Redfish.AllowableValues": [EVIL]}}}`, "EVIL",
				`"x\u001b[2J\u009b\u202e\r"`))
	}))
	defer server.Close()
	out, err := runCheck(t, "", server.URL, "--password", "secret")
	if err == nil || !strings.Contains(out, "x [2J") || strings.ContainsAny(out+err.Error(), "\x1b\u009b\u202e\r") {
		t.Fatalf("%q, %q", out, err)
	}
}

func TestCheckWritesOnlyWhenConfirmed(t *testing.T) {
	machine, address := serveCheckedBMC(t, sim.Config{})
	_, err := runCheck(t, "y\n", address, "--password", sim.DefaultPassword, "--write")
	if cli.ExitCode(err) != 2 || !strings.Contains(err.Error(), "--yes") || machine.BMC().Counts().Requests != 0 {
		t.Fatalf("%v, after %+v", err, machine.BMC().Counts())
	}
}

func TestCheckPutsItsOverrideBack(t *testing.T) {
	for _, fault := range []sim.Fault{
		sim.ETagDialects, sim.SettingsRequired, sim.SettingsDecoy, sim.SushyTools, sim.LegacyFallback,
	} {
		t.Run(string(fault), func(t *testing.T) {
			machine, address := serveCheckedBMC(t, sim.Config{UEFI: true, Faults: []sim.Fault{fault}})
			out, err := runCheck(t, "", address, "--password", sim.DefaultPassword, "--write", "--yes", "-o", "json")
			var report redfish.Report
			if err := cmp.Or(err, json.Unmarshal([]byte(out), &report)); err != nil {
				t.Fatalf("%v in %s", err, out)
			}
			if write := report.Write; !strings.HasPrefix(write.Shown, "Pxe/") || write.After != write.Before ||
				report.Replies.SlowestMs == 0 {
				t.Fatal(out)
			}
			writes := machine.BMC().Writes()
			if last := writes[len(writes)-1]; last.Status != http.StatusNoContent || last.BootTarget == "Pxe" {
				t.Fatalf("the last write was %+v", last)
			}
		})
	}
}
