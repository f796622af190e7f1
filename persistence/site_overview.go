package persistence

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/cluster"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/persistence/internal/postgres"
)

// Overview is the site at a glance.
type Overview struct {
	Paused       bool
	PausedBy     string
	PausedAt     *time.Time
	Format       lifecycle.Format
	HostsByState map[string]int
	// OlderNodes is the nodes that keep the site from this release's format.
	OlderNodes []string
	// HostsLeftAlone is how many hosts have a format or a state that this release does not know.
	HostsLeftAlone int
	// RewoundAt is when the database was found to have lost commits, until the site is resumed.
	RewoundAt *time.Time
	// ClockStep words the last step of a clock. ClockSteppedAt is nil unless that is recent.
	ClockStep      string
	ClockSteppedAt *time.Time
	// SkewedNodes is the nodes whose clocks are far from the database's.
	SkewedNodes []string
}

// Overview reads the pause and counts the hosts.
func (s *Store) Overview(ctx context.Context) (Overview, error) {
	rows, _ := s.pool.Query(ctx, `
		WITH counts AS (
			SELECT state, count(*) AS n, count(*) FILTER (WHERE NOT `+postgres.ReadableHost+`) AS left_alone
			FROM hosts GROUP BY state)
		SELECT paused, paused_by, paused_at, format,
		       (SELECT coalesce(json_object_agg(state, n), '{}') FROM counts),
		       array(SELECT name FROM nodes WHERE format < $1 ORDER BY name),
		       (SELECT coalesce(sum(left_alone), 0)::bigint FROM counts),
		       rewound_at, clock_step, CASE WHEN clock_stepped_at > now() - $2::interval THEN clock_stepped_at END,
		       array(SELECT name FROM nodes WHERE clock_skew NOT BETWEEN -$3::interval AND $3::interval ORDER BY name)
		FROM site`, lifecycle.FormatCurrent, ClockStepWarningTime, cluster.MaxClockSkew)
	overview, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Overview])
	if err != nil {
		return Overview{}, fmt.Errorf("reading the site: %w", err)
	}
	return overview, nil
}

// ExposedHosts counts the hosts that any source may boot as, on a site where several tenants have
// a token or an instance. On any other site it is zero.
func (s *Store) ExposedHosts(ctx context.Context) (hosts int, err error) {
	err = s.pool.QueryRow(ctx, `
		SELECT count(*) FROM hosts WHERE spec -> 'bootAddresses' IS NULL AND 1 < (
			SELECT count(*) FROM tenants t
				WHERE token_hash IS NOT NULL OR EXISTS (SELECT FROM tenant_tokens WHERE tenant = t.name)
					OR EXISTS (SELECT FROM instances WHERE tenant = t.name))`).Scan(&hosts)
	if err != nil {
		return 0, fmt.Errorf("counting hosts without boot addresses: %w", err)
	}
	return hosts, nil
}
