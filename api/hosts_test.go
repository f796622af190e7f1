package api

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

func (n *node) awaitHost(name, what string, condition func(wire.Host) bool) (host wire.Host) {
	n.t.Helper()
	eventually(n.t, "the host to be "+what, func() bool {
		host = must(n.admin.Host(n.t.Context(), name))(n.t)
		return condition(host)
	})
	return host
}

func inState(state string) func(wire.Host) bool {
	return func(host wire.Host) bool { return host.State == state }
}

func TestOperatorLooksAfterAHost(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	night := s.as(must(s.admin.CreateOperatorToken(ctx, wire.NewOperatorToken{Name: "night"}))(t).Token)
	machine, registration := s.machine(sim.Config{On: true, OS: "old", DPUs: 1})
	// The name of a route is still a good name for a host.
	const name = "import"
	registration.Name, registration.Labels = name, map[string]string{"a": "1", "b": "2"}
	must(night.AddHost(ctx, registration))(t)
	host := s.awaitHost(name, "taken in", inState("Ready"))
	if !host.Maintenance || host.PowerState != "On" || host.System.Serial == "" || host.Node != "first" ||
		host.PowerToken.Holder != "power-manager" || host.DPUs[0].Name != "dpu0" {
		t.Errorf("a running host was taken in as %+v", host)
	}
	host = must(night.UpdateHost(ctx, name, wire.HostUpdate{
		HostFields: wire.HostFields{
			Labels: map[string]string{"c": "3"}, Maintenance: new(false), BMC: wire.BMCFields{LegacyCiphers: new(true)},
		},
	}))(t)
	if len(host.Labels) != 1 || host.Maintenance || !host.BMC.LegacyCiphers ||
		host.BMC.Address != *registration.BMC.Address || len(host.DPUs) != 1 {
		t.Errorf("after a change: %+v", host)
	}
	if host = must(night.SetBootOverride(ctx, name,
		wire.BootOverride{IPXEScript: idleScript}))(t); host.BootOverride.IPXEScript != idleScript ||
		host.Availability != "boot-override" {
		t.Errorf("under an override: %+v", host)
	}
	if ways := must(night.ExplainHost(ctx, name))(t).WaysOut; len(ways) != 1 ||
		!strings.Contains(ways[0].Command, "boot-override") {
		t.Errorf("the ways out are %+v", ways)
	}
	must(night.ClearBootOverride(ctx, name))(t)
	for _, action := range []lifecycle.ActionID{
		lifecycle.ActionAbort, lifecycle.ActionRecover, lifecycle.ActionAcceptHardware, lifecycle.ActionAcceptCertificate,
	} {
		refused(night.ActOnHost(ctx, name, action))(t, wire.CodeWrongState)
	}

	instance := must(night.Adopt(ctx, name, wire.Adoption{Name: "db"}))(t)
	if instance.Status != wire.StatusReady || instance.Evidence != "adopted" || instance.Tenant != "default" ||
		len(machine.BMC().Writes()) > 0 {
		t.Errorf("adopted as %+v, with the writes %v", instance, machine.BMC().Writes())
	}
	firmware := wire.Reprovision{
		Kind: "dpu", ImageURI: sim.FirmwareURL(s.images(), sim.DPUFirmware, "2.0") + "?signature=secret",
		Versions: map[string]string{sim.DPUFirmware: "2.0"},
	}
	if pending := must(night.Reprovision(ctx, name, firmware))(t).PendingUpdates; len(pending) != 1 ||
		strings.Contains(pending[0].ImageURI, "secret") {
		t.Errorf("pending: %+v", pending)
	}
	if pending := must(night.WithdrawUpdates(ctx, name))(t).PendingUpdates; len(pending) != 0 {
		t.Errorf("after a withdrawal: %+v", pending)
	}
	must(night.Reprovision(ctx, name, firmware))(t)
	if !must(night.Instance(ctx, instance.ID))(t).UpdatePending {
		t.Error("the tenant is not told of the update")
	}
	must(night.UpdateInstance(ctx, instance.ID, wire.InstanceChange{ApplyUpdatesOnReboot: true}))(t)
	if instance = must(night.WaitForInstance(ctx, instance.ID))(t); instance.Status != wire.StatusReady ||
		machine.DPUs()[0].Firmware()[sim.DPUFirmware] != "2.0" {
		t.Errorf("after the update: %+v", instance)
	}

	refused(0, night.RemoveHost(ctx, name, false))(t, wire.CodeWrongState)
	check(t, night.RemoveHost(ctx, name, true))
	refused(night.Host(ctx, name))(t, wire.CodeNotFound)
	if last := must(night.HostEvents(ctx, name, 1))(t).Items; len(last) != 1 || last[0].Kind != "host-removed" ||
		last[0].By != "operator:night" {
		t.Errorf("the last event is %+v", last)
	}
}

func TestForcedRemovalEndsAnInstallAndItsWaits(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	s.rack(1, sim.Config{})
	instance := must(s.admin.CreateInstance(ctx, idle("web")))(t)
	s.awaitHost(instance.Host, "installing", inState("Assigned/WaitingForProvisioningComplete"))
	waits := s.beginWaits(1, adminToken, instance.ID)
	// The second is a retry of the first.
	for range 2 {
		check(t, s.admin.RemoveHost(client.WithIdempotencyKey(ctx, "k"), instance.Host, true))
	}
	if got := (<-waits)[0]; got.status != http.StatusNotFound {
		t.Errorf("the wait got %d %s", got.status, got.body)
	}
}

const inventoryHeader = "name,mac,bmc_address,bmc_username,bmc_password,label.rack\n"

func TestImport(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	machine, registration := s.machine(sim.Config{On: true, OS: "old"})
	row := fmt.Sprintf("a,%s,%s,%s,%s,r1\n", machine.MACs()[0], *registration.BMC.Address, sim.DefaultUsername,
		sim.DefaultPassword)
	file := []byte(inventoryHeader + row)

	faulty := inventoryHeader + row + "b,not-a-mac,http://127.0.0.1:1,u,p,\n" + strings.Replace(row, "a,", "c,", 1)
	var found []string
	for _, fault := range refused(s.admin.ImportHosts(ctx, client.Import{File: []byte(faulty)}))(t,
		wire.CodeInvalid).Errors {
		found = append(found, fmt.Sprint(fault.Line, " ", fault.Field))
	}
	if !slices.Contains(found, "3 mac") || !slices.Contains(found, "4 mac") {
		t.Errorf("the errors are at %q", found)
	}
	if got := must(s.admin.ImportHosts(ctx, client.Import{File: file, DryRun: true}))(t); got.Created != 1 ||
		!got.DryRun || s.count(`SELECT count(*) FROM hosts`) != 0 {
		t.Fatalf("a refused import or a dry run stored something, or got %+v", got)
	}

	must(s.admin.ImportHosts(ctx, client.Import{File: file, Available: true}))(t)
	if s.awaitHost("a", "taken in", inState("Ready")).Maintenance {
		t.Error("a host that was imported as available is in maintenance")
	}
	must(s.admin.UpdateHost(ctx, "a", wire.HostUpdate{
		HostFields: wire.HostFields{Maintenance: new(true), Labels: map[string]string{"rack": "r1", "gpu": "none"}},
	}))(t)
	if got := must(s.admin.ImportHosts(ctx,
		client.Import{File: file, Available: true, Update: true}))(t); got.Unchanged != 1 {
		t.Errorf("a repeat got %+v", got)
	}

	changed := []byte(strings.NewReplacer(sim.DefaultPassword, "next", ",r1", ",r2").Replace(string(file)))
	refused(s.admin.ImportHosts(ctx, client.Import{File: changed}))(t, wire.CodeInvalid)
	want := []wire.HostChange{
		{Name: "a", Fields: []wire.FieldChange{{Field: "bmc.password"}, {Field: "labels.rack", From: "r1", To: "r2"}}},
	}
	for _, dryRun := range []bool{true, false} {
		if got := must(s.admin.ImportHosts(ctx,
			client.Import{File: changed, Update: true, DryRun: dryRun}))(t); !reflect.DeepEqual(got.Changes, want) {
			t.Errorf("the difference is %+v", got.Changes)
		}
	}
	if labels := must(s.admin.Host(ctx, "a"))(t).Labels; labels["rack"] != "r2" || labels["gpu"] != "none" {
		t.Errorf("the labels are %v", labels)
	}

	padded := append(slices.Clone(changed), strings.Repeat(strings.Repeat(" ", 1<<10)+"\n", maxBodyBytes>>10)...)
	if got := must(s.admin.ImportHosts(ctx, client.Import{File: padded}))(t); got.Unchanged != 1 {
		t.Errorf("a file that is larger than other bodies may be got %+v", got)
	}
}

func TestAnImportedRowChangesOnlyWhatItNames(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	_, registration := s.machine(sim.Config{DPUs: 2})
	registration.Name, registration.Labels = "a", map[string]string{"gpu": "h100", "rack": "r1"}
	must(s.admin.AddHost(ctx, registration))(t)
	preview := func(file string, json bool) (wire.Imported, error) {
		return s.admin.ImportHosts(ctx, client.Import{File: []byte(file), JSON: json, Update: true, DryRun: true})
	}
	for file, want := range map[string]string{
		"name,label.rack,label.gpu\na,r2,":      "labels.rack",
		"name,dpu1_bmc_password\na,x":           "dpus.dpu1.bmc.password",
		`[{"name":"a","labels":{"rack":"r2"}}]`: "labels.gpu labels.rack",
	} {
		fields := must(preview(file, file[0] == '['))(t).Changes[0].Fields
		if got := strings.Join(each(fields, func(f wire.FieldChange) string { return f.Field }), " "); got != want {
			t.Errorf("%q changes %s, want %s", file, got, want)
		}
	}
	added := must(preview("name,dpu5_bmc_address\na,http://127.0.0.1:1", false))(t).Changes[0].Fields[0]
	if added.To != "dpu0 dpu1 dpu5" {
		t.Errorf("a new DPU gives %+v", added)
	}
	for file, want := range map[string]string{
		"name,dpu1_bmc_address\na," + *registration.BMC.Address: "dpu1_bmc_address",
		"name,dpu5_bmc_address\na,not an address":               "dpu5_bmc_address",
		"name,label.rack\na," + strings.Repeat("x", 256):        "label.rack",
	} {
		if got := refused(preview(file, false))(t, wire.CodeInvalid).Errors[0].Field; got != want {
			t.Errorf("%q is refused for %s, want %s", file, got, want)
		}
	}
}

func TestLabelEditsThatCrossLoseNothing(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	name := s.rack(1, sim.Config{})[0].Name()
	id := must(s.admin.CreateInstance(ctx, idle("a")))(t).ID
	const editors = 6
	failures := make(chan error)
	for i := range editors {
		key := fmt.Sprint("k", i)
		edit := wire.LabelEdit{SetLabels: map[string]string{key: "v"}}
		go func() {
			_, ofHost := s.admin.UpdateHost(ctx, name, wire.HostUpdate{LabelEdit: edit})
			_, ofInstance := s.admin.UpdateInstance(ctx, id, wire.InstanceChange{LabelEdit: edit})
			_, ofImport := s.admin.ImportHosts(ctx, client.Import{
				File: []byte("name,label.row-" + key + "\n" + name + ",v"), Update: true,
			})
			failures <- errors.Join(ofHost, ofInstance, ofImport)
		}()
	}
	for range editors {
		check(t, <-failures)
	}
	removal := wire.LabelEdit{RemoveLabels: []string{"k0", "absent"}}
	if labels := must(s.admin.UpdateHost(ctx, name,
		wire.HostUpdate{LabelEdit: removal}))(t).Labels; len(labels) != 2*editors-1 || labels["k0"] != "" {
		t.Errorf("the host has %v", labels)
	}
	if labels := must(s.admin.UpdateInstance(ctx, id,
		wire.InstanceChange{LabelEdit: removal}))(t).Labels; len(labels) != editors-1 || labels["k0"] != "" {
		t.Errorf("the instance has %v", labels)
	}
}

func TestADPUEditKeepsTheDPUsThatItDoesNotName(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	_, registration := s.machine(sim.Config{DPUs: 3})
	name := must(s.admin.AddHost(ctx, registration))(t).Name
	update := wire.HostUpdate{KeepOtherDPUs: true, RemoveDPUs: []string{"dpu0"},
		HostFields: wire.HostFields{DPUs: []wire.DPUFields{{Name: "dpu2", BMC: wire.BMCFields{Username: new("other")}}}}}
	got := each(must(s.admin.UpdateHost(ctx, name, update))(t).DPUs, func(dpu wire.DPU) string {
		return dpu.Name + " " + dpu.BMC.Username
	})
	if want := []string{"dpu1 " + sim.DefaultUsername, "dpu2 other"}; !slices.Equal(got, want) {
		t.Errorf("the DPUs are %q, want %q", got, want)
	}
}

func TestADPUWithoutANameGetsAFreeOne(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	_, registration := s.machine(sim.Config{DPUs: 3})
	cards := registration.DPUs
	registration.DPUs = []wire.DPUFields{{Name: "dpu1", BMC: cards[1].BMC}}
	name := must(s.admin.AddHost(ctx, registration))(t).Name
	var host wire.Host
	for _, card := range []wire.DPUFields{cards[0], cards[2]} {
		added := wire.HostFields{DPUs: []wire.DPUFields{{BMC: card.BMC}}}
		host = must(s.admin.UpdateHost(ctx, name, wire.HostUpdate{KeepOtherDPUs: true, HostFields: added}))(t)
	}
	got := each(host.DPUs, func(dpu wire.DPU) string { return dpu.Name + " " + dpu.BMC.Address })
	want := []string{"dpu1 " + *cards[1].BMC.Address, "dpu0 " + *cards[0].BMC.Address, "dpu2 " + *cards[2].BMC.Address}
	if !slices.Equal(got, want) {
		t.Errorf("the DPUs are %q, want %q", got, want)
	}
}

func TestSitePauseWarningsAndStrangers(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	machine := s.rack(1, sim.Config{})[0]
	if site := must(s.admin.PauseSite(ctx))(t); !site.Paused || site.PausedBy != "operator:admin" ||
		site.Hosts["Ready"] != 1 {
		t.Errorf("got %+v", site)
	}
	refused(s.admin.CreateInstance(ctx, idle("web")))(t, wire.CodePaused)
	must(s.admin.ResumeSite(ctx))(t)
	must(s.admin.CreateInstance(ctx, idle("web")))(t)

	warnings := func() int { return len(must(s.admin.Site(ctx))(t).Warnings) }
	alone := warnings()
	s.newTenant("a")
	shared := warnings()
	must(s.admin.UpdateHost(ctx, machine.Name(), wire.HostUpdate{
		HostFields: wire.HostFields{BootAddresses: []string{"127.0.0.1"}},
	}))(t)
	if guarded := warnings(); alone != 0 || shared != 1 || guarded != 0 {
		t.Errorf("warnings: %d with one tenant, %d with two, %d with boot addresses", alone, shared, guarded)
	}

	stranger, registration := s.machine(sim.Config{})
	response, err := http.Get(s.bootURL + "/api/v0/pxe/boot?mac=" + stranger.MACs()[0])
	check(t, err)
	response.Body.Close()
	s.restart()
	if got := must(s.admin.UnknownMachines(ctx))(t).Items; len(got) != 1 || got[0].MAC != stranger.MACs()[0] {
		t.Errorf("the unknown machines are %+v", got)
	}
	must(s.admin.AddHost(ctx, registration))(t)
	if got := must(s.admin.UnknownMachines(ctx))(t).Items; len(got) != 0 {
		t.Errorf("a registered machine is still unknown: %+v", got)
	}
	if nodes := must(s.admin.Nodes(ctx))(t).Items; len(nodes) != 1 || nodes[0].Hosts != 2 || !nodes[0].Alive {
		t.Errorf("the nodes are %+v", nodes)
	}
}
