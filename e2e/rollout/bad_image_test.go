//go:build e2e

package rollout

import (
	"slices"
	"strings"
	"testing"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

func (s *site) setBIOS(more ...string) (string, error) {
	return s.CLI(s.t.Context(), append([]string{"firmware", "set", "nic", "--kind", "host", "--yes", "--wait",
		"--image-uri", sim.FirmwareURL(s.images, sim.HostFirmware, wanted), "--version", sim.HostFirmware + "=" + wanted},
		more...)...)
}

// flashed has a letter for each machine: y if it runs the wanted BIOS.
func (s *site) flashed() (letters string) {
	for _, machine := range s.machines {
		letters += map[bool]string{true: "y", false: "n"}[machine.BMC().Firmware()[sim.HostFirmware] == wanted]
	}
	return letters
}

func TestABIOSThatStopsHostsFromBootingGetsNoFurtherThanItsCanary(t *testing.T) {
	s := newSite(t, 4, sim.UpdateStopsBoot)
	s.rent(3)
	_, err := s.setBIOS("--canary", "1", "--max-concurrent", "4")
	b := s.baseline()
	if err == nil || s.flashed() != "ynnn" || !b.Halted || b.CanariesLeft != 1 {
		t.Fatalf("flashed %s, with %v: %+v", s.flashed(), err, b)
	}
	if failure := s.host(0).Failure; failure == nil || !strings.Contains(failure.Message, "firmware setup") {
		t.Errorf("the canary's failure is %+v", failure)
	}
	if events := s.run("host", "events", s.machines[3].Name(), "-o", "json"); strings.Contains(events, "update-queued") {
		t.Error("the tenant was offered the image")
	}
}

func TestACanaryThatOnlyTheNetworkCanSeeIsHeardBeforeAndAfter(t *testing.T) {
	s := newSite(t, 2, sim.UpdateStopsBoot, sim.NoBootProgress)
	if _, err := s.setBIOS("--canary", "1"); err == nil || s.flashed() != "yn" {
		t.Errorf("flashed %s, with %v", s.flashed(), err)
	}
}

func TestARolloutGoesRackByRack(t *testing.T) {
	s := newSite(t, 4)
	for i, rack := range []string{"r10", "r2", "r10", "r2"} {
		s.label(i, rack)
	}
	if out, err := s.setBIOS("--stage-by", "rack", "--max-concurrent", "4"); err != nil || s.flashed() != "yyyy" {
		t.Fatalf("flashed %s: %s%v", s.flashed(), out, err)
	}
	twoDone := wire.BaselineProgress{Selected: 2, UpToDate: 2}
	if stages := s.baseline().Stages; !slices.Equal(stages, []wire.BaselineStage{
		{Value: "r2", Progress: twoDone}, {Value: "r10", Progress: twoDone},
	}) {
		t.Errorf("the stages are %+v", stages)
	}
	if shown := s.run("firmware", "show", "nic"); strings.Count(shown, "2 of 2") != 2 {
		t.Errorf("the command shows no table of stages:\n%s", shown)
	}
	eventID := func(i int, kind string) int64 {
		history, err := s.api.HostEvents(t.Context(), s.machines[i].Name(), 1000)
		s.must(err)
		return history.Items[slices.IndexFunc(history.Items, func(e wire.Event) bool { return e.Kind == kind })].ID
	}
	if max(eventID(1, "update-finished"), eventID(3, "update-finished")) >
		min(eventID(0, "update-queued"), eventID(2, "update-queued")) {
		t.Error("rack r10 began before rack r2 had ended")
	}
}

func TestATenantCannotRetryAnImageThatWasWithdrawn(t *testing.T) {
	s := newSite(t, 2)
	instance := s.rent(0)
	s.machines[0].Inject(sim.UpdateFails)
	_, err := s.set("nic", wanted, "a")
	s.must(err)
	s.await("the update to be offered", func() bool { return len(s.host(0).PendingUpdates) == 1 })
	retry := func() error {
		_, err := s.CLI(t.Context(), "instance", "reboot", instance.ID, "--apply-updates", "--wait")
		return err
	}
	if retry() == nil {
		t.Fatal("the update did not fail")
	}
	s.run("firmware", "delete", "nic")
	if err := retry(); err == nil || !strings.Contains(err.Error(), "an operator has since stopped it") ||
		s.updated() != "nn" {
		t.Errorf("updated %s, and the retry gives %v", s.updated(), err)
	}
}
