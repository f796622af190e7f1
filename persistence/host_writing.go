package persistence

import (
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/cluster"
	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/audit"
	"example.com/reeve/persistence/baselines"
	"example.com/reeve/persistence/eventlog"
	"example.com/reeve/persistence/internal/postgres"
)

// queueFor queues statements for the changes that need them, if any do.
func queueFor(changes []*encoded, needs func(*encoded) bool, queue func([]*encoded)) {
	var needing []*encoded
	for _, change := range changes {
		if needs(change) {
			needing = append(needing, change)
		}
	}
	for chunk := range slices.Chunk(needing, postgres.RowsPerStatement) {
		queue(chunk)
	}
}

func hostName(e *encoded) string { return e.host.Name }
func hostShard(e *encoded) int16 { return int16(cluster.ShardOf(e.host.Name)) }

// statusColumns are the arguments $1 to $16 of the statements that write a host's row.
func statusColumns(changes []*encoded) []any {
	return []any{postgres.Column(changes, hostName),
		postgres.Column(changes, func(e *encoded) int64 { return e.Version }),
		postgres.Column(changes, func(e *encoded) []byte { return e.status }),
		postgres.Column(changes, func(e *encoded) []byte { return e.bootToken }),
		postgres.Column(changes, func(e *encoded) string { return string(e.host.State) }),
		postgres.Column(changes, func(e *encoded) string { return string(e.host.Availability()) }),
		postgres.Column(changes, func(e *encoded) string { return e.host.DataOwner }),
		postgres.Column(changes, func(e *encoded) string { return e.host.RolloutSlot().Baseline }),
		postgres.Column(changes, func(e *encoded) bool { return e.hasProblem }),
		postgres.Column(changes, func(e *encoded) []byte { return e.queued }),
		postgres.Column(changes, func(e *encoded) int16 { return int16(e.Format.OrCurrent()) }),
		postgres.Column(changes, func(e *encoded) string { return string(e.host.State.Workflow()) }),
		postgres.Column(changes, func(e *encoded) string { return e.host.Spec.PoolName() }),
		postgres.Column(changes, func(e *encoded) bool { return e.host.Health == driver.HealthCritical }),
		postgres.Column(changes, func(e *encoded) string { return e.host.Hardware.Of(spec.HostTarget).UUID }),
		postgres.Column(changes, func(e *encoded) string { return e.host.Hardware.Of(spec.HostTarget).Serial })}
}

func specColumns(changes []*encoded) []any {
	return []any{postgres.Column(changes, func(e *encoded) []byte { return e.spec }),
		postgres.Column(changes, func(e *encoded) []byte { return e.labels }),
		postgres.Column(changes, func(e *encoded) []byte { return e.passwords })}
}

// The names and the types of statusColumns.
const (
	statusNames = `name, version, status, boot_token, state, availability, data_owner, rollout_slot, has_problem,
		queued, format, workflow, pool, critical, uuid, serial`
	statusTypes = `$1::text[], $2::bigint[], $3::json[], $4::bytea[], $5::text[], $6::text[], $7::text[], $8::text[],
		$9::boolean[], $10::jsonb[], $11::smallint[], $12::text[], $13::text[], $14::boolean[], $15::text[],
		$16::text[]`
)

// queueChanges writes everything but the events. It fails as stale unless each row has its version.
func queueChanges(batch *pgx.Batch, changes []*encoded) {
	queueFor(changes, (*encoded).isNew, func(changes []*encoded) {
		batch.Queue(`
			INSERT INTO hosts (`+statusNames+`, spec, labels, bmc_passwords, shard)
			SELECT * FROM unnest(`+statusTypes+`, $17::json[], $18::jsonb[], $19::bytea[], $20::smallint[])`,
			slices.Concat(statusColumns(changes), specColumns(changes), []any{postgres.Column(changes, hostShard)})...)
	})
	queueFor(changes, func(e *encoded) bool { return !e.isNew() }, func(changes []*encoded) {
		// A row that someone else holds is skipped, so that it cannot hold up the other hosts.
		batch.Queue(`
			WITH c AS (SELECT * FROM unnest(`+statusTypes+`) AS c (`+statusNames+`)),
			written AS (
				UPDATE hosts h SET version = c.version + 1, status = c.status, format = c.format,
					boot_token = nullif(coalesce(c.boot_token, h.boot_token), ''),
					state = c.state, workflow = c.workflow, availability = c.availability, data_owner = c.data_owner,
					rollout_slot = c.rollout_slot, has_problem = c.has_problem, queued = c.queued,
					pool = c.pool, critical = c.critical, uuid = c.uuid, serial = c.serial
				FROM c, LATERAL (
					SELECT name FROM hosts WHERE name = c.name AND version = c.version FOR NO KEY UPDATE SKIP LOCKED) locked
				WHERE h.name = locked.name RETURNING h.name)
			SELECT refuse_stale(array(SELECT unnest($1::text[]) COLLATE "C" EXCEPT SELECT name FROM written))`,
			statusColumns(changes)...)
	})
	queueFor(changes, func(e *encoded) bool { return !e.isNew() && e.spec != nil }, func(changes []*encoded) {
		batch.Queue(`
			UPDATE hosts h SET spec = c.spec, labels = c.labels, bmc_passwords = c.passwords
			FROM unnest($1::json[], $2::jsonb[], $3::bytea[], $4::text[]) AS c (spec, labels, passwords, name)
				WHERE h.name = c.name`,
			append(specColumns(changes), postgres.Column(changes, hostName))...)
	})
	queueClaims(batch, changes)
	queueFacts(batch, changes)
	queueInstances(batch, changes)
	queueFor(changes, func(e *encoded) bool { return e.Outcome.Removed }, func(changes []*encoded) {
		batch.Queue(`DELETE FROM hosts WHERE name = ANY($1)`, postgres.Column(changes, hostName))
		// A failure goes on counting against its roll-out when its host is taken away for repair.
		batch.Queue(`DELETE FROM rollout_verdicts WHERE host = ANY($1) AND verdict <> 'failed'`,
			postgres.Column(changes, hostName))
	})
	audit.Queue(batch, postgres.Column(changes, func(e *encoded) *audit.Entry { return e.auditEntry })...)
	for _, change := range changes {
		if change.Idempotency != nil {
			queueResult(batch, change.Idempotency, change.result, change.payloads)
		}
		baselines.QueueResults(batch, change.Outcome)
		queueLeftData(batch, change.Outcome)
	}
}

// queueClaims releases before it claims, so that hosts can swap MACs in one import.
func queueClaims(batch *pgx.Batch, changes []*encoded) {
	queueFor(changes, func(e *encoded) bool { return len(e.released) > 0 }, func(changes []*encoded) {
		batch.Queue(`DELETE FROM claims WHERE key = ANY($1)`,
			slices.Concat(postgres.Column(changes, func(e *encoded) []string {
				return e.released
			})...))
	})
	queueFor(changes, func(e *encoded) bool { return len(e.claimed) > 0 }, func(changes []*encoded) {
		var keys, hosts []string
		for _, change := range changes {
			for _, claim := range change.claimed {
				keys, hosts = append(keys, claim.Key), append(hosts, change.host.Name)
			}
		}
		batch.Queue(`INSERT INTO claims (key, host) SELECT * FROM unnest($1::text[], $2::text[])`, keys, hosts)
	})
}

// queueEvents comes last in a transaction, because it holds the event clock from then on.
func queueEvents(batch *pgx.Batch, changes []*encoded) {
	var all []eventlog.Entry
	for _, change := range changes {
		for i := range change.Outcome.Events {
			all = append(all, eventlog.Entry{Event: &change.Outcome.Events[i], Host: change.host.Name, By: change.By})
		}
	}
	eventlog.Append(batch, all)
}
