package api

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

func TestRetriesGetTheFirstResult(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	machines := s.rack(6, sim.Config{})
	running := s.rack(1, sim.Config{On: true, OS: "old"})[0]
	instance := must(s.admin.CreateInstance(ctx, wire.NewInstance{
		Name: "web", InstanceFields: wire.InstanceFields{IPXEScript: idleScript, Host: machines[0].Name()},
	}))(t)
	ended := must(s.admin.CreateInstance(ctx, wire.NewInstance{
		Name: "old", InstanceFields: wire.InstanceFields{IPXEScript: idleScript, Host: machines[1].Name()},
	}))(t)
	second := s.startNode(t, "second")

	requests := []struct {
		request, body string
		status        int
		// effect counts what the request does, which must happen once.
		effect string
	}{
		{"POST /hosts/" + machines[5].Name() + "/power-cycle", "", 202,
			`events WHERE kind = 'state-changed' AND state = 'PowerCycling'`},
		{"POST /instances", `{"name": "one", "ipxeScript": "#!ipxe", "host": "` + machines[2].Name() + `"}`, 201,
			`instances WHERE name = 'one'`},
		{"POST /instances/batch", `{"namePrefix": "many", "count": 2, "ipxeScript": "#!ipxe"}`, 201,
			`instances WHERE name = 'many-2'`},
		{"PATCH /instances/" + instance.ID, `{"rebootWithCustomIpxe": true}`, 200,
			`instances WHERE name = 'web' AND progress -> 'attempt' ->> 'number' = '2'`},
		{"DELETE /instances/" + ended.ID, "", 202, `events WHERE kind = 'delete-accepted'`},
		{"POST /hosts/" + running.Name() + "/adopt", `{"name": "found"}`, 201, `instances WHERE name = 'found'`},
		{"POST /hosts", `{"name": "added", "macs": ["02:ff:00:00:00:01"], "bmc": {"address": "http://127.0.0.1:1"}}`, 201,
			`hosts WHERE name = 'added'`},
		{"POST /hosts/import",
			"name,mac,bmc_address,bmc_username,bmc_password\nlisted,02:ff:00:00:00:02,http://127.0.0.1:2,u,p\n", 200,
			`hosts WHERE name = 'listed'`},
		{"POST /tenants", `{"name": "a"}`, 201, `tenants WHERE name = 'a'`},
		{"POST /tenants/a/token", "", 200, `site WHERE revocations = 1`},
		{"POST /operator-tokens", `{"name": "a"}`, 201, `operator_tokens`},
	}
	send := func(n *node, i int) reply {
		method, path, _ := strings.Cut(requests[i].request, " ")
		got := n.send(adminToken, method, wire.BasePath+path, requests[i].body, keyHeader, requests[i].request)
		// Which node runs a host is no part of a result.
		got.body = owningNode.ReplaceAllString(got.body, "")
		return got
	}
	eventually(t, "the nodes to share the hosts", func() bool {
		return s.count(`SELECT count(*) FROM shards WHERE owner = 'second'`) == 128
	})
	first := make([]string, len(requests))
	for i, r := range requests {
		originals := 0
		for _, got := range together(8, func(try int) (got reply) {
			for got.status = http.StatusServiceUnavailable; got.status == http.StatusServiceUnavailable; {
				got = send([]*node{s.node, second}[try%2], i)
			}
			return got
		}) {
			if first[i] = cmp.Or(first[i], got.body); got.status != r.status || got.body != first[i] {
				t.Errorf("%s got %d %s\nafter %s", r.request, got.status, got.body, first[i])
			}
			if got.header.Get(replayHeader) == "" {
				originals++
			}
		}
		if originals > 1 {
			t.Errorf("%s was carried out %d times", r.request, originals)
		}
	}
	refused(s.admin.WaitForInstance(ctx, ended.ID))(t, wire.CodeNotFound)
	second.stop()
	s.restart()
	for i, r := range requests {
		if got := send(s.node, i); got.status != r.status || got.body != first[i] || got.header.Get(replayHeader) != "true" {
			t.Errorf("after a restart, %s got %d %s\nafter %s", r.request, got.status, got.body, first[i])
		}
		if n := s.count(`SELECT count(*) FROM ` + r.effect); n != 1 {
			t.Errorf("after %s there are %d %s", r.request, n, r.effect)
		}
	}
}

var owningNode = regexp.MustCompile(`"node":"\w*"`)

func TestKeyStandsForOneRequestOfOneCaller(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	a, b := s.newTenant("a"), s.newTenant("b")
	create := func(token, body string) reply {
		return s.send(token, http.MethodPost, "/api/v1/instances", body, keyHeader, "k")
	}
	const body = `{"name": "web", "ipxeScript": "#!ipxe"}`
	if got := create(a, body); got.status != http.StatusConflict {
		t.Fatalf("with no hosts: %d %s", got.status, got.body)
	}
	s.rack(3, sim.Config{})
	first := create(a, body)
	if first.status != http.StatusCreated {
		t.Fatalf("a refusal has used the key up: %d %s", first.status, first.body)
	}
	if got := create(a, `{"ipxeScript":"#!ipxe","name":"web"}`); got.body != first.body {
		t.Errorf("the same request in another order got %s", got.body)
	}
	if got := create(a,
		`{"name": "web", "ipxeScript": "#!ipxe", "userData": "#cloud-config"}`); got.problem().Code != wire.CodeKeyReused {
		t.Errorf("another body got %d %s", got.status, got.body)
	}
	if got := create(b, body); got.status != http.StatusCreated || got.body == first.body {
		t.Errorf("another tenant got %d %s", got.status, got.body)
	}

	keyed := client.WithIdempotencyKey(t.Context(), "k")
	must(s.admin.CreateTenant(keyed, wire.NewTenant{Name: "c"}))(t)
	refused(s.admin.CreateInstance(keyed, idle("web")))(t, wire.CodeKeyReused)
	refused(s.admin.CreateOperatorToken(keyed, wire.NewOperatorToken{Name: "c"}))(t, wire.CodeKeyReused)
	refused(s.admin.CreateInstance(client.WithIdempotencyKey(t.Context(), strings.Repeat("k", maxKeyLength+1)),
		idle("web")))(t, wire.CodeInvalid)

	must(s.sql().Exec(t.Context(),
		`UPDATE receipts SET created_at = now() - interval '25 hours' WHERE scope = 'tenant:a'`))(t)
	s.housekeeper.Prune(t.Context())
	if got := create(a, body); got.problem().Code != wire.CodeTaken {
		t.Errorf("past the key's retention: %d %s", got.status, got.body)
	}
	if got := create(b, body); got.header.Get(replayHeader) != "true" {
		t.Errorf("within the key's retention: %d %s", got.status, got.body)
	}
}
