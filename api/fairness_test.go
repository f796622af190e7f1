package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/fair"
	"example.com/reeve/api/admission"
	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

// lock runs a statement in a transaction that stays open.
func (s *site) lock(statement string) pgx.Tx {
	tx := must(s.sql().Begin(s.t.Context()))(s.t)
	must(tx.Exec(s.t.Context(), statement))(s.t)
	return tx
}

func (s *site) waitingForLocks() int {
	return s.count(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`)
}

func TestOneTenantCannotTakeTheBudgetOfAnotherOrOfAnOperator(t *testing.T) {
	t.Parallel()
	const connections = 448
	s := newSite(t, Options{MaxConnections: connections})
	greedy, modest := s.newTenant("greedy"), s.newTenant("modest")
	limits := s.router.gate.limits
	for _, c := range []struct {
		path, limit string
		budget      *fair.Budget
		// share is what one tenant may take of the units.
		share, units int
	}{
		{"/whoami", "128 MiB", limits.Tenants.Memory, admission.MemoryUnits / 2, admission.MemoryUnits},
		{"/events", "open files", limits.Connections, 343, 392},
		{"/events", "20000 streams", limits.Watches, admission.MaxWatches / 2, admission.MaxWatches},
	} {
		expect := func(token string, status int) {
			t.Helper()
			got := s.send(token, http.MethodGet, wire.BasePath+c.path, "")
			if got.status != status || status == 503 && (got.header.Get("Retry-After") == "" ||
				!strings.Contains(got.body, c.limit)) {
				t.Errorf("%s got %d %s, want %d", c.path, got.status, got.body, status)
			}
			eventually(t, "the request to end", func() bool {
				return slices.Contains([]int{0, c.share, c.units}, c.budget.Used())
			})
		}
		releaseShare := c.budget.Overdraw("tenant:greedy", c.share)
		expect(greedy, 503)
		expect(modest, 200)
		releaseRest := c.budget.Overdraw("tenant:others", c.units-c.share)
		expect(modest, 503)
		expect(adminToken, 200)
		releaseShare()
		releaseRest()
		expect(greedy, 200)
	}
	defer limits.OperatorWatches.Overdraw("", connections/16)()
	defer limits.Connections.Overdraw("operator:admin", 343)()
	if got := s.send(adminToken, http.MethodGet, "/api/v1/events", ""); got.status != http.StatusServiceUnavailable {
		t.Errorf("an operator's streams can take the last connections: got %d", got.status)
	}
	defer limits.Operators.Memory.Overdraw("", admission.MemoryUnits)()
	if got := s.send(adminToken, http.MethodPost, "/api/v1/site/pause", ""); got.status != http.StatusOK {
		t.Errorf("while operators' other requests are refused, a pause got %d %s", got.status, got.body)
	}
}

func TestARequestThatCannotSucceedWaitsForNoLock(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	s.rack(3, sim.Config{})
	tenant := s.as(s.newTenant("a"))
	defer s.lock(`SELECT FROM hosts, tenants FOR UPDATE`).Rollback(ctx)
	batch := wire.NewBatch{NamePrefix: "web", Count: 4, InstanceFields: wire.InstanceFields{IPXEScript: idleScript}}
	refused(tenant.CreateBatch(ctx, batch))(t, wire.CodeNoFreeHost)
	batch.Count, batch.IPXEScript = 3, ""
	refused(tenant.CreateBatch(ctx, batch))(t, wire.CodeInvalid)
}

func TestACallersBatchesUnderWayAreBounded(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	s.rack(2, sim.Config{})
	a, b := s.newTenant("a"), s.newTenant("b")
	batch := func(token string, count int) reply {
		return s.send(token, http.MethodPost, "/api/v1/instances/batch",
			fmt.Sprintf(`{"namePrefix": "web", "count": %d, "completion": "none"}`, count))
	}
	holder, first := s.lock(`SELECT FROM hosts FOR UPDATE`), make(chan reply, 1)
	go func() { first <- batch(a, 2) }()
	eventually(t, "the first batch to wait", func() bool { return s.waitingForLocks() == 1 })
	if got := batch(a, wire.MaxBatch-1); got.status != 503 || !strings.Contains(got.body, "10000 instances") {
		t.Errorf("past the limit: %d %s", got.status, got.body)
	}
	for token, count := range map[string]int{a: wire.MaxBatch - 2, b: wire.MaxBatch} {
		if got := batch(token, count); got.problem().Code != wire.CodeNoFreeHost {
			t.Errorf("within the limit: %d %s", got.status, got.body)
		}
	}
	must(s.as(a).Instances(ctx, client.InstanceFilter{}))(t)
	check(t, holder.Rollback(ctx))
	if got := <-first; got.status != http.StatusCreated {
		t.Errorf("the first batch got %d %s", got.status, got.body)
	}
}

func TestQuotaIsCheckedBeforeUserDataIsParsedOrStored(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	tenant := s.as(must(s.admin.CreateTenant(ctx, wire.NewTenant{Name: "a", HostQuota: new(0)}))(t).Token)
	request := idle("web")
	request.UserData = "#cloud-config\n" + strings.Repeat("[", 10_000)
	refused(tenant.CreateInstance(ctx, request))(t, wire.CodeOverQuota)
	if n := s.count(`SELECT count(*) FROM payloads`); n != 0 {
		t.Errorf("%d payloads were stored", n)
	}
}

func TestATenantWhoseRequestsAreStuckHoldsNobodyElseUp(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	machines := s.rack(2, sim.Config{})
	greedy := must(s.admin.CreateTenant(ctx, wire.NewTenant{Name: "greedy", HostQuota: new(10)}))(t).Token
	modest := s.as(s.newTenant("modest"))
	holder := s.lock(`SELECT FROM hosts WHERE name = '` + machines[0].Name() + `' FOR UPDATE`)
	const flood = 60
	replies := make(chan []reply, 1)
	go func() {
		replies <- together(flood, func(i int) reply {
			return s.send(greedy, http.MethodPost, "/api/v1/instances",
				fmt.Sprintf(`{"name": "i%d", "completion": "none", "host": %q}`, i, machines[0].Name()))
		})
	}()
	eventually(t, "the flood to queue up", func() bool {
		return s.router.gate.limits.Tenants.Memory.Used() == flood && s.waitingForLocks() == 2
	})
	must(s.as(greedy).Instances(ctx, client.InstanceFilter{}))(t)
	request := idle("web")
	request.Host = machines[1].Name()
	must(modest.CreateInstance(ctx, request))(t)
	must(modest.Instances(ctx, client.InstanceFilter{}))(t)
	must(s.admin.RevokeTenantToken(ctx, "greedy"))(t)
	must(s.admin.PauseSite(ctx))(t)
	// Long enough for the queued requests to have their token checked again.
	must(holder.Exec(ctx, `SELECT pg_sleep($1)`, admission.RecheckAfter.Seconds()))(t)
	check(t, holder.Rollback(ctx))
	revoked := 0
	for _, got := range <-replies {
		if got.status == http.StatusUnauthorized {
			revoked++
		}
	}
	if revoked != flood-2 {
		t.Errorf("%d of %d requests ended with their token", revoked, flood)
	}
}

func TestHangingUpDoesNotUndoAnAllocationThatHoldsLocks(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	s.rack(1, sim.Config{})
	tenant := s.as(s.newTenant("a"))
	holder := s.lock(`LOCK instances IN SHARE MODE`)
	calling, hangUp := context.WithCancel(ctx)
	defer hangUp()
	ended := make(chan error)
	go func() {
		_, err := tenant.CreateInstance(calling, idle("web"))
		ended <- err
	}()
	eventually(t, "the allocation to begin writing", func() bool { return s.waitingForLocks() == 1 })
	hangUp()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Fatalf("the caller got %v", err)
	}
	check(t, holder.Rollback(ctx))
	eventually(t, "the instance to be stored", func() bool { return s.count(`SELECT count(*) FROM instances`) == 1 })
}

// longLabels take 64 KiB.
func longLabels() map[string]string {
	labels := map[string]string{}
	for i := range 128 {
		labels[fmt.Sprintf("%0253d", i)] = strings.Repeat("v", 255)
	}
	return labels
}

func TestAPageEndsAtItsBytesAndTheNextGoesOn(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	const events, logBytes = 600, 64 << 10
	s.addEvents("noisy", 40, 0)
	s.addEvents("noisy", events-40, logBytes)
	var sizes []int
	next := int64(1)
	for cursor := ""; len(sizes) == 0 || cursor != ""; {
		got := s.send(adminToken, http.MethodGet, "/api/v1/hosts/noisy/events?limit=5000&cursor="+cursor, "")
		var page wire.List[wire.Event]
		check(t, json.Unmarshal([]byte(got.body), &page))
		for _, event := range page.Items {
			if next++; event.ID != next-1 {
				t.Fatalf("event %d stands where %d should", event.ID, next-1)
			}
		}
		sizes, cursor = append(sizes, len(got.body)), page.Next
	}
	if next != events+1 || len(sizes) != 2 || sizes[0] > maxPageBytes+2*(partBytes+logBytes) {
		t.Errorf("%d events came in pages of %v bytes", next-1, sizes)
	}
}

func TestAnUnreadListHoldsOnePartAndNoPermit(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	const count = 200
	s.rack(count, sim.Config{})
	token := s.newTenant("a")
	made := must(s.as(token).CreateBatch(ctx, wire.NewBatch{NamePrefix: "web", Count: count,
		InstanceFields: wire.InstanceFields{Completion: "none", Labels: longLabels()}}))(t)
	if len(made.Items) != count || len(made.Items[count-1].Labels) != 128 {
		t.Fatalf("the batch shows %d instances", len(made.Items))
	}
	stalled := must(net.Dial("tcp", strings.TrimPrefix(s.url, "http://")))(t)
	defer stalled.Close()
	check(t, stalled.(*net.TCPConn).SetReadBuffer(4096))
	must(fmt.Fprintf(stalled, "GET /api/v1/instances HTTP/1.1\r\nHost: reeve\r\nAuthorization: Bearer %s\r\n\r\n",
		token))(t)
	tenants := s.router.gate.limits.Tenants
	eventually(t, "the list to be charged for one part", func() bool {
		units := tenants.Memory.Used()
		return units > 1 && units < 2*partBytes/admission.BytesPerUnit
	})
	if listed := must(s.as(token).Instances(ctx, client.InstanceFilter{}))(t); len(listed.Items) != count {
		t.Errorf("a list beside it has %d instances", len(listed.Items))
	}
}

func TestALargeAnswerThatDoesNotFitIsRefused(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	s.rack(1, sim.Config{})
	token, request := s.newTenant("a"), idle("web")
	request.IPXEScript += strings.Repeat("#", 200<<10)
	path := "/api/v1/instances/" + must(s.as(token).CreateInstance(ctx, request))(t).ID
	memory := s.router.gate.limits.Tenants.Memory
	eventually(t, "the creation to end", func() bool { return memory.Used() == 0 })
	release := memory.Overdraw("tenant:a", admission.MemoryUnits/2-2)
	if got := s.send(token, http.MethodGet, path, ""); got.problem().Code != wire.CodeUnavailable || got.status != 503 {
		t.Errorf("got %d and %d bytes", got.status, len(got.body))
	}
	release()
	if got := s.send(token, http.MethodGet, path, ""); got.status != http.StatusOK {
		t.Errorf("got %d %s", got.status, got.body)
	}
}
