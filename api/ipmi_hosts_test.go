package api

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

func TestWhatIPMICannotDoIsRefusedAtTheRequest(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	host := "/api/v1/hosts/" + s.rack(1, sim.Config{IPMI: true})[0].Name()
	const update = `{"kind": "host", "imageUri": "http://127.0.0.1:1/bios.bin", "versions": {"BIOS": "2"}}`
	for action, body := range map[string]string{
		"reprovision": update, "erase": `{"method": "redfish"}`, "rotate-password": `{}`,
	} {
		got := s.send(adminToken, http.MethodPost, host+"/"+action, body)
		if got.status/100 != 4 || !strings.Contains(got.body, "IPMI") {
			t.Errorf("%s gives %d: %s", action, got.status, got.body)
		}
	}

	var baseline wire.Baseline
	got := s.send(adminToken, http.MethodPut, "/api/v1/firmware-baselines/bios?dryRun=true", update)
	check(t, json.Unmarshal([]byte(got.body), &baseline))
	if baseline.Phase != "complete" || baseline.Progress.Unsuitable != 1 ||
		!strings.Contains(baseline.Hosts[0].Message, "IPMI") {
		t.Errorf("a baseline would end as %+v", baseline)
	}
}

func TestOneMachineIsNotRegisteredByBothProtocols(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	machine := sim.New(sim.Config{SOL: true})
	addresses := must(s.network.Attach(machine))(t)
	for i, address := range []string{addresses.Host, addresses.Console} {
		body := must(json.Marshal(wire.NewHost{Name: []string{"redfish", "ipmi"}[i], HostFields: wire.HostFields{
			BMC: wire.BMCFields{Address: &address, Username: new(sim.DefaultUsername), Password: new(sim.DefaultPassword)},
		}}))(t)
		if got := s.send(adminToken, http.MethodPost, "/api/v1/hosts", string(body)); got.status != http.StatusCreated {
			t.Fatal(got.body)
		}
	}
	eventually(t, "a duplicate", func() bool {
		return strings.Count(s.send(adminToken, http.MethodGet, "/api/v1/hosts", "").body, `"duplicate-machine"`) == 1
	})
}
