package bmccheck

import (
	"encoding/json"
	"runtime"
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/ipmi"
	"example.com/reeve/bmc/sim"
)

func attachCheckedMachine(t *testing.T, config sim.Config) (*sim.Machine, sim.Addresses) {
	t.Setenv("REEVE_BMC_USERNAME", sim.DefaultUsername)
	t.Setenv("REEVE_BMC_PASSWORD", sim.DefaultPassword)
	network, err := sim.NewNetwork(sim.NetworkConfig{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(network.Close)
	machine := sim.New(config)
	t.Cleanup(machine.Close)
	addresses, err := network.Attach(machine)
	if err != nil {
		t.Fatal(err)
	}
	return machine, addresses
}

func checkOverIPMI(t *testing.T, args ...string) (report ipmi.Report, err error) {
	t.Helper()
	out, err := runCheck(t, "", append(args, "-o", "json")...)
	if unread := json.Unmarshal([]byte(out), &report); unread != nil {
		t.Fatalf("%v; the check gave %v", unread, err)
	}
	return report, err
}

func ipmiClient(t *testing.T, address string) (*ipmi.Client, driver.Access) {
	client, err := ipmi.New(driver.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close(t.Context()) })
	return client, driver.Access{
		Endpoint: spec.Endpoint{Address: address, Username: sim.DefaultUsername, Password: sim.DefaultPassword},
	}
}

func TestCheckOverIPMI(t *testing.T) {
	for fault, want := range map[sim.Fault]string{
		sim.OnlySuite17:    "Cipher suite  17",
		sim.OnlySuite3:     "Cipher suite  3",
		sim.NoFRU:          "shows no serial",
		sim.NoBootOverride: "offers no boot override",
		sim.SOLDisabled:    "Serial over LAN is disabled",
	} {
		t.Run(string(fault), func(t *testing.T) {
			machine, addresses := attachCheckedMachine(t, sim.Config{IPMI: true, Faults: []sim.Fault{fault}})
			out, err := runCheck(t, "", addresses.Host)
			if err != nil || !strings.Contains(out, want) || !strings.Contains(out, "erases by the BMC") {
				t.Errorf("%v; want %q in:\n%s", err, want, out)
			}
			if counts := machine.BMC().Counts(); counts.Writes+counts.OpenSessions > 0 || machine.SOLActive() {
				t.Errorf("the check left %+v", counts)
			}
		})
	}
}

func TestCheckOverIPMIFails(t *testing.T) {
	machine, addresses := attachCheckedMachine(t, sim.Config{IPMI: true, Timing: sim.Timing{POST: time.Hour}})
	machine.PressPowerButton()
	machine.Inject(sim.RefusedDuringPOST)
	for machine.Status().Stage != sim.StagePOST {
		runtime.Gosched()
	}
	for flag, want := range map[string]string{
		"--system-id=1": "is for Redfish", "--password=" + strings.Repeat("p", 21): "20 bytes",
		"--password=wrong": "another password", "--write --yes": "the boot override failed",
	} {
		_, err := runCheck(t, "", append(strings.Fields(flag), addresses.Host)...)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", flag, err, want)
		}
	}
	if counts := machine.BMC().Counts(); counts.FailedLogins != 1 {
		t.Errorf("the checks left %+v", counts)
	}
}

func TestCheckPutsIPMIBootFlagsBack(t *testing.T) {
	_, addresses := attachCheckedMachine(t, sim.Config{IPMI: true})
	for _, want := range []string{"none", "Force PXE, once, in UEFI mode"} {
		report, err := checkOverIPMI(t, addresses.Host, "--write", "--yes")
		if write := report.Write; err != nil || !write.Taken || write.Before != want || write.Shown == want {
			t.Fatalf("%v: %+v", err, write)
		}
		if report, err = checkOverIPMI(t, addresses.Host); err != nil || report.Systems[0].CurrentOverride != want {
			t.Fatalf("%v: %+v", err, report)
		}
		client, access := ipmiClient(t, addresses.Host)
		if _, err := client.SetBoot(t.Context(), access, driver.BootNetwork, ""); err != nil {
			t.Fatal(err)
		}
	}
}

func TestCheckLeavesAConsoleToItsUser(t *testing.T) {
	machine, addresses := attachCheckedMachine(t, sim.Config{SOL: true})
	args := []string{addresses.Host, "--console", addresses.Console}
	if report, err := checkOverIPMI(t, args...); err != nil || report.Console.State != ipmi.ConsoleFree {
		t.Fatalf("%v: %+v", err, report.Console)
	}
	client, access := ipmiClient(t, addresses.Console)
	port, err := client.OpenConsole(t.Context(), access, driver.KeepBacklog)
	if err != nil {
		t.Fatal(err)
	}
	defer port.Close()
	if report, err := checkOverIPMI(t, args...); err != nil || report.Console.State != ipmi.ConsoleInUse {
		t.Fatalf("%v: %+v", err, report.Console)
	}
	machine.WriteSerial([]byte("x"))
	if _, err := port.Read(make([]byte, 1)); err != nil {
		t.Errorf("the console's user has lost it: %v", err)
	}

	_, other := attachCheckedMachine(t, sim.Config{Number: 7, SOL: true, Faults: []sim.Fault{sim.SOLDisabled}})
	out, err := runCheck(t, "", addresses.Host, "--console", other.Console)
	if err == nil || !strings.Contains(err.Error(), "is disabled") || !strings.Contains(out, "that they are one machine") {
		t.Errorf("another machine's disabled console gives %v:\n%s", err, out)
	}
}
