//go:build e2e

// Package rollout tests firmware baselines on the built binary, with simulated machines.
package rollout

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
)

const wanted = "33.0"

type site struct {
	*rig.Node
	t        *testing.T
	api      *client.Client
	machines []*sim.Machine
	images   string
}

// newSite has hosts with one DPU and the label rack=a, but for the last, which is in rack b.
func newSite(t *testing.T, hosts int, faults ...sim.Fault) *site {
	t.Parallel()
	s := &site{
		t: t,
		Node: rig.Run(t, rig.Options{Settings: map[string]string{"bmc_retry_interval": "50ms", "power_poll_interval": "300ms",
			"power_down_wait": "300ms", "power_settle_timeout": "3s", "provisioning_retry_delay": "1s",
			"reprovisioning_step_timeout": "30s"}}),
	}
	s.images = rig.ServeImages(t)
	network := rig.Network(t, sim.NetworkConfig{})
	for i := range hosts {
		s.machines = append(s.machines, sim.New(sim.Config{
			Number: i + 1, DPUs: 1, EntryURL: s.BootURL + "/boot.ipxe", Faults: faults,
			// A long flash outlasts power_settle_timeout.
			Timing: sim.Timing{LongWrite: 5 * time.Second},
		}))
		_, err := network.Attach(s.machines[i])
		s.must(err)
	}
	t.Cleanup(s.expectNoInterruptions)
	s.api = s.Operator(t)
	var inventory bytes.Buffer
	s.must(network.WriteInventory(&inventory))
	_, err := s.api.ImportHosts(t.Context(), client.Import{File: inventory.Bytes()})
	s.must(err)
	for i := range hosts {
		s.label(i, map[bool]string{true: "a", false: "b"}[i < hosts-1])
		// A roll-out passes over a host whose facts are just being stored, and the tests count on its order.
		s.await("the host to be Ready, with its facts", func() bool {
			host := s.host(i)
			return host.State == "Ready" && !host.ReadingHardware
		})
	}
	return s
}

func (s *site) expectNoInterruptions() {
	for _, machine := range s.machines {
		if lost := machine.Interruptions(); len(lost) > 0 {
			s.t.Errorf("%s lost power while it was written to: %v", machine.Name(), lost)
		}
	}
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) await(what string, done func() bool) {
	s.t.Helper()
	for limit := time.Now().Add(3 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(limit) {
			s.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (s *site) label(i int, rack string) {
	_, err := s.api.UpdateHost(s.t.Context(), s.machines[i].Name(), wire.HostUpdate{
		HostFields: wire.HostFields{Labels: map[string]string{"rack": rack}},
	})
	s.must(err)
}

func (s *site) host(i int) wire.Host {
	host, err := s.api.Host(s.t.Context(), s.machines[i].Name())
	s.must(err)
	return host
}

func (s *site) baseline() wire.Baseline {
	baseline, err := s.api.Baseline(s.t.Context(), "nic")
	s.must(err)
	return baseline
}

func (s *site) set(name, version, rack string, more ...string) (string, error) {
	return s.CLI(s.t.Context(), append([]string{"firmware", "set", name, "--kind", "dpu", "--selector", "rack=" + rack,
		"--image-uri", sim.FirmwareURL(s.images, sim.DPUFirmware, version), "--version", sim.DPUFirmware + "=" + version},
		more...)...)
}

func (s *site) run(args ...string) string {
	s.t.Helper()
	out, err := s.CLI(s.t.Context(), args...)
	s.must(err)
	return out
}

// updated has a letter for each machine: y if its DPU runs the wanted version.
func (s *site) updated() (letters string) {
	for _, machine := range s.machines {
		letters += map[bool]string{true: "y", false: "n"}[machine.DPUs()[0].Firmware()[sim.DPUFirmware] == wanted]
	}
	return letters
}

func (s *site) rent(i int) wire.Instance {
	instance, err := s.api.CreateInstance(s.t.Context(), wire.NewInstance{Name: "web", InstanceFields: wire.InstanceFields{
		Host: s.machines[i].Name(), IPXEScript: sim.Script{Images: s.images}.String(), Completion: "phone-home"}})
	s.must(err)
	instance, err = s.api.WaitForInstance(s.t.Context(), instance.ID)
	s.must(err)
	return instance
}

// mostAtOnce is the most hosts that the history shows in an update together.
func (s *site) mostAtOnce() (most int) {
	var events []wire.Event
	for _, machine := range s.machines {
		history, err := s.api.HostEvents(s.t.Context(), machine.Name(), 1000)
		s.must(err)
		events = append(events, history.Items...)
	}
	slices.SortFunc(events, func(a, b wire.Event) int { return int(a.ID - b.ID) })
	updating := map[string]bool{}
	for _, event := range events {
		if delete(updating, event.Host); event.Holder == "dpu-reprovisioning" {
			updating[event.Host] = true
		}
		most = max(most, len(updating))
	}
	return most
}

func TestARolloutKeepsItsPaceThroughAPreviewAPauseAndACrash(t *testing.T) {
	s := newSite(t, 7)
	s.run("host", "maintenance", s.machines[5].Name(), "on")
	out, err := s.set("nic", wanted, "a", "--dry-run")
	if err != nil || !strings.Contains(out, "0 of 6 up to date") ||
		!strings.Contains(out, "expected "+wanted+", actual "+sim.FactoryDPUVersion) {
		t.Errorf("the preview: %s%v", out, err)
	}
	if _, err := s.api.Baseline(t.Context(), "nic"); client.CodeOf(err) != wire.CodeNotFound {
		t.Errorf("the preview stored something: %v", err)
	}
	_, err = s.set("nic", wanted, "a", "--max-concurrent", "2", "--paused")
	s.must(err)
	s.await("the paused baseline to have read its hosts", func() bool { return s.baseline().Progress.Pending == 6 })
	s.run("firmware", "resume", "nic")
	s.await("an update to run", func() bool { return s.baseline().Progress.Updating > 0 })
	s.Kill()
	s.must(s.Start(t.Context()))
	s.await("the free hosts to be updated", func() bool { return s.baseline().Progress.UpToDate == 5 })
	if got, most := s.updated(), s.mostAtOnce(); got != "yyyyynn" || most != 2 {
		t.Errorf("updated %s, and %d at once", got, most)
	}
	s.run("host", "maintenance", s.machines[5].Name(), "off")
	s.run("firmware", "show", "nic", "--wait")
	if out := s.run("firmware"); s.updated() != "yyyyyyn" || !strings.Contains(out, "complete") ||
		!strings.Contains(out, "6/6") {
		t.Errorf("updated %s:\n%s", s.updated(), out)
	}
}

func TestATenantsHostWaitsForItsTenantAndTakesNoSlot(t *testing.T) {
	s := newSite(t, 4)
	instance := s.rent(0)
	out, err := s.set("nic", wanted, "a", "--wait")
	s.await("the update to be pending", func() bool { return len(s.host(0).PendingUpdates) == 1 })
	if err != nil || s.updated() != "nyyn" || !strings.Contains(out, "1 waiting for a tenant") {
		t.Fatalf("updated %s:\n%s%v", s.updated(), out, err)
	}
	s.run("instance", "reboot", instance.ID, "--apply-updates", "--wait", "--yes")
	if disk := s.machines[0].Disk(); s.updated() != "yyyn" || disk.Installs != 1 || s.baseline().Phase != "complete" {
		t.Errorf("updated %s, the disk is %+v, and the baseline %+v", s.updated(), disk, s.baseline())
	}
}

func TestARolloutHaltsAndWithdrawsUntilItIsResumed(t *testing.T) {
	s := newSite(t, 5)
	s.rent(3)
	_, err := s.set("nic", wanted, "a", "--paused")
	s.must(err)
	s.await("the hosts to be read", func() bool { return s.baseline().Progress.Unchecked == 0 })
	s.machines[1].InjectTimes(sim.UpdateFails, 1)
	s.run("firmware", "resume", "nic")
	s.await("the update to have been offered", func() bool {
		return strings.Contains(s.run("host", "events", s.machines[3].Name(), "-o", "json"), "update-queued")
	})
	s.await("the halt to withdraw the offer", func() bool {
		return s.baseline().Halted && len(s.host(3).PendingUpdates) == 0
	})

	s.run("host", "recover", s.machines[1].Name())
	if _, err := s.set("nic", wanted, "a", "--wait"); err == nil || s.updated() != "ynnnn" {
		t.Fatalf("setting it again restarted a halted roll-out: updated %s, %v", s.updated(), err)
	}
	if s.run("firmware", "resume", "nic", "--wait"); s.updated() != "yyynn" {
		t.Errorf("after resuming, updated %s", s.updated())
	}
	s.await("the update to be offered again", func() bool { return len(s.host(3).PendingUpdates) == 1 })
	s.run("firmware", "delete", "nic")
	s.await("the delete to withdraw the offer", func() bool { return len(s.host(3).PendingUpdates) == 0 })
}

func TestBaselinesThatDisagreeAboutAHostAreRefusedOrLeaveItAlone(t *testing.T) {
	s := newSite(t, 2)
	_, err := s.set("nic", wanted, "a", "--paused")
	s.must(err)
	if _, err := s.set("other", "34.0", "a"); err == nil || !strings.Contains(err.Error(), s.machines[0].Name()) {
		t.Errorf("a rival gives %v", err)
	}
	_, err = s.api.PutBaseline(t.Context(), "other", wire.BaselineFields{
		Selector: map[string]string{"row": "1"}, Reprovision: wire.Reprovision{
			Kind: "dpu", ImageURI: sim.FirmwareURL(s.images, sim.DPUFirmware, "34.0"),
			Versions: map[string]string{sim.DPUFirmware: "34.0"}},
	}, false)
	s.must(err)
	_, err = s.api.UpdateHost(t.Context(), s.machines[0].Name(), wire.HostUpdate{
		HostFields: wire.HostFields{Labels: map[string]string{"rack": "a", "row": "1"}},
	})
	s.must(err)
	s.label(1, "a")
	s.run("firmware", "resume", "nic", "--wait")
	if writes := s.machines[0].DPUs()[0].Writes(); len(writes) > 0 || s.updated() != "ny" ||
		s.baseline().Progress.Disputed != 1 {
		t.Errorf("the disputed host got %v; updated %s; %+v", writes, s.updated(), s.baseline())
	}
}

func TestDPUsThatAreOffWithTheirHostAreSwitchedOnToBeRead(t *testing.T) {
	s := newSite(t, 2, sim.DPUBMCUnpowered)
	_, err := s.set("nic", wanted, "a")
	s.must(err)
	s.await("the host to be updated", func() bool { return s.baseline().Phase == "complete" })
	if s.updated() != "yn" {
		t.Errorf("updated %s", s.updated())
	}
}

func TestARolloutWaitsForEachVendorsKindOfFlash(t *testing.T) {
	kinds := []sim.Fault{sim.UpdateScheduled, sim.UpdateInJob, sim.UpdateWithoutTask}
	s := newSite(t, len(kinds)+1)
	for i, kind := range kinds {
		s.machines[i].Inject(kind)
	}
	s.run("firmware", "set", "bios", "--kind", "host", "--selector", "rack=a", "--max-concurrent", "3", "--wait",
		"--image-uri", sim.FirmwareURL(s.images, sim.HostFirmware, wanted), "--version", sim.HostFirmware+"="+wanted)
	for i, kind := range kinds {
		if running := s.machines[i].BMC().Firmware()[sim.HostFirmware]; running != wanted {
			t.Errorf("the roll-out is over, and the machine with %s runs %s", kind, running)
		}
	}
}
