package api

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

func hasFacts(host wire.Host) bool { return !host.ReadingHardware }

func codesOf(host wire.Host) []string {
	return each(host.Conditions, func(c wire.Condition) string { return c.Code })
}

func TestFactsOutlastARestartAndGoWithTheirHost(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	machine := s.rack(1, sim.Config{GPUs: 8, On: true, OS: "old"})[0]
	name := machine.Name()
	must(s.admin.UpdateHost(ctx, name, wire.HostUpdate{HostFields: wire.HostFields{Maintenance: new(false)}}))(t)
	machine.Inject(sim.GPUMissing)
	must(s.admin.ActOnHost(ctx, name, "refresh"))(t)
	s.awaitHost(name, "read", hasFacts)
	s.restart()
	hardware, host := must(s.admin.HostHardware(ctx, name))(t), must(s.admin.Host(ctx, name))(t)
	if *hardware.GPUs != 7 || hardware.Sources["gpus"].Source != "bmc" || host.Availability != "blocked" {
		t.Errorf("the host is %s, with %+v", host.Availability, hardware)
	}
	matching := func(requirement string) int {
		return len(must(s.admin.Hosts(ctx, client.HostFilter{Requires: []string{requirement}}))(t).Items)
	}
	if matching("gpus=7") != 1 || matching("gpus>=8") != 0 {
		t.Error("the list goes by other facts")
	}
	refusal := refused(s.admin.Hosts(ctx, client.HostFilter{Requires: []string{"gpu>=8"}}))(t, wire.CodeInvalid)
	if !strings.Contains(refusal.Detail, "memoryGiB") {
		t.Errorf("the refusal does not list the facts: %s", refusal.Detail)
	}
	check(t, s.admin.RemoveHost(ctx, name, false))
	if left := s.count(`SELECT count(*) FROM host_facts`); left != 0 {
		t.Errorf("%d rows of facts are left", left)
	}
}

func TestWhatIsUnknownIsNull(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	must(s.admin.AddHost(t.Context(), wire.NewHost{
		Name: "away", HostFields: wire.HostFields{BMC: wire.BMCFields{Address: new("http://127.0.0.1:1")}},
	}))(t)
	got := s.send(adminToken, http.MethodGet, wire.BasePath+"/hosts/away/hardware", "")
	for _, part := range []string{"cpus", "cores", "memoryGiB", "gpus", "disks", "nics", "firmware"} {
		if !strings.Contains(got.body, `"`+part+`":null`) {
			t.Errorf("%s is not null in %s", part, got.body)
		}
	}
}

func TestAHostLearnsNoMACThatIsAnothers(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	machine, registration := s.machine(sim.Config{})
	must(s.admin.AddHost(ctx, wire.NewHost{Name: "mistyped", HostFields: wire.HostFields{
		MACs: machine.MACs()[:1], BMC: wire.BMCFields{Address: new("http://127.0.0.1:1")},
	}}))(t)
	registration.MACs = nil
	must(s.admin.AddHost(ctx, registration))(t)
	host := s.awaitHost(machine.Name(), "Ready", inState("Ready"))
	if len(host.MACs) > 0 || host.Availability != "blocked" || !strings.Contains(host.Problem, "host mistyped has") {
		t.Errorf("the host has %v, and is %s: %s", host.MACs, host.Availability, host.Problem)
	}
	check(t, s.admin.RemoveHost(ctx, "mistyped", false))
	must(s.admin.ActOnHost(ctx, machine.Name(), "refresh"))(t)
	host = s.awaitHost(machine.Name(), "given MACs", func(h wire.Host) bool { return len(h.MACs) > 0 })
	if !slices.Contains(host.MACs, machine.MACs()[0]) || len(host.Conditions) > 0 {
		t.Errorf("the host has %v, and %v", host.MACs, codesOf(host))
	}
}

func TestAMachineThatLearnsItsMACsKeepsItsLastTenantsData(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	machine, registration := s.machine(sim.Config{Faults: []sim.Fault{sim.NoSerial}})
	must(s.admin.AddHost(ctx, registration))(t)
	s.awaitHost(machine.Name(), "Ready", inState("Ready"))
	must(s.as(s.newTenant("blue")).CreateInstance(ctx, idle("web")))(t)
	check(t, s.admin.RemoveHost(ctx, machine.Name(), true))
	registration.MACs = nil
	must(s.admin.AddHost(ctx, registration))(t)
	if host := s.awaitHost(machine.Name(), "Ready", inState("Ready")); host.DataOwner != "blue" {
		t.Errorf("the disks are said to be %q's", host.DataOwner)
	}
}

func TestAHostThatIsGivenMACsIsNotRentedBeforeItsDataIsKnown(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	machine, registration := s.machine(sim.Config{Faults: []sim.Fault{sim.NoSerial, sim.NoMACs}})
	must(s.admin.AddHost(ctx, registration))(t)
	s.awaitHost(machine.Name(), "Ready", inState("Ready"))
	must(s.as(s.newTenant("blue")).CreateInstance(ctx, idle("web")))(t)
	check(t, s.admin.RemoveHost(ctx, machine.Name(), true))
	registration.MACs, registration.Maintenance = nil, new(false)
	must(s.admin.AddHost(ctx, registration))(t)
	s.awaitHost(machine.Name(), "read", hasFacts)
	s.awaitHost(machine.Name(), "Ready", inState("Ready"))
	red := s.as(s.newTenant("red"))
	machine.Inject(sim.Hang)
	must(s.admin.UpdateHost(ctx, machine.Name(), wire.HostUpdate{HostFields: wire.HostFields{MACs: machine.MACs()}}))(t)
	if refusal := refused(red.CreateInstance(ctx, idle("web")))(t, wire.CodeNoFreeHost); !strings.Contains(
		refusal.Detail, "another tenant's data") {
		t.Errorf("the refusal is %s", refusal.Detail)
	}
}

func TestAnUnknownMachineIsOnlyEverOneHost(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	twins, single := s.rack(2, sim.Config{Serial: "TWIN"}), s.rack(1, sim.Config{Serial: "A+1 B"})[0]
	var uuid string
	check(t, s.sql().QueryRow(ctx, `SELECT uuid FROM hosts WHERE name = $1`, twins[1].Name()).Scan(&uuid))
	want := map[string]string{}
	for mac, c := range map[string]struct{ query, host string }{
		"02:00:00:ff:00:01": {"&serial=A+1%20B", single.Name()},
		"02:00:00:ff:00:02": {"&serial=TWIN", ""},
		"02:00:00:ff:00:03": {"&serial=TWIN&uuid=" + strings.ToUpper(uuid), twins[1].Name()},
		"02:00:00:ff:00:04": {"&serial=&uuid=", ""},
		"02:00:00:ff:00:05": {"&serial=%00%1b%ff&uuid=x-y", ""},
	} {
		response, err := http.Get(s.bootURL + "/api/v0/pxe/boot?mac=" + mac + c.query)
		check(t, err)
		check(t, response.Body.Close())
		want[mac] = c.host
	}
	s.restart()
	machines := must(s.admin.UnknownMachines(ctx))(t).Items
	for _, machine := range machines {
		if machine.Host != want[machine.MAC] || strings.HasSuffix(machine.Command, machine.MAC) != (machine.Host != "") {
			t.Errorf("got %+v, want host %q", machine, want[machine.MAC])
		}
	}
	if len(machines) != len(want) {
		t.Errorf("%d machines are listed", len(machines))
	}
}
