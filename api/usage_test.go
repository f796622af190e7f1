package api

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

func usageOf(t *testing.T, c *client.Client, filter client.UsageFilter) map[string]wire.UsageRecord {
	t.Helper()
	records := map[string]wire.UsageRecord{}
	for _, record := range must(c.Usage(t.Context(), filter))(t).Items {
		records[record.InstanceID] = record
	}
	return records
}

func (s *site) usageRecord(instance wire.Instance) wire.UsageRecord {
	s.t.Helper()
	record, ok := usageOf(s.t, s.admin, client.UsageFilter{})[instance.ID]
	if !ok {
		s.t.Fatalf("%s has no usage record", instance.Name)
	}
	return record
}

func (s *site) usagePage(token, query string) (page wire.Usage) {
	s.t.Helper()
	got := s.send(token, http.MethodGet, wire.BasePath+"/usage?"+query, "")
	if got.status != http.StatusOK {
		s.t.Fatalf("%s gives %d %s", query, got.status, got.body)
	}
	check(s.t, json.Unmarshal([]byte(got.body), &page))
	return page
}

func (s *site) awaitEndOf(instance wire.Instance) {
	s.t.Helper()
	eventually(s.t, instance.Name+" to end", func() bool {
		_, err := s.admin.Instance(s.t.Context(), instance.ID)
		return client.CodeOf(err) == wire.CodeNotFound
	})
}

func TestAUsageRecordFollowsItsInstanceAndOutlivesIt(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	s.rack(1, sim.Config{})
	instance := must(s.admin.CreateInstance(ctx, idle("web")))(t)
	want := wire.UsageRecord{
		InstanceID: instance.ID, Name: "web", Tenant: "default", Host: instance.Host, Pool: "default",
	}
	started := s.usageRecord(instance)
	if want.StartedAt, want.Seconds = started.StartedAt, started.Seconds; started != want ||
		started.StartedAt.Before(instance.CreatedAt) {
		t.Errorf("an instance of %v starts with %+v", instance.CreatedAt, started)
	}

	must(s.admin.AcceptInstance(ctx, instance.ID))(t)
	ready := s.usageRecord(instance)
	if ready.ReadyAt == nil || !ready.ReadyAt.After(ready.StartedAt) {
		t.Fatalf("once Ready, it has %+v", ready)
	}
	must(s.admin.UpdateInstance(ctx, instance.ID, wire.InstanceChange{RebootWithCustomIPXE: true}))(t)
	must(s.admin.AcceptInstance(ctx, instance.ID))(t)

	// A lock keeps the host from being switched off, and so the instance from ending.
	must(s.admin.LockHost(ctx, instance.Host, wire.NewLock{Reason: "smoke"}))(t)
	must(s.admin.DeleteInstance(ctx, instance.ID))(t)
	if locked := s.usageRecord(instance); locked.DeletedAt == nil || locked.EndedAt != nil {
		t.Fatalf("deleted under a lock, it has %+v", locked)
	}
	must(s.admin.UnlockHost(ctx, instance.Host))(t)
	s.awaitEndOf(instance)

	check(t, s.admin.RemoveHost(ctx, instance.Host, true))
	check(t, s.Server.options.Store.Events.Prune(ctx, -time.Hour))
	s.restart()
	ended := s.usageRecord(instance)
	if ended.EndedAt == nil || !ended.ReadyAt.Equal(*ready.ReadyAt) || !ended.EndedAt.After(*ended.DeletedAt) ||
		ended.Seconds != ended.EndedAt.Unix()-ended.StartedAt.Unix() {
		t.Errorf("after its end, it has %+v", ended)
	}
	if events := s.count(`SELECT count(*) FROM events WHERE instance_id <> ''`); events > 0 {
		t.Errorf("%d of its events were not pruned", events)
	}
}

func TestEveryWayToStartAndEndLeavesAUsageRecord(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	running := s.rack(1, sim.Config{On: true, OS: "old"})[0]
	adopted := must(s.admin.Adopt(ctx, running.Name(), wire.Adoption{Name: "db"}))(t)
	if r := s.usageRecord(adopted); r.ReadyAt == nil || !r.ReadyAt.Equal(r.StartedAt) {
		t.Errorf("an adopted instance has %+v", r)
	}
	check(t, s.admin.RemoveHost(ctx, adopted.Host, true))
	if r := s.usageRecord(adopted); r.EndedAt == nil {
		t.Errorf("an instance whose host was removed has %+v", r)
	}

	s.rack(2, sim.Config{})
	batch := wire.NewBatch{NamePrefix: "web", Count: 3, InstanceFields: idle("").InstanceFields}
	refused(s.admin.CreateBatch(ctx, batch))(t, wire.CodeNoFreeHost)
	batch.Count = 2
	failed := must(s.admin.CreateBatch(ctx, batch))(t).Items[0]
	if records := usageOf(t, s.admin, client.UsageFilter{}); len(records) != 3 {
		t.Errorf("a refused batch and one of two leave %+v", records)
	}
	must(s.admin.ActOnHost(ctx, failed.Host, "abort"))(t)
	status := must(s.admin.Instance(ctx, failed.ID))(t).Status
	if r := s.usageRecord(failed); status != wire.StatusFailed || r.ReadyAt != nil || r.EndedAt != nil {
		t.Errorf("an instance that is %s has %+v", status, r)
	}
	must(s.admin.DeleteInstance(ctx, failed.ID))(t)
	s.awaitEndOf(failed)
	if r := s.usageRecord(failed); r.ReadyAt != nil || r.EndedAt == nil {
		t.Errorf("a failed instance ends with %+v", r)
	}
}

func TestNoTenantSeesAnothersUsage(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	s.rack(5, sim.Config{})
	rent := func(token, name string) wire.Instance { return must(s.as(token).CreateInstance(ctx, idle(name)))(t) }
	former := rent(s.newTenant("blue"), "former")
	check(t, s.admin.RemoveHost(ctx, former.Host, true))
	check(t, s.admin.DeleteTenant(ctx, "blue"))
	blue, red := s.newTenant("blue"), s.newTenant("red")
	rent(red, "red-1")
	rent(blue, "blue-1")
	rent(red, "red-2")
	rent(blue, "blue-2")
	billing := must(s.admin.CreateTenantToken(ctx, "blue", wire.NewTenantToken{Name: "billing", ReadOnly: true}))(t).Token

	names := func(token, query string) string {
		var names []string
		for _, r := range s.usagePage(token, query).Items {
			if names = append(names, r.Name); r.TenantDeleted != (r.InstanceID == former.ID) {
				t.Errorf("the record is %+v", r)
			}
		}
		slices.Sort(names)
		return strings.Join(names, " ")
	}
	now := s.usagePage(adminToken, "").AsOf.Format(time.RFC3339Nano)
	for _, c := range []struct{ token, query, want string }{
		{adminToken, "", "blue-1 blue-2 former red-1 red-2"},
		{adminToken, "tenant=blue", "blue-1 blue-2 former"},
		{blue, "", "blue-1 blue-2"},
		{billing, "", "blue-1 blue-2"},
		{blue, "tenant=blue", "blue-1 blue-2"},
		{blue, "tenant=red", ""},
		{blue, "tenant=absent", ""},
		{blue, "from=" + now, "blue-1 blue-2"},
		{blue, "cursor=" + s.usagePage(adminToken, "limit=1").Next, "blue-1 blue-2"},
		{blue, "cursor=" + s.usagePage(red, "limit=1").Next, "blue-1 blue-2"},
		{blue, "tenant=red&cursor=" + s.usagePage(red, "limit=1").Next, ""},
		{red, "", "red-1 red-2"},
	} {
		if got := names(c.token, c.query); got != c.want {
			t.Errorf("%q gives %q, want %q", c.query, got, c.want)
		}
	}
}

// storeUsage writes records of instances that started one a minute from 2020 on. Every other one ran for an hour, and
// the rest still run.
func (s *site) storeUsage(count int) {
	must(s.sql().Exec(s.t.Context(), `
		INSERT INTO usage_records
		SELECT md5(n::text), 'web', 'default', 0, 'h1', 'default', start, NULL, NULL,
		       CASE WHEN n % 2 = 0 THEN start + interval '1h' END
		FROM generate_series(1, $1) n,
		LATERAL (SELECT '2020-01-01 00:00:00.4Z'::timestamptz + n * interval '1m') AS s (start)`, count))(s.t)
}

func TestUsageAddsUpOverPagesAndPeriods(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	const count = wire.MaxPageSize + 100
	s.storeUsage(count)
	whole := must(s.admin.Usage(t.Context(), client.UsageFilter{}))(t)
	left := map[string]int64{}
	for _, r := range whole.Items {
		left[r.InstanceID] = r.Seconds
	}
	if len(left) != count || len(whole.Items) != count {
		t.Fatalf("%d records were listed, of %d instances", len(whole.Items), len(left))
	}
	day := time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC)
	cuts := []time.Time{{}, day, day.Add(400*time.Millisecond + 1), day.Add(90*time.Minute - 1), whole.AsOf}
	for i := range len(cuts) - 1 {
		for id, r := range usageOf(t, s.admin, client.UsageFilter{Period: client.Period{From: cuts[i], To: cuts[i+1]}}) {
			left[id] -= r.Seconds
		}
	}
	for id, seconds := range left {
		if seconds != 0 {
			t.Fatalf("%s has %d s more in the whole than in its parts", id, seconds)
		}
	}
	first := s.usagePage(adminToken, "limit=1&to=2999-01-01")
	second := s.usagePage(adminToken, "limit=2&to=2999-01-01&cursor="+first.Next)
	if r := second.Items[1]; !second.AsOf.Equal(first.AsOf) || r.Seconds != first.AsOf.Unix()-r.StartedAt.Unix() {
		t.Errorf("a list of %v goes on with %+v", first.AsOf, second)
	}
}

func TestThePeriodOfAUsageList(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	s.storeUsage(1)
	for query, seconds := range map[string]int64{
		"from=2020-01-02&to=2020-01-03":                       86400,
		"from=2020-01-02&to=2020-01-02T03:00:00%2B02:00":      3600,
		"from=2020-01-02&to=2020-01-02T03:00:00+02:00":        3600,
		"from=2020-01-02t00:00:00z&to=2020-01-02T00:00:09.9Z": 9,
		"from=0000-01-01&to=2020-01-01T00:02:00Z":             60,
	} {
		if items := s.usagePage(adminToken, query).Items; len(items) != 1 || items[0].Seconds != seconds {
			t.Errorf("%s gives %+v, want %d s", query, items, seconds)
		}
	}
	cursor := func(text string) string { return "cursor=" + base64.RawURLEncoding.EncodeToString([]byte(text)) }
	for query, field := range map[string]string{
		"from=yesterday":                           "from",
		"from=2020-01-02T00:00:00":                 "from",
		"from=2020-01-02+03:00":                    "from",
		"to=2020-02-30":                            "to",
		"to=%00":                                   "to",
		"to=0001-01-01":                            "to",
		"from=2020-01-02&to=2020-01-01":            "to",
		"tenant=%00":                               "tenant",
		cursor("hosts 1 h1"):                       "cursor",
		cursor("usage 1 h1"):                       "cursor",
		cursor("usage 1 9223372036854775807,1,a"):  "cursor",
		cursor("usage 1 1,-9223372036854775807,a"): "cursor",
	} {
		got := s.send(adminToken, http.MethodGet, wire.BasePath+"/usage?"+query, "")
		if p := got.problem(); p.Code != wire.CodeInvalid || len(p.Errors) != 1 || p.Errors[0].Field != field {
			t.Errorf("%s gives %d %s", query, got.status, got.body)
		}
	}
}
