package api

import (
	"net/http"
	"strings"
	"testing"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

func TestARescueEndsInWhatTheInstanceWas(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	machine, token := s.rack(1, sim.Config{})[0], s.newTenant("blue")
	tenant, rescue := s.as(token), wire.Rescue{IPXEScript: "#!ipxe\necho to the rescue\n#" + strings.Repeat("r", 1000)}
	id := must(tenant.CreateInstance(ctx, idle("web")))(t).ID
	refused(tenant.RescueInstance(ctx, id, rescue))(t, wire.CodeWrongState)
	must(tenant.AcceptInstance(ctx, id))(t)
	refused(tenant.UnrescueInstance(ctx, id))(t, wire.CodeWrongState)
	for _, body := range []string{"", "{}"} {
		got := s.send(token, http.MethodPost, "/api/v1/instances/"+id+"/rescue", body)
		if !strings.Contains(got.problem().Detail, "no rescue_script") {
			t.Errorf("the body %q gives %d %s", body, got.status, got.body)
		}
	}

	keyed := client.WithIdempotencyKey(ctx, "k")
	for range 2 {
		if got := must(tenant.RescueInstance(keyed, id, rescue))(t); got.Status != wire.StatusRebooting {
			t.Errorf("on the way in it is %s", got.Status)
		}
	}
	if got := must(tenant.WaitForInstance(ctx, id))(t); got.Status != wire.StatusRescue || got.IPXEScript != idleScript {
		t.Fatalf("got %+v", got)
	}
	s.restart()
	tenant = s.as(token)
	s.awaitScript(machine.MACs()[0], "to the rescue")
	if found := must(tenant.Instances(ctx, client.InstanceFilter{Status: "Rescue"}))(t).Items; len(found) != 1 {
		t.Errorf("the filter finds %d", len(found))
	}

	if got := s.send(token, http.MethodDelete, "/api/v1/instances/"+id+"/rescue", ""); got.status != http.StatusAccepted {
		t.Fatalf("got %d %s", got.status, got.body)
	}
	if got := must(tenant.WaitForInstance(ctx, id))(t); got.Status != wire.StatusReady || got.Evidence != "manual" {
		t.Errorf("got %+v", got)
	}
}
