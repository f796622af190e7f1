package persistence

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/internal/postgres"
)

// mixedFleet has the tenants default, with that pool, and blue, with h100 too.
//
//	h0 default, no facts     h1 default, arm64, no GPU     h2 default, 4 GPUs and much memory
//	h3 h100, 8 GPUs          h4 h100, 8 GPUs               h5 secret, 16 GPUs
func mixedFleet(t *testing.T) *bench {
	b := newBench(t)
	b.readyHosts(6)
	for host, pool := range map[string]string{"h3": "h100", "h4": "h100", "h5": "secret"} {
		b.must(b.Commit(b.turn(host, lifecycle.Configure{HostFields: spec.HostFields{Pool: spec.Some(pool)}})))
	}
	b.exec(`
		INSERT INTO tenants (name, pools) VALUES ('blue', '{default,h100}');
		INSERT INTO hardware_kinds VALUES ('h1', '{"arch": "arm64", "gpus": 0, "memoryGiB": 256}'),
			('h2', '{"arch": "amd64", "gpus": 4, "memoryGiB": 4096}'), ('h5', '{"arch": "amd64", "gpus": 16}'),
			('h3', '{"arch": "amd64", "gpus": 8, "memoryGiB": 2048, "gpuModel": "NVIDIA H100"}');
		UPDATE hosts SET kind = replace(name, 'h4', 'h3') WHERE name <> 'h0'`)
	return b
}

// order is an allocation by a tenant, unless it is an operator's.
type order struct {
	tenant, host, pool, requires, arch string
	selector                           spec.Labels
	count                              int
	operator                           bool
}

func (b *bench) requirements(text string) spec.Requirements {
	b.t.Helper()
	requires, refusal := spec.ParseRequirements("requires", strings.Fields(text))
	if refusal != nil {
		b.t.Fatal(refusal)
	}
	return requires
}

// place gives the hosts that an order gets, or its refusal.
func (b *bench) place(o order) string {
	b.t.Helper()
	a := b.allocation(o.tenant)
	for i := range max(1, o.count) {
		a.Names = append(a.Names, fmt.Sprint("i", b.count(`instances`)+i))
	}
	a.Host, a.Pool, a.Selector, a.Requires = o.host, o.pool, o.selector, b.requirements(o.requires)
	a.ByOperator = o.operator
	if o.arch != "" {
		a.Spec = lifecycle.InstanceSpec{Image: &lifecycle.Image{Name: "os", URL: "http://127.0.0.1:1/os", Arch: o.arch}}
	}
	hosts, err := b.Allocate(b.t.Context(), a)
	if err != nil {
		return err.Error()
	}
	return strings.Join(postgres.Column(hosts, func(h lifecycle.Host) string { return h.Name }), " ")
}

func TestWhichHostsAnOrderGets(t *testing.T) {
	for name, c := range map[string]struct {
		setUp string
		order order
		want  string
	}{
		"any of the tenant's pools": {``, order{tenant: "blue", count: 5}, "h0 h1 h2 h3 h4"},
		"a pool":                    {``, order{tenant: "blue", pool: "h100"}, "h3"},
		"the first that suits":      {``, order{tenant: "blue", requires: "gpus>=1"}, "h2"},
		"a batch of several kinds":  {``, order{tenant: "blue", requires: "gpus>=1", count: 3}, "h2 h3 h4"},
		"unknown is not zero":       {``, order{tenant: "blue", requires: "gpus<1"}, "h1"},
		"with a selector": {
			``, order{tenant: "blue", requires: "gpuModel~h100", selector: spec.Labels{"half": "0"}}, "h4"},
		"a named host":             {``, order{tenant: "blue", host: "h4", pool: "h100", requires: "gpus=8"}, "h4"},
		"an operator names any":    {``, order{tenant: "default", host: "h5", operator: true}, "h5"},
		"an image's arch, or none": {``, order{tenant: "default", arch: "amd64", count: 2}, "h0 h2"},
		"its own data first": {
			`UPDATE hosts SET data_owner = 'blue' WHERE name = 'h4'`, order{tenant: "blue", requires: "gpus>=1"}, "h4"},
		"critical last": {
			`UPDATE hosts SET critical = true, data_owner = 'default' WHERE name = 'h0'`,
			order{tenant: "default", count: 2}, "h1 h2"},
		"critical last of several kinds": {
			`UPDATE hosts SET critical = true WHERE name IN ('h2', 'h3')`, order{tenant: "blue", requires: "gpus>=1"}, "h4"},
		"critical rather than none": {`UPDATE hosts SET critical = true`, order{tenant: "default"}, "h0"},
	} {
		t.Run(name, func(t *testing.T) {
			b := mixedFleet(t)
			b.exec(c.setUp)
			if got := b.place(c.order); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestARefusalNamesTheNeedThatFailed(t *testing.T) {
	b := mixedFleet(t)
	b.exec(`INSERT INTO tenants (name, pools) VALUES ('none', '{}'), ('early', '{b200}')`)
	b.place(order{tenant: "blue", host: "h3"})
	b.exec(`UPDATE hosts SET data_owner = 'gone' WHERE name = 'h4'`)
	const unread = "; of some hosts these facts are not known yet: "
	for _, c := range []struct {
		order order
		want  string
	}{
		{order{tenant: "none"}, ": tenant none may rent from no pool; ask an operator for more"},
		{order{tenant: "early"}, ": none is registered in pool b200"},
		{order{tenant: "default", pool: "h100"},
			": tenant default has no pool of this name, only pool default; ask an operator for more"},
		{order{tenant: "default", pool: "h100", operator: true},
			": tenant default has no pool of this name, only pool default; name a host, or give the tenant the pool with: " +
				"reeve tenant update default --pools default,h100"},
		{order{tenant: "blue", selector: spec.Labels{"half": "2"}}, ": none has the labels of the selector"},
		{order{tenant: "blue", pool: "h100", requires: "gpus>8 arch=amd64 memoryGiB<1"},
			": none meets gpus>8 or memoryGiB<1"},
		{order{tenant: "blue", requires: "gpus>8"}, ": none meets gpus>8" + unread + "gpus"},
		{order{tenant: "blue", requires: "gpus=8 memoryGiB=4096"},
			": none meets gpus=8 and memoryGiB=4096 together" + unread + "gpus, memoryGiB"},
		{order{tenant: "blue", requires: "gpus=4", selector: spec.Labels{"half": "1"}},
			": none with the labels of the selector meets gpus=4"},
		{order{tenant: "blue", pool: "h100", arch: "arm64"}, ": none has the image's arch, arm64"},
		{order{tenant: "blue", pool: "h100", requires: "gpus=8"},
			"; the hosts that match are: " + obstacles[othersData] + "; in use"},
		{order{tenant: "blue", pool: "h100", requires: "gpus=8", operator: true},
			"; the hosts that match are: 1 " + obstacles[othersData] + "; 1 in use"},
		{order{tenant: "default", count: 4}, " for all 4 instances, so none was created: fewer hosts than that match"},
		{order{tenant: "early", requires: "gpus=16", operator: true},
			": none is registered in pool b200; hosts that match are free in pool secret, which tenant early lacks: " +
				"name a host, or give the tenant the pool with: reeve tenant update early --pools b200,secret"},
		{order{tenant: "blue", host: "h2", pool: "h100"}, ": h2 is in pool default, not h100"},
		{order{tenant: "blue", host: "h2", requires: "gpus=8", operator: true}, ": h2 does not meet gpus=8"},
		{order{tenant: "blue", host: "h0", requires: "gpus=8"},
			": h0 does not meet gpus=8, since its fact gpus is not known yet"},
		{order{tenant: "blue", host: "h1", arch: "amd64"}, ": h1 is arm64, and the image is for amd64"},
		{order{tenant: "blue", host: "h3"}, ": h3 is in use"},
	} {
		if got := b.place(c.order); got != "no free host"+c.want {
			t.Errorf("%+v\n got %s\nwant no free host%s", c.order, got, c.want)
		}
	}
}

func TestOnlyAnOperatorThatNamesItGetsAHostInMaintenance(t *testing.T) {
	b := mixedFleet(t)
	b.must(b.Commit(b.turn("h3", setMaintenance())))
	for _, o := range []order{
		{tenant: "blue", host: "h3"}, {tenant: "blue", selector: spec.Labels{"half": "1"}, pool: "h100", operator: true},
	} {
		if got := b.place(o); !strings.HasSuffix(got, "in maintenance") {
			t.Errorf("%+v gives %s", o, got)
		}
	}
	if got := b.place(order{tenant: "default", host: "h3", operator: true}); got != "h3" {
		t.Errorf("a burn-in gives %s", got)
	}
}

func TestATenantCannotTellThatOtherPoolsExist(t *testing.T) {
	b := mixedFleet(t)
	b.place(order{tenant: "default", count: 3})
	seen := func() (answers []string) {
		for _, o := range []order{
			{}, {count: 2}, {pool: "secret"}, {host: "h5"}, {host: "h5", pool: "secret"}, {host: "h5", pool: "default"},
			{host: "h5", requires: "gpus=1"}, {requires: "gpus=16"}, {requires: "gpuModel~H100"}, {arch: "arm64"},
			{selector: spec.Labels{"half": "1"}}, {selector: spec.Labels{"half": "1"}, requires: "gpus>=8"},
		} {
			o.tenant = "default"
			answers = append(answers, b.place(o))
		}
		return append(answers, b.capacity(CapacityFilter{Tenant: "default"}),
			b.capacity(CapacityFilter{Tenant: "default", Pool: "secret"}))
	}
	with := seen()
	b.exec(`DELETE FROM hosts WHERE pool <> 'default'; DELETE FROM hardware_kinds WHERE id IN ('h3', 'h5')`)
	if without := seen(); !slices.Equal(with, without) {
		t.Errorf("with other pools:\n%s\nwithout:\n%s", strings.Join(with, "\n"), strings.Join(without, "\n"))
	}
}

func TestAPoolThatIsTakenAwayDuringAnOrderIsNotRentedFrom(t *testing.T) {
	b := mixedFleet(t)
	b.place(order{tenant: "blue", host: "h3"})
	a := b.allocation("blue", "late")
	a.Pool, a.AwaitTurn = "h100", func() error {
		_, err := b.Identity.SetPools(t.Context(), actors.Caller{}, "blue", []string{"default"})
		return err
	}
	if _, err := b.Allocate(t.Context(), a); refusalCode(err) != spec.CodeNoFreeHost {
		t.Errorf("the order ended with %v", err)
	}
	if host := b.record("h3").Host; !host.HasInstance() || host.Instance.Deleting {
		t.Error("the instance that was there has ended")
	}
}

func TestConcurrentOrdersGetEverySuitingHostOnce(t *testing.T) {
	b := mixedFleet(t)
	requires := b.requirements("gpus>=1")
	ends := b.race(12, func(i int) Allocation {
		a := b.allocation("blue", fmt.Sprint("i", i))
		a.Requires = requires
		return a
	})
	if ends["<nil>"] != 3 || ends["no-free-host"] != 9 || b.count(`instances WHERE host IN ('h2', 'h3', 'h4')`) != 3 {
		t.Errorf("the requests ended as %v", ends)
	}
}

// capacity reads every page, of one item each.
func (b *bench) capacity(filter CapacityFilter) string {
	b.t.Helper()
	var items []string
	for page := (Page{Limit: 1}); ; {
		capacity, err := b.Capacity(b.t.Context(), filter, page)
		b.must(err)
		for _, free := range capacity.Free {
			gpus, _ := json.Marshal(free.Kind.GPUs)
			items = append(items, fmt.Sprintf("%s %dx%s", free.Pool, free.Count, gpus))
		}
		if page.After = capacity.Next; page.After == "" {
			return strings.Join(items, ", ")
		}
	}
}

func TestCapacityIsWhatCouldBeRented(t *testing.T) {
	b := mixedFleet(t)
	expect := func(filter CapacityFilter, want string) {
		t.Helper()
		if got := b.capacity(filter); got != want {
			t.Errorf("%+v gives %q, want %q", filter, got, want)
		}
	}
	expect(CapacityFilter{}, "default 1xnull, default 1x0, default 1x4, h100 2x8, secret 1x16")
	expect(CapacityFilter{Tenant: "blue", Requires: b.requirements("gpus>=4")}, "default 1x4, h100 2x8")
	expect(CapacityFilter{Tenant: "blue", Pool: "h100"}, "h100 2x8")
	expect(CapacityFilter{Tenant: "blue", Requires: b.requirements("gpus>=99")}, "")

	b.place(order{tenant: "blue", host: "h0"})
	b.exec(`UPDATE hosts SET data_owner = 'blue' WHERE name = 'h1'; UPDATE hosts SET format = 99 WHERE name = 'h2';
		UPDATE hosts SET data_owner = 'default' WHERE name = 'h3'`)
	expect(CapacityFilter{Tenant: "blue"}, "default 1x0, h100 1x8")
	expect(CapacityFilter{Tenant: "default"}, "")
	b.exec(`UPDATE tenants SET pools = '{}'`)
	expect(CapacityFilter{Tenant: "blue"}, "")
	b.exec(`UPDATE site SET paused = true`)
	expect(CapacityFilter{}, "")
}

func TestHostsAreListedByPoolAndRequirements(t *testing.T) {
	b := mixedFleet(t)
	for want, filter := range map[string]Filter{
		"h3 h4":    {Pool: "h100"},
		"h3 h4 h5": {Requires: b.requirements("gpus>4")},
		"h1":       {Pool: "default", Requires: b.requirements("gpus!=4")},
		"":         {Requires: b.requirements("nics>0")},
	} {
		var names []string
		_, err := b.ListHosts(t.Context(), filter, Page{Limit: 10}, func(h *lifecycle.Host) { names = append(names, h.Name) })
		if got := strings.Join(names, " "); err != nil || got != want {
			t.Errorf("%+v gives %q, %v", filter, got, err)
		}
	}
}
