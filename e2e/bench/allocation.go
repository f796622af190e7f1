//go:build bench

package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

const (
	// ordersOfEach is how often each order is timed in each fleet.
	ordersOfEach = 31
	// memorySizes makes that many kinds of host.
	memorySizes = 300
	// The pool h100 has as many free hosts in a large fleet as in a small one, and half of them have eight GPUs.
	freeWithGPUs = 2 * ordersOfEach
)

// orders use up three times ordersOfEach hosts of a fleet.
var orders = []struct {
	what, pool string
	requires   []string
	status     int
}{
	{"allocation by pool and requires that few free hosts meet", "h100",
		[]string{"gpus>=8", "gpuModel~H100", "memoryGiB>=1024"}, http.StatusCreated},
	{"allocation by pool and requires that hundreds of kinds meet", "default",
		[]string{"memoryGiB>=64"}, http.StatusCreated},
	{"allocation of any host", "", nil, http.StatusCreated},
	{"refusal of requires that only rented hosts meet", "", []string{"gpus=2"}, http.StatusConflict},
}

// benchAllocation has two nearly full fleets take turns, so that both meet the same machine.
func benchAllocation(ctx context.Context) {
	hosts := scaled(100_000)
	withFullFleet(ctx, hosts/10, func(small *site, smallToken string) {
		withFullFleet(ctx, hosts, func(large *site, largeToken string) {
			defer suspendGC()()
			for i, order := range orders {
				fields := smallInstance
				fields.Pool, fields.Requires = order.pool, order.requires
				var inSmall, inLarge timings
				for n := range ordersOfEach {
					name := fmt.Sprint("order-", i, "-", n)
					inSmall.took = append(inSmall.took, small.timeOrder(smallToken, name, fields, order.status))
					inLarge.took = append(inLarge.took, large.timeOrder(largeToken, name, fields, order.status))
				}
				atMost(order.what+", against a tenth of the hosts", inLarge.against(inSmall), 2,
					"%s at %s; %s at %s", inLarge, large.occupancy(), inSmall, small.occupancy())
			}
		})
	})
}

func (s *site) timeOrder(token, name string, fields wire.InstanceFields, status int) time.Duration {
	// The host of the order before is restarted meanwhile.
	sleep(s.ctx, 100*time.Millisecond)
	answer := sendOne(s.ctx, s.createRequest(token, name, fields))
	if answer.status != status {
		must(fmt.Errorf("an order for %v got %d in place of %d: %s", fields.Requires, answer.status, status, answer.cause))
	}
	return answer.took
}

func (s *site) occupancy() string {
	return fmt.Sprintf("%.0f hosts of %.0f kinds with %.0f left free", s.number(`SELECT count(*) FROM hosts`),
		s.number(`SELECT count(DISTINCT kind) FROM hosts`),
		s.number(`SELECT count(*) FROM hosts WHERE availability = 'free'`))
}

// withFullFleet gives a site of which one host in fifty is free, and the token of a tenant that has both of its pools.
// The free hosts and one rented host of each kind are simulated machines. The other rented ones are copies of those
// hosts' rows, since an allocation meets them only in the database, and taking them all in would take half an hour.
func withFullFleet(ctx context.Context, hosts int, use func(s *site, token string)) {
	const rented = memorySizes + 2
	free := max(hosts/50, freeWithGPUs+2*ordersOfEach)
	machine := func(n int) sim.Config {
		switch {
		case n == 0:
			return sim.Config{Pool: "h100", GPUs: 2}
		case n == 1 || n >= rented+free-freeWithGPUs:
			return sim.Config{Pool: "h100", GPUs: 4 + 4*(n%2), GPUModel: "NVIDIA H100 80GB HBM3", MemoryGiB: 2048}
		}
		return sim.Config{MemoryGiB: 64 + 16*(n%memorySizes)}
	}
	withSite(ctx, siteOptions{settings: unpolled, hosts: rented + free, machine: machine}, func(s *site) {
		s.register()
		for _, m := range s.machines[:rented] {
			fields := smallInstance
			fields.Host = m.Name()
			got(s.api.CreateInstance(ctx, wire.NewInstance{Name: m.Name(), InstanceFields: fields}))
		}
		s.awaitHosts("Assigned/Ready", rented)
		s.copyRentedHosts(hosts - rented - free)
		use(s, got(s.api.CreateTenant(ctx, wire.NewTenant{Name: "blue", Pools: []string{"default", "h100"}})).Token)
	})
}

// copyRentedHosts gives the copies names that come first, which is the worst for a search in the order of names.
func (s *site) copyRentedHosts(copies int) {
	conn := s.connect()
	defer conn.Close(s.ctx)
	got(conn.Exec(s.ctx, `
		WITH copies AS (
			SELECT i, h, 'copy-' || round || '-' || h.name AS name
			FROM generate_series(1, $1::int / (SELECT count(*) FROM instances) + 1) round,
				instances i JOIN hosts h ON h.name = i.host
			LIMIT $1),
		copied AS (
			INSERT INTO hosts SELECT copy.* FROM copies c, jsonb_populate_record(h, jsonb_build_object('name', c.name)) copy)
		INSERT INTO instances SELECT copy.* FROM copies c,
			jsonb_populate_record(i, jsonb_build_object('id', c.name, 'name', c.name, 'host', c.name)) copy`, max(0, copies)))
	// The server would do this within a minute, in the middle of the measurement.
	got(conn.Exec(s.ctx, `VACUUM ANALYZE`))
	got(conn.Exec(s.ctx, `CHECKPOINT`))
}
