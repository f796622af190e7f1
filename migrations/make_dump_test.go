package migrations_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/rollout"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/backup"
	"example.com/reeve/persistence/baselines"
	"example.com/reeve/persistence/pgtest"
)

var keepAs = flag.String("keep-dump", "", "keep today's dump in testdata as that of this `release`")

// hostFor names the host that a dump has in a state, and stateOf is the way back.
func hostFor(state lifecycle.State) string { return strings.ReplaceAll(string(state), "/", ".") }
func stateOf(host string) lifecycle.State  { return lifecycle.State(strings.ReplaceAll(host, ".", "/")) }

func eraseFor(state lifecycle.State) lifecycle.EraseMode {
	if state == lifecycle.ReleasingErasingDrives {
		return lifecycle.EraseRedfish
	}
	return lifecycle.EraseScript
}

func TestTodaysDumpCarriesOn(t *testing.T) {
	url := pgtest.URL(t)
	s := openSite(t, url)
	owner, err := s.Identity.CreateTenant(t.Context(), actors.Caller{}, tenant, new(100))
	must(t, err)
	// The dump has only the token's hash, so a label carries the token to the test that opens it.
	labels := spec.Labels{"rack": "r1", tokenLabel: string(owner.Token)}
	for i, state := range lifecycle.States() {
		m := s.machine(eraseFor(state), time.Now().UTC().Add(-time.Hour).Truncate(time.Second))
		m.register(hostFor(state), i, labels)
		m.leadTo(state)
		m.reach(state)
	}
	must(t, s.Rollouts.PutBaseline(t.Context(), baselines.Change{Baseline: rollout.Baseline{Name: "nics",
		Firmware: *newUpdate(lifecycle.UpdateDPUs), Selector: spec.Labels{"rack": "r1"}, MaxConcurrent: 2, MaxFailures: 1}}))
	var dump bytes.Buffer
	_, err = backup.Write(t.Context(), url, *keepAs, &dump)
	must(t, err)
	carryOn(t, dump.Bytes())
	if *keepAs != "" && !t.Failed() {
		must(t, os.WriteFile(filepath.Join("testdata", *keepAs+".backup"), dump.Bytes(), 0o644))
	}
}

func (m *machine) register(name string, number int, labels spec.Labels) {
	endpoint := func(system string) spec.EndpointFields {
		return spec.EndpointFields{Address: spec.Some("https://127.0.0.1:1"), SystemID: spec.Some(fmt.Sprint(system, number)),
			Username: spec.Some("admin"), Password: spec.Some[spec.Secret](bmcPassword)}
	}
	imported, err := m.site.Import(m.site.t.Context(), persistence.Import{
		Caller: persistence.Caller{Env: m.env}, Rows: []persistence.ImportRow{{
			Name: name, Fields: spec.HostFields{
				MACs: spec.Some([]string{fmt.Sprintf("02:00:00:00:00:%02x", number+1)}), Labels: spec.Some(labels),
				BMC: endpoint("host"), DPUs: spec.Some([]spec.DPUFields{{Name: "dpu0", BMC: endpoint("dpu")}}),
			}}},
	})
	if err != nil || len(imported.RowErrors) > 0 {
		m.site.t.Fatal(err, imported.RowErrors)
	}
	m.load(name, time.Time{})
}

// leadTo asks for what takes a new host through the state.
func (m *machine) leadTo(state lifecycle.State) {
	if state == lifecycle.Registering {
		return
	}
	m.reach(lifecycle.Ready)
	switch family, _, _ := strings.Cut(string(state), "/"); family {
	case "PowerCycling":
		m.send(lifecycle.PowerCycle{})
	case "Inspecting":
		m.send(lifecycle.Inspect{})
	case "Reprovisioning":
		m.send(lifecycle.Reprovision{Update: newUpdate(lifecycle.UpdateDPUs)})
	case "HostReprovisioning":
		m.power = driver.On
		m.send(lifecycle.Reprovision{Update: newUpdate(lifecycle.UpdateHost)})
	case "Assigned":
		m.allocate()
		if state == lifecycle.AssignedReady {
			m.reach(state)
			m.send(lifecycle.Reprovision{Update: newUpdate(lifecycle.UpdateDPUs)})
		}
		if state.Workflow() == lifecycle.WorkflowRescue {
			m.reach(lifecycle.AssignedReady)
			m.send(lifecycle.Rescue{InstanceID: m.host().Instance.ID, Script: script})
		}
		if state == lifecycle.AssignedLeavingRescue {
			m.reach(lifecycle.AssignedWaitingForProvisioningComplete)
			m.send(lifecycle.Abort{})
			m.send(lifecycle.Rescue{InstanceID: m.host().Instance.ID, Script: script})
			m.send(lifecycle.Unrescue{InstanceID: m.host().Instance.ID})
		}
		if state == lifecycle.AssignedRebooting {
			m.reach(lifecycle.AssignedReady)
			m.send(lifecycle.ChangeInstance{InstanceID: m.host().Instance.ID, Reboot: true})
		}
		if state == lifecycle.AssignedWaitingForProvisioningComplete {
			m.runUntil(func(host *lifecycle.Host) bool { return host.Instance.Attempt.Serves == 1 })
		}
	case "Releasing":
		m.allocate()
		m.reach(lifecycle.AssignedReady)
		m.send(lifecycle.Delete{InstanceID: m.host().Instance.ID})
	case "Failed":
		m.allocate()
		m.reach(lifecycle.AssignedWaitingForProvisioningComplete)
		m.send(lifecycle.Abort{})
	}
}

func newUpdate(kind lifecycle.UpdateKind) *lifecycle.Update {
	return &lifecycle.Update{
		Kind: kind, ImageURI: "http://127.0.0.1:1/image", Versions: map[string]string{component: newFirmware},
		Destinations: []string{"/redfish/v1/UpdateService/FirmwareInventory/" + component},
	}
}

func (m *machine) allocate() {
	name := m.host().Name
	_, err := m.site.Allocate(m.site.t.Context(), persistence.Allocation{
		Caller: persistence.Caller{Env: m.env}, Tenant: tenant,
		Names: []string{strings.ToLower(strings.ReplaceAll(name, ".", "-"))}, Host: name,
		Spec: lifecycle.InstanceSpec{Script: script, UserData: userData, Completion: lifecycle.CompletionPhoneHome},
	})
	must(m.site.t, err)
	m.load(name, time.Time{})
}
