package migrations_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/persistence/backup"
	"example.com/reeve/persistence/pgtest"
)

// A dump in testdata is never made again: when this fails, a migration or a decoder is missing.
func TestTheDumpOfEveryReleaseCarriesOn(t *testing.T) {
	names, err := filepath.Glob("testdata/*.backup")
	if err != nil || len(names) == 0 {
		t.Fatal("no dumps", err)
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			dump, err := os.ReadFile(name)
			must(t, err)
			carryOn(t, dump)
		})
	}
}

// carryOn restores a dump, finds each feature of its release in it, and sees the work of its host in each state through
// to its end.
func carryOn(t *testing.T, dump []byte) {
	file, err := backup.Open(bytes.NewReader(dump), secretKey)
	must(t, err)
	url := pgtest.URL(t)
	restored, err := file.Restore(t.Context(), url)
	must(t, err)
	if len(restored.Hosts) == 0 || len(restored.Hosts) != file.Hosts || len(restored.Warnings) > 0 {
		t.Fatalf("%d of %d hosts were restored: %v", len(restored.Hosts), file.Hosts, restored.Warnings)
	}
	s := openSite(t, url)
	s.dumpedAt = file.CreatedAt
	s.checkRows(rowsOf(t, dump))
	for _, f := range features {
		if f.schema <= file.Schema {
			f.check(s)
		}
	}
	inStates := slices.DeleteFunc(restored.Hosts, func(h lifecycle.Host) bool {
		return strings.HasPrefix(h.Name, featurePrefix)
	})
	if bearer := s.bearer(inStates[0].Spec.Labels[tokenLabel]); !bearer.Tenant || bearer.Name != tenant {
		t.Errorf("the tenant's token gives %+v", bearer)
	}
	if b := s.baseline("nics"); b.Firmware.Versions[component] != newFirmware || b.MaxConcurrent != 2 {
		t.Errorf("the baseline is %+v", b)
	}
	for _, host := range inStates {
		checkStored(t, &host)
		was := stateOf(host.Name)
		m := s.resume(host.Name, eraseFor(was))
		if !slices.Contains([]lifecycle.State{lifecycle.ReprovisioningPoweringOnHost, lifecycle.ReprovisioningInstallDpuOs,
			lifecycle.HostReprovisioningInstallFirmware}, was) {
			m.firmware = newFirmware
		}
		m.send(m.inbox[0])
		m.inbox = m.inbox[1:]
		if was == lifecycle.Failed || was == lifecycle.AssignedLeavingRescue {
			m.reach(lifecycle.Failed)
			m.send(lifecycle.ChangeInstance{InstanceID: host.Instance.ID, Reinstall: true})
		}
		if was == lifecycle.AssignedWaitingForProvisioningComplete {
			m.send(lifecycle.Signal{What: lifecycle.SignalPhoneHome, Token: host.RunningAttempt().Token})
		}
		if was.Workflow() == lifecycle.WorkflowRescue {
			m.runUntil(func(h *lifecycle.Host) bool { return h.Rescue.PhonedHome })
			m.send(lifecycle.Unrescue{InstanceID: host.Instance.ID})
		}
		m.runUntil(func(h *lifecycle.Host) bool { return h.State == lifecycle.Ready || h.State == lifecycle.AssignedReady })
		m.checkOutcome(was, &host)
		if r := s.usageRecords()[host.Instance.ID]; host.HasInstance() &&
			(r.ReadyAt == nil || (r.EndedAt == nil) != m.host().HasInstance()) {
			t.Errorf("%s ended with the usage record %+v", host.Name, r)
		}
	}
}

func checkStored(t *testing.T, host *lifecycle.Host) {
	if host.State != stateOf(host.Name) {
		t.Errorf("%s is in %s", host.Name, host.State)
	}
	if host.Spec.BMC.Password != bmcPassword || host.Spec.DPUs[0].BMC.Password != bmcPassword ||
		host.Spec.Labels["rack"] != "r1" {
		t.Errorf("%s has lost part of its registration", host.Name)
	}
	if host.State == lifecycle.AssignedReady && host.Queue == nil {
		t.Errorf("%s has lost its pending update", host.Name)
	}
	if host.State.Workflow() == lifecycle.WorkflowRescue &&
		(host.Instance.Spec.RescueScript == "" || host.Rescue.Token == "") {
		t.Errorf("%s has lost its rescue script or token", host.Name)
	}
	if order := host.Instance.Spec; host.HasInstance() && (order.Script != script || order.UserData != userData) {
		t.Errorf("%s has lost its script or user data", host.Name)
	}
}

func (m *machine) checkOutcome(was lifecycle.State, before *lifecycle.Host) {
	t, host := m.site.t, m.host()
	rented := was == lifecycle.Failed || strings.HasPrefix(string(was), "Assigned/")
	switch {
	case rented && (host.Instance.ID != before.Instance.ID || host.Instance.Evidence != lifecycle.EvidencePhoneHome ||
		host.Instance.Attempt.Serves != 1):
		t.Errorf("%s ended with the instance %+v", host.Name, host.Instance)
	case !rented && (host.HasInstance() || host.DataOwner != ""):
		t.Errorf("%s ended with an instance, or the data of %q", host.Name, host.DataOwner)
	case strings.Contains(string(was), "Reprovisioning/") && m.firmware != newFirmware:
		t.Errorf("%s ended without its update", host.Name)
	case !strings.HasPrefix(string(was), "Releasing/") && slices.Contains(m.writes, driver.EraseDrive),
		before.Instance.Evidence != "" && rented && was.Workflow() != lifecycle.WorkflowRescue &&
			slices.Contains(m.writes, driver.BootNetwork):
		t.Errorf("%s was erased or installed unasked: %v", host.Name, m.writes)
	}
}
