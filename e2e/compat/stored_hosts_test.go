//go:build e2e

package compat

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"example.com/reeve/bmc/sim"
)

// hostCase says how the release brings one host into a state, and where the new binary must take it from there.
type hostCase struct {
	name, state string
	// rented gives the host a Ready instance, which runs firstOS, before start is called.
	rented bool
	dpus   int
	start  func(*storedHost)
	hold   func(*storedHost)
	// erasedByBMC starts the case under release_erase = redfish. The others are started under script.
	erasedByBMC bool
	// proceed is what a tenant or an operator asks of the new binary, for a host that would stay as it is.
	proceed func(*storedHost)
	want    outcome
}

// outcome is how a host ends. All but the state is the machine's own account.
type outcome struct {
	state string
	// disk is the installed OS, or blank.
	disk     string
	installs int
	// images counts the firmware images that were sent, and updated says that newFirmware runs.
	images  int
	updated bool
	// booted says that the machine has started or restarted since the upgrade.
	booted bool
}

const (
	firstOS, secondOS = "first-os", "second-os"
	blank             = "blank"
	newFirmware       = "9.9"
)

var (
	installed    = outcome{state: "Assigned/Ready", disk: firstOS, installs: 1, booted: true}
	leftRunning  = outcome{state: "Assigned/Ready", disk: firstOS, installs: 1}
	wiped        = outcome{state: "Ready", disk: blank, installs: 1, booted: true}
	wipedAlready = outcome{state: "Ready", disk: blank, installs: 1}
	updatedFree  = outcome{state: "Ready", disk: blank, images: 1, updated: true, booted: true}
	updatedInUse = outcome{state: "Assigned/Ready", disk: firstOS, installs: 1, images: 1, updated: true, booted: true}
)

var hostCases = []hostCase{
	{name: "registering", state: "Registering", hold: atBMC, want: outcome{state: "Ready", disk: blank}},
	{name: "free", state: "Ready", proceed: rent, want: installed},
	{name: "maintenance", state: "Ready", start: setAside, want: outcome{state: "Ready", disk: blank}},
	{
		name: "power-cycling", state: "PowerCycling", start: powerCycle, hold: atBMC,
		want: outcome{state: "Ready", disk: blank, booted: true},
	},

	{name: "armed", state: "Assigned/WaitingForRebootToReady", start: rent, hold: atBMC, want: installed},
	{
		name: "installing", state: "Assigned/WaitingForProvisioningComplete", start: rent,
		hold: atCall("/installed"), want: installed,
	},
	{
		name: "phoning-home", state: "Assigned/WaitingForProvisioningComplete", start: rent,
		hold: atCall("/phone-home"), want: leftRunning,
	},
	{name: "in-use", state: "Assigned/Ready", rented: true, want: leftRunning},
	{
		name: "update-pending", state: "Assigned/Ready", rented: true, start: askForUpdate,
		proceed: applyUpdates, want: updatedInUse,
	},
	{name: "rebooting", state: "Assigned/Rebooting", rented: true, start: reboot, hold: atBMC, want: installed},

	dpuUpdate("PoweringOnHost", atBMC),
	dpuUpdate("InstallDpuOs", afterWrite("UpdateService")),
	dpuUpdate("PoweringOffHost", atBMC),
	dpuUpdate("PowerDown", atBMC),
	dpuUpdate("WaitingForDpus", atBMC),
	dpuUpdate("VerifyFirmwareVersions", atBMC),
	dpuUpdate("RebootHost", atBMC),

	hostUpdate("InstallFirmware", afterWrite("UpdateService")),
	hostUpdate("PoweringOffHost", atBMC),
	hostUpdate("PowerDown", atBMC),
	hostUpdate("VerifyFirmwareVersions", atBMC),
	{name: "roll-out", state: "HostReprovisioning/PowerDown", start: setBaseline, hold: atBMC, want: updatedFree},

	{name: "releasing", state: "Releasing/PoweringOff", rented: true, start: giveBack, hold: atBMC, want: wiped},
	{
		name: "erasing-drives", state: "Releasing/ErasingDrives", rented: true, erasedByBMC: true, start: giveBack,
		hold: afterWrite("SecureErase"), want: wipedAlready,
	},
	{name: "to-wipe", state: "Releasing/RebootingToErase", rented: true, start: giveBack, hold: atBMC, want: wiped},
	{
		name: "wiping", state: "Releasing/Erasing", rented: true, start: giveBack,
		hold: atCall("/phone-home"), want: wipedAlready,
	},
	{
		name: "wiped", state: "Releasing/PoweringOffAfterErase", rented: true, start: giveBack,
		hold: atBMC, want: wipedAlready,
	},

	{
		name: "install-failed", state: "Failed", start: abortAnInstall, proceed: reinstall,
		want: outcome{state: "Assigned/Ready", disk: secondOS, installs: 1, booted: true},
	},
	{
		name: "update-failed", state: "Failed", start: with(sim.UpdateFails, askForUpdate), proceed: askForUpdate,
		want: outcome{state: "Ready", disk: blank, images: 2, updated: true, booted: true},
	},
	{
		name: "erase-failed", state: "Failed", rented: true, erasedByBMC: true, start: with(sim.EraseFails, giveBack),
		proceed: recoverHost, want: wiped,
	},
}

func dpuUpdate(step string, hold func(*storedHost)) hostCase {
	return hostCase{
		name: "dpu-" + strings.ToLower(step), state: "Reprovisioning/" + step, dpus: 1,
		start: askForUpdate, hold: hold, want: updatedFree,
	}
}

func hostUpdate(step string, hold func(*storedHost)) hostCase {
	return hostCase{
		name: "bios-" + strings.ToLower(step), state: "HostReprovisioning/" + step, rented: true,
		start: func(h *storedHost) {
			askForUpdate(h)
			applyUpdates(h)
		},
		hold: hold, want: updatedInUse,
	}
}

// storedHost is a case with its machine.
type storedHost struct {
	hostCase
	site     *storedSite
	machine  *sim.Machine
	gate     *gate
	instance string
	// bootsBefore is the machine's count at the upgrade.
	bootsBefore int
}

// addHost registers a machine whose BMCs have a password of their own, and a certificate that Reeve pins.
func (s *storedSite) addHost(c hostCase) *storedHost {
	h := &storedHost{hostCase: c, site: s, gate: newGate()}
	password := "password-of-" + c.name
	h.machine = sim.New(sim.Config{
		Number: len(s.hosts) + 1, EntryURL: s.node.BootURL + "/boot.ipxe", DPUs: c.dpus, Password: password,
		Client: &http.Client{Transport: h.gate},
	})
	s.t.Cleanup(h.gate.open)
	s.t.Cleanup(h.machine.Close)
	endpoint := func(bmc *sim.BMC) object {
		server := httptest.NewTLSServer(h.gate.guard(bmc))
		s.t.Cleanup(server.Close)
		return object{
			"address": server.URL, "username": sim.DefaultUsername, "password": password, "tls": "trust-on-first-use",
		}
	}
	dpus := []object{}
	for _, dpu := range h.machine.DPUs() {
		dpus = append(dpus, object{"bmc": endpoint(dpu)})
	}
	if c.state == "Registering" {
		c.hold(h)
	}
	s.operator().do(http.MethodPost, "/hosts", object{
		"name": c.name, "macs": h.machine.MACs(), "bmc": endpoint(h.machine.BMC()), "dpus": dpus,
		"labels": object{"case": c.name}, "bootAddresses": []string{"127.0.0.0/8"},
	})
	return h
}

func (h *storedHost) currentState() (string, error) {
	var host struct{ State string }
	_, err := h.site.node.Call(h.site.t.Context(), http.MethodGet, "/api/v1/hosts/"+h.name, nil, &host)
	return host.State, err
}

func (h *storedHost) awaitState(want string) {
	await(h.site.t, func() error {
		if state, err := h.currentState(); state != want {
			return errors.Join(err, fmt.Errorf("%s is %q in place of %s", h.name, state, want))
		}
		return nil
	})
}

// awaitHeld returns once the host is in its case's state, and cannot leave it.
func (h *storedHost) awaitHeld() {
	await(h.site.t, func() error {
		if h.hold != nil && !h.gate.holding.Load() {
			return fmt.Errorf("%s has not come to its gate in %s", h.name, h.state)
		}
		return nil
	})
	h.awaitState(h.state)
}

// checkOutcome returns an error while the host is not as its case wants. It ends the test if the host has failed.
func (h *storedHost) checkOutcome() error {
	state, err := h.currentState()
	if err != nil {
		return err
	}
	got := h.outcome(state)
	if got == h.want {
		return nil
	}
	err = fmt.Errorf("%s, stored as %s, is %+v in place of %+v: %s", h.name, h.state, got, h.want,
		h.site.operator().do(http.MethodGet, "/hosts/"+h.name+"/explain", nil))
	if state == "Failed" {
		h.site.t.Fatal(err)
	}
	return err
}

func (h *storedHost) outcome(state string) outcome {
	disk := h.machine.Disk()
	if disk.Blank {
		disk.OS = blank
	}
	_, component, bmc := h.firmware()
	return outcome{
		state: state, disk: disk.OS, installs: disk.Installs,
		images: h.acceptedWrites("UpdateService"), updated: bmc.Firmware()[component] == newFirmware,
		booted: h.machine.Status().Boots > h.bootsBefore,
	}
}

// firmware says what an update of this host replaces: that of its DPU if it has one.
func (h *storedHost) firmware() (kind, component string, bmc *sim.BMC) {
	if h.dpus > 0 {
		return "dpu", sim.DPUFirmware, h.machine.DPUs()[0]
	}
	return "host", sim.HostFirmware, h.machine.BMC()
}

func (h *storedHost) acceptedWrites(pathPart string) int {
	count := 0
	for _, bmc := range append(h.machine.DPUs(), h.machine.BMC()) {
		for _, write := range bmc.Writes() {
			if strings.Contains(write.Path, pathPart) && write.Status < http.StatusMultipleChoices {
				count++
			}
		}
	}
	return count
}

// atBMC holds a host at the first BMC call of its state.
func atBMC(h *storedHost) {
	h.gate.stopBMCsWhen(func() (bool, error) {
		state, err := h.currentState()
		return state == h.state, err
	})
}

// afterWrite holds a host once its BMC has begun a task, which the new binary must then follow and not begin again.
func afterWrite(pathPart string) func(*storedHost) {
	return func(h *storedHost) {
		h.gate.stopBMCsWhen(func() (bool, error) { return h.acceptedWrites(pathPart) > 0, nil })
	}
}

// atCall holds a host at a call from its machine, whose URL has a boot token that the release handed out.
func atCall(ending string) func(*storedHost) {
	return func(h *storedHost) { h.gate.holdCall(ending) }
}

func with(fault sim.Fault, start func(*storedHost)) func(*storedHost) {
	return func(h *storedHost) {
		h.machine.Inject(fault)
		start(h)
	}
}

func (h *storedHost) script(os string) string {
	return sim.Script{Images: h.site.images, OS: os, CloudInit: true}.String()
}

func (h *storedHost) order() object {
	return object{
		"name": h.name, "host": h.name, "completion": "phone-home", "labels": object{"case": h.name},
		"ipxeScript": h.script(firstOS), "userData": userData, "networkConfig": networkConfig,
	}
}

func rent(h *storedHost) {
	created := h.site.tenant().withKey(h.name).do(http.MethodPost, "/instances", h.order())
	h.instance = "/instances/" + field(h.site.t, created, "id")
}

func reboot(h *storedHost) {
	h.site.tenant().do(http.MethodPatch, h.instance, object{"triggerReboot": true})
}

func reinstall(h *storedHost) {
	h.site.tenant().do(http.MethodPatch, h.instance,
		object{"rebootWithCustomIpxe": true, "ipxeScript": h.script(secondOS)})
}

func applyUpdates(h *storedHost) {
	h.site.tenant().do(http.MethodPatch, h.instance, object{"applyUpdatesOnReboot": true})
}

func giveBack(h *storedHost) { h.site.tenant().do(http.MethodDelete, h.instance, nil) }

func (h *storedHost) act(action string, body object) {
	h.site.operator().do(http.MethodPost, "/hosts/"+h.name+"/"+action, body)
}

func powerCycle(h *storedHost)   { h.act("power-cycle", nil) }
func recoverHost(h *storedHost)  { h.act("recover", nil) }
func askForUpdate(h *storedHost) { h.act("reprovision", h.update()) }

func (h *storedHost) update() object {
	kind, component, _ := h.firmware()
	return object{
		"kind": kind, "imageUri": sim.FirmwareURL(h.site.images, component, newFirmware),
		"versions": object{component: newFirmware},
	}
}

func setBaseline(h *storedHost) {
	baseline := h.update()
	baseline["selector"] = object{"case": h.name}
	h.site.operator().do(http.MethodPut, "/firmware-baselines/bios", baseline)
}

func setAside(h *storedHost) {
	operator := h.site.operator()
	operator.do(http.MethodPatch, "/hosts/"+h.name, object{"maintenance": true, "desiredPowerState": "on"})
	operator.do(http.MethodPut, "/hosts/"+h.name+"/boot-override", object{"ipxeScript": "#!ipxe\nshell\n", "once": true})
}

func abortAnInstall(h *storedHost) {
	h.machine.Inject(sim.InstallerHangs)
	rent(h)
	await(h.site.t, func() error {
		if h.machine.BMC().Pending(sim.InstallerHangs) {
			return fmt.Errorf("the installer of %s has not started", h.name)
		}
		return nil
	})
	h.act("abort", nil)
}
