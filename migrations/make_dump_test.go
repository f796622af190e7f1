package migrations_test

import (
	"bytes"
	"errors"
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
	owner, err := s.Identity.CreateTenant(t.Context(), operator("create-tenant"), tenant, new(100), spec.DefaultPool, pool)
	must(t, err)
	for _, f := range features {
		f.use(s)
	}
	// The dump has only the token's hash, so a label carries the token to the test that opens it.
	labels := spec.Labels{"rack": "r1", tokenLabel: string(owner.Token)}
	for _, state := range lifecycle.States() {
		m := s.newMachine(eraseFor(state))
		m.register(hostFor(state), func(fields *spec.HostFields) {
			dpu := fields.BMC
			dpu.SystemID = spec.Some("dpu-of-" + hostFor(state))
			fields.Labels, fields.DPUs = spec.Some(labels), spec.Some([]spec.DPUFields{{Name: "dpu0", BMC: dpu}})
		})
		m.leadTo(state)
		m.reach(state)
	}
	must(t, s.Rollouts.PutBaseline(t.Context(), baselines.Change{Baseline: rollout.Baseline{Name: "nics",
		Firmware: *newUpdate(lifecycle.UpdateDPUs), Selector: spec.Labels{"rack": "r1"}, MaxConcurrent: 2, MaxFailures: 1}}))
	var dump bytes.Buffer
	_, err = backup.Write(t.Context(), url, *keepAs, &dump)
	must(t, err)
	for table, rows := range rowsOf(t, dump.Bytes()) {
		if rows == 0 {
			t.Errorf("the table %s is empty: add a feature that uses it", table)
		}
	}
	carryOn(t, dump.Bytes())
	if *keepAs != "" && !t.Failed() {
		// A release's dump is never replaced.
		kept, err := os.OpenFile(filepath.Join("testdata", *keepAs+".backup"), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
		must(t, err)
		_, err = dump.WriteTo(kept)
		must(t, errors.Join(err, kept.Close()))
	}
}

// register imports a host with a BMC of its own, which nothing ever calls.
func (m *machine) register(name string, edit func(*spec.HostFields)) {
	m.site.registered++
	fields := spec.HostFields{
		MACs: spec.Some([]string{fmt.Sprintf("02:00:00:00:00:%02x", m.site.registered)}),
		BMC: spec.EndpointFields{
			Address: spec.Some(fmt.Sprint("https://127.0.0.1:", m.site.registered)), SystemID: spec.Some(name),
			Username: spec.Some("admin"), Password: spec.Some[spec.Secret](bmcPassword),
		},
	}
	edit(&fields)
	imported, err := m.site.Import(m.site.t.Context(), persistence.Import{
		Caller: m.caller("import-hosts"), Rows: []persistence.ImportRow{{Name: name, Fields: fields}},
	})
	if err != nil || len(imported.RowErrors) > 0 {
		m.site.t.Fatal(err, imported.RowErrors)
	}
	m.load(name, time.Time{})
}

// operator is the caller of a request to the API, which gets an audit entry.
func operator(action string) actors.Caller {
	return actors.Caller{By: "operator:ada", Origin: &actors.Origin{Action: action, Address: "127.0.0.1"}}
}

func (m *machine) caller(action string) persistence.Caller {
	return persistence.Caller{Env: m.env, Caller: operator(action)}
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
