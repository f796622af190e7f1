package persistence

import (
	"fmt"
	"testing"

	"example.com/reeve/actors/spec"
)

// fillFleet writes only the columns that queries look at. There are 300 kinds, with 0 to 299 GPUs, in two pools.
func (b *bench) fillFleet(hosts int) {
	b.exec(fmt.Sprintf(`
		ALTER TABLE hosts SET (autovacuum_enabled = false);
		INSERT INTO hardware_kinds SELECT md5(n::text), json_build_object('gpus', n) FROM generate_series(0, 299) n;
		INSERT INTO hosts (name, shard, version, spec, status, bmc_passwords, labels, state, availability, data_owner,
			rollout_slot, queued, has_problem, format, pool, kind)
		SELECT 'h' || lpad(n::text, 6, '0'), 0, 1, '{}', json_build_object('pad', repeat('x', 400)), '',
			jsonb_build_object('half', (n %% 2)::text), 'Ready', 'free', '', '', '{}', false, 2,
			CASE WHEN n %% 7 = 0 THEN 'h100' ELSE 'default' END, md5((n %% 300)::text)
		FROM generate_series(1, %d) n`, hosts))
}

// rowsRead runs a query, and counts the rows of hosts that it has looked at.
func (b *bench) rowsRead(query string, s *search) (rows float64) {
	b.t.Helper()
	type node struct {
		Relation string  `json:"Relation Name"`
		Rows     float64 `json:"Actual Rows"`
		Loops    float64 `json:"Actual Loops"`
		Removed  float64 `json:"Rows Removed by Filter"`
		Plans    []node
	}
	var explained []struct{ Plan node }
	b.must(b.pool.QueryRow(b.t.Context(), `EXPLAIN (ANALYZE, FORMAT JSON) `+query, s.arguments()).Scan(&explained))
	var visit func(node)
	visit = func(n node) {
		if n.Relation == "hosts" {
			rows += max(1, n.Rows+n.Removed) * n.Loops
		}
		for _, child := range n.Plans {
			visit(child)
		}
	}
	visit(explained[0].Plan)
	return rows
}

func TestAllocationReadsFewHostsWhateverThePlannerBelieves(t *testing.T) {
	b := newBench(t)
	b.fillFleet(20_000)
	const fill = `UPDATE hosts SET availability = 'in-use', data_owner = 't' || right(name, 1) WHERE name < 'h015000';`
	// Each step leaves the statistics as the one before had them, unless it takes new ones.
	for _, step := range []struct{ name, sql string }{
		{"no statistics", ``},
		{"none was free", `UPDATE hosts SET availability = 'registering'; ANALYZE hosts;
			UPDATE hosts SET availability = 'free'`},
		{"none was free, and the table is vacuumed", `VACUUM hosts`},
		{"all are free", `ANALYZE hosts`},
		{"all were free", fill},
		{"true statistics", `ANALYZE hosts`},
	} {
		b.exec(step.sql)
		for _, c := range []struct {
			pools, requires []string
			count           int
			// picks and counts are the most rows that may be read to pick the hosts, and to word a refusal.
			picks, counts float64
		}{
			{[]string{"default"}, nil, 1, 5, 0},
			{[]string{"h100"}, nil, 8, 12, 0},
			{[]string{"default", "h100"}, nil, 8, 20, 0},
			{[]string{"h100"}, []string{"gpus=299"}, 1, 10, 1000},
			{[]string{"default", "h100"}, []string{"gpus>=1"}, 8, 650, 0},
			{[]string{"default"}, []string{"gpus>=300"}, 1, 5, 1000},
		} {
			s := &search{tenantPools: c.pools, Allocation: &Allocation{Tenant: "default", Names: make([]string, c.count)}}
			s.Requires, _ = spec.ParseRequirements("requires", c.requires)
			b.must(s.readKinds(t.Context(), b.pool))
			if rows := b.rowsRead(s.picking(true, `FOR NO KEY UPDATE SKIP LOCKED`), s); rows > c.picks {
				t.Errorf("%s: picking %v reads %g rows", step.name, c, rows)
			}
			if rows := b.rowsRead(s.picking(false, ""), s); rows > 20 {
				t.Errorf("%s: seeing that %v fits reads %g rows", step.name, c, rows)
			}
			if c.counts == 0 {
				continue
			}
			if rows := b.rowsRead(s.censusQuery(), s); rows > c.counts {
				t.Errorf("%s: refusing %v reads %g rows", step.name, c, rows)
			}
		}
	}
}
