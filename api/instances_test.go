package api

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

func (s *site) images() string {
	server := httptest.NewServer(&sim.Images{})
	s.t.Cleanup(server.Close)
	return server.URL
}

func TestInstanceFromCreationToItsEnd(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	machine := s.rack(1, sim.Config{EntryURL: s.bootURL + "/boot.ipxe"})[0]
	tenant, images := s.as(s.newTenant("blue")), s.images()

	instance := must(tenant.CreateInstance(ctx, wire.NewInstance{Name: "web", InstanceFields: wire.InstanceFields{
		IPXEScript: sim.Script{Images: images, Broken: true}.String(), Completion: "phone-home"}}))(t)
	instance = must(tenant.WaitForInstance(ctx, instance.ID))(t)
	if instance.Status != wire.StatusFailed || instance.Failure.Reason != "serve-budget" ||
		instance.CustomPXEServeCount != instance.CustomPXEServeLimit {
		t.Fatalf("after a broken script: %+v", instance)
	}
	if ways := must(tenant.ExplainInstance(ctx, instance.ID))(t).WaysOut; len(ways) != 4 ||
		!strings.HasSuffix(ways[0].Command, "--custom-ipxe --ipxe-script FILE") {
		t.Errorf("the tenant's ways out are %+v", ways)
	}
	refused(s.admin.ActOnHost(ctx, machine.Name(), lifecycle.ActionRecover))(t, wire.CodeWrongState)

	must(tenant.UpdateInstance(ctx, instance.ID, wire.InstanceChange{
		RebootWithCustomIPXE: true, IPXEScript: new(sim.Script{Images: images, OS: "good"}.String()),
	}))(t)
	instance = must(tenant.WaitForInstance(ctx, instance.ID))(t)
	if instance.Status != wire.StatusReady || instance.Evidence != "phone-home" || instance.Attempt != 2 ||
		instance.LastSeenAddress != "127.0.0.1" || machine.Disk().OS != "good" {
		t.Fatalf("after a good script: %+v, with the disk %+v", instance, machine.Disk())
	}

	history := must(tenant.InstanceEvents(ctx, instance.ID, 0))(t)
	if first := history.Items[0]; first.Kind != "instance-created" || first.By != "tenant:blue" {
		t.Errorf("the first event is %+v", first)
	}
	if deleted := must(s.admin.DeleteInstance(ctx, instance.ID))(t); deleted.Status != wire.StatusTerminating {
		t.Errorf("a deleted instance is %s", deleted.Status)
	}
	refused(tenant.WaitForInstance(ctx, instance.ID))(t, wire.CodeNotFound)
	refused(tenant.InstanceEvents(ctx, instance.ID, 0))(t, wire.CodeNotFound)
	for event, err := range tenant.Events(ctx, client.Watch{After: &history.Position, InstanceID: instance.ID}) {
		if check(t, err); event.Kind == "delete-accepted" && event.By != "operator" {
			t.Errorf("the tenant is told that %q asked", event.By)
		}
		if event.Status == wire.StatusEnded {
			break
		}
	}

	other := s.as(s.newTenant("green"))
	if problem := refused(other.CreateInstance(ctx, idle("web")))(t,
		wire.CodeNoFreeHost); !strings.Contains(problem.Detail, "cleaned") || strings.Contains(problem.Detail, "blue") {
		t.Errorf("another tenant is told: %s", problem.Detail)
	}
	refused(0, s.admin.DeleteTenant(ctx, "blue"))(t, wire.CodeWrongState)
	must(s.admin.ActOnHost(ctx, machine.Name(), lifecycle.ActionMarkClean))(t)
	must(other.CreateInstance(ctx, idle("web")))(t)
}

func TestConcurrentCreatesGetOneHostEach(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	s.rack(50, sim.Config{})
	nodes, tokens := []*node{s.node, s.startNode(t, "second")}, []string{s.newTenant("a"), s.newTenant("b"), adminToken}
	var created, turnedAway int
	for _, got := range together(200, func(i int) reply {
		return nodes[i%2].send(tokens[i%3], http.MethodPost, "/api/v1/instances",
			fmt.Sprintf(`{"name": "i%d", "ipxeScript": "#!ipxe"}`, i))
	}) {
		switch problem := got.problem(); {
		case got.status == http.StatusCreated:
			created++
		case got.status == http.StatusConflict && problem.Code == wire.CodeNoFreeHost &&
			strings.Contains(problem.Detail, "in use"):
			turnedAway++
		default:
			t.Errorf("got %d %s", got.status, got.body)
		}
	}
	hosts := map[string]bool{}
	for _, instance := range must(s.admin.Instances(t.Context(), client.InstanceFilter{}))(t).Items {
		hosts[instance.Host] = true
	}
	if created != 50 || turnedAway != 150 || len(hosts) != 50 {
		t.Errorf("%d instances on %d hosts, and %d refusals", created, len(hosts), turnedAway)
	}
}

func TestQuotaHoldsUnderConcurrentCreates(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	s.rack(5, sim.Config{})
	tenant := s.as(must(s.admin.CreateTenant(ctx, wire.NewTenant{Name: "a", HostQuota: new(3)}))(t).Token)
	outcomes := map[wire.Code]int{}
	for _, err := range together(12, func(i int) error {
		_, err := tenant.CreateInstance(ctx, idle(fmt.Sprint("i", i)))
		return err
	}) {
		outcomes[client.CodeOf(err)]++
	}
	if itself := must(tenant.Tenant(ctx, "a"))(t); outcomes[wire.CodeOverQuota] != 9 || itself.Instances != 3 {
		t.Fatalf("got %v, and %+v", outcomes, itself)
	}
	must(s.admin.SetQuota(ctx, "a", nil))(t)
	must(tenant.CreateInstance(ctx, idle("more")))(t)
	batch := wire.NewBatch{NamePrefix: "web", Count: 2, InstanceFields: wire.InstanceFields{IPXEScript: idleScript}}
	if problem := refused(tenant.CreateBatch(ctx, batch))(t, wire.CodeNoFreeHost); !strings.Contains(problem.Detail,
		"too few are free") {
		t.Errorf("with one host free, a batch of two is told: %s", problem.Detail)
	}
}

func TestBatchIsAllOrNothing(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	s.rack(4, sim.Config{})
	batch := wire.NewBatch{NamePrefix: "web", Count: 5, InstanceFields: wire.InstanceFields{IPXEScript: idleScript}}
	refused(s.admin.CreateBatch(ctx, batch))(t, wire.CodeNoFreeHost)

	// The batch has written every row but its events when its connection dies.
	holder := must(s.sql().Begin(ctx))(t)
	must(holder.Exec(ctx, `SELECT FROM event_clock FOR UPDATE`))(t)
	const body = `{"namePrefix": "web", "count": 4, "ipxeScript": "#!ipxe"}`
	answer := make(chan reply)
	go func() { answer <- s.send(adminToken, http.MethodPost, "/api/v1/instances/batch", body, keyHeader, "k") }()
	eventually(t, "the batch to reach the lock", func() bool {
		return s.count(`SELECT count(pg_terminate_backend(pid))
			FROM (SELECT DISTINCT pid FROM pg_locks JOIN pg_stat_activity USING (pid)
			WHERE datname = current_database() AND relation = 'receipts'::regclass
				AND mode = 'RowExclusiveLock' AND wait_event_type = 'Lock') batch`) > 0
	})
	got := <-answer
	check(t, holder.Rollback(ctx))
	if left := s.count(`SELECT count(*) FROM instances`); got.status != http.StatusServiceUnavailable || left != 0 {
		t.Fatalf("a batch that was cut off got %d %s, and left %d instances", got.status, got.body, left)
	}

	batch.Count, batch.IPXEScript = 4, "#!ipxe"
	created := must(s.admin.CreateBatch(client.WithIdempotencyKey(ctx, "k"), batch))(t)
	if len(created.Items) != 4 || created.Items[0].Name != "web-1" || created.Items[3].Name != "web-4" {
		t.Fatalf("got %+v", created.Items)
	}
	for event, err := range s.admin.Events(ctx, client.Watch{After: &created.Position}) {
		if check(t, err); event.Kind != "instance-created" || event.InstanceID != created.Items[0].ID {
			t.Errorf("the batch's position is followed by %+v", event)
		}
		break
	}
}

func TestChangeIsCheckedTogetherWithWhatTheInstanceHas(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	s.rack(1, sim.Config{})
	request := idle("a")
	request.UserData, request.Completion = noPhoneHome, "phone-home"
	refused(s.admin.CreateInstance(ctx, request))(t, wire.CodeInvalid)
	request.Completion = "quiet"
	id := must(s.admin.CreateInstance(ctx, request))(t).ID
	refused(s.admin.UpdateInstance(ctx, id, wire.InstanceChange{Completion: new("phone-home")}))(t, wire.CodeInvalid)
	must(s.admin.UpdateInstance(ctx, id, wire.InstanceChange{
		Completion: new("phone-home"), UserData: new(""), RebootWithCustomIPXE: true,
	}))(t)
	// The attempt that is running still needs its phone-home.
	refused(s.admin.UpdateInstance(ctx, id, wire.InstanceChange{Completion: new("quiet"), UserData: new(noPhoneHome)}))(t,
		wire.CodeInvalid)
}

// noPhoneHome is good user data under which cloud-init cannot phone home.
const noPhoneHome = "#cloud-config\ncloud_final_modules: [final_message]\n"
