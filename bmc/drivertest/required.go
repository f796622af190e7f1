package drivertest

import (
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/sim"
)

const allCapabilities = driver.CanSwitchPower | driver.CanOverrideBoot

func testIdentify(t *testing.T, subject Subject) {
	r := newRig(t, subject, sim.Config{Number: 1})
	if r.system.ID == "" || r.system.URI == "" || r.system.Serial == "" || !r.system.Can.Has(allCapabilities) {
		t.Errorf("found %+v, want an id, a URI, a serial and every capability", r.system)
	}
	// A protocol need not show MACs, but those that it shows must be the host's.
	if len(r.system.MACs) > 0 && !slices.Contains(r.system.MACs, spec.MAC(r.machine.MACs()[0])) {
		t.Errorf("found the MACs %v, and the machine has %v", r.system.MACs, r.machine.MACs())
	}
	if again := r.identify(); !reflect.DeepEqual(again, r.system) {
		t.Errorf("found %+v, and then %+v", r.system, again)
	}
	if serial := r.read().Serial; serial != "" && serial != r.system.Serial {
		t.Errorf("a reading has the serial %s, and identification %s", serial, r.system.Serial)
	}
	if r.peer.Inject(sim.SerialSwapped); r.identify().Serial == r.system.Serial {
		t.Error("other hardware has the old serial")
	}
	if writes := r.machine.BMC().Writes(); len(writes) > 0 {
		t.Errorf("reading wrote to the BMC: %+v", writes)
	}
}

func testBootCapability(t *testing.T, subject Subject) {
	subject.need(t, LackCommands)
	newRig(t, subject, sim.Config{}).wantCapabilities(sim.NoBootOverride, driver.CanSwitchPower)
}

func testPowerCapability(t *testing.T, subject Subject) {
	subject.need(t, TellPowerControl)
	newRig(t, subject, sim.Config{}).wantCapabilities(sim.NoResetAction, driver.CanOverrideBoot)
}

func (r *rig) wantCapabilities(fault sim.Fault, left driver.Capabilities) {
	if r.peer.Inject(fault); r.identify().Can != left {
		r.Errorf("under %s the capabilities are %b, want %b", fault, r.identify().Can, left)
	}
	if r.peer.Clear(fault); !r.identify().Can.Has(allCapabilities) {
		r.Errorf("a capability stays lost after %s", fault)
	}
}

func testPower(t *testing.T, subject Subject) {
	r := newRig(t, subject, sim.Config{OS: "linux"})
	for _, step := range []struct {
		command driver.Command
		power   driver.PowerState
		stage   sim.Stage
		boots   int
	}{
		{driver.ForceOff, driver.Off, sim.StageOff, 0}, // It is off already.
		{driver.PowerOn, driver.On, sim.StageRunning, 1},
		{driver.PowerOn, driver.On, sim.StageRunning, 1},
		{driver.WarmRestart, driver.On, sim.StageRunning, 2},
		{driver.GracefulOff, driver.Off, sim.StageOff, 2},
		{driver.PowerOn, driver.On, sim.StageRunning, 3},
		{driver.ForceOff, driver.Off, sim.StageOff, 3},
	} {
		r.reset(step.command)
		r.eventually("the effect of "+string(step.command), func() bool {
			status := r.machine.Status()
			return status.Stage == step.stage && status.Boots == step.boots && r.read().Power == step.power
		})
	}
	_, err := r.driver.Reset(t.Context(), r.access, driver.WarmRestart)
	r.wantError("a restart while off", err, driver.Temporary)
}

// bootWith starts a machine that has an OS under an override, and counts its requests for a boot script.
func bootWith(t *testing.T, subject Subject, override driver.Command, networkFirst bool) (scripts int64) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = w.Write([]byte("#!ipxe\nexit\n"))
	}))
	defer server.Close()
	r := newRig(t, subject, sim.Config{OS: "linux", NetworkFirst: networkFirst, EntryURL: server.URL})
	r.write(setsBootDevice, func() error { return errorOf(r.driver.SetBoot(t.Context(), r.access, override, "")) })
	if boots := r.machine.Status().Boots; boots != 0 {
		t.Error("setting the boot device started the machine")
	}
	r.reset(driver.PowerOn)
	r.awaitStage(sim.StageRunning)
	return requests.Load()
}

func testNetworkBoot(t *testing.T, subject Subject) {
	if scripts := bootWith(t, subject, driver.BootNetwork, false); scripts != 1 {
		t.Errorf("a machine that prefers its disk asked for %d scripts, want 1", scripts)
	}
}

func testDiskBoot(t *testing.T, subject Subject) {
	if scripts := bootWith(t, subject, driver.BootDisk, true); scripts != 0 {
		t.Errorf("a machine that prefers the network asked for %d scripts, want none", scripts)
	}
}
