package persistence

import (
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/rollout"
)

// column gives one value of each row, for a statement that unnests its arguments.
func column[Row, Value any](rows []Row, value func(Row) Value) []Value {
	values := make([]Value, len(rows))
	for i, row := range rows {
		values[i] = value(row)
	}
	return values
}

// rowsPerStatement keeps the arguments of one statement small, however large an import is.
const rowsPerStatement = 2000

// queueFor queues statements for the changes that need them, if any do.
func queueFor(changes []*encoded, needs func(*encoded) bool, queue func([]*encoded)) {
	var needing []*encoded
	for _, change := range changes {
		if needs(change) {
			needing = append(needing, change)
		}
	}
	for chunk := range slices.Chunk(needing, rowsPerStatement) {
		queue(chunk)
	}
}

func hostName(e *encoded) string   { return e.host.Name }
func hostShard(e *encoded) int16   { return int16(actors.ShardOf(e.host.Name)) }
func instanceID(e *encoded) string { return e.host.Instance.ID }

// statusColumns are the arguments $1 to $10 of the statements that write a host's row.
func statusColumns(changes []*encoded) []any {
	return []any{column(changes, hostName),
		column(changes, func(e *encoded) int64 { return e.Version }),
		column(changes, func(e *encoded) []byte { return e.status }),
		column(changes, func(e *encoded) []byte { return e.bootToken }),
		column(changes, func(e *encoded) string { return string(e.host.State) }),
		column(changes, func(e *encoded) string { return string(e.host.Availability()) }),
		column(changes, func(e *encoded) string { return e.host.DataOwner }),
		column(changes, func(e *encoded) string { return e.host.RolloutSlot() }),
		column(changes, func(e *encoded) bool { return e.hasProblem }),
		column(changes, func(e *encoded) []byte { return e.queued })}
}

func specColumns(changes []*encoded) []any {
	return []any{column(changes, func(e *encoded) []byte { return e.spec }),
		column(changes, func(e *encoded) []byte { return e.labels }),
		column(changes, func(e *encoded) []byte { return e.passwords })}
}

const statusTypes = `$1::text[], $2::bigint[], $3::json[], $4::bytea[], $5::text[], $6::text[], $7::text[], $8::text[], $9::boolean[], $10::jsonb[]`

// queueChanges writes everything but the events. It fails as stale unless each row has its version.
func queueChanges(batch *pgx.Batch, changes []*encoded) {
	queueFor(changes, (*encoded).isNew, func(changes []*encoded) {
		batch.Queue(`
			INSERT INTO hosts (name, version, status, boot_token, state, availability, data_owner, rollout_slot, has_problem, queued, spec, labels, bmc_passwords, shard)
			SELECT * FROM unnest(`+statusTypes+`, $11::json[], $12::jsonb[], $13::bytea[], $14::smallint[])`,
			slices.Concat(statusColumns(changes), specColumns(changes), []any{column(changes, hostShard)})...)
	})
	queueFor(changes, func(e *encoded) bool { return !e.isNew() }, func(changes []*encoded) {
		// A row that someone else holds is skipped, so that it cannot hold up the other hosts.
		batch.Queue(`
			WITH c AS (SELECT * FROM unnest(`+statusTypes+`)
			           AS c (name, version, status, boot_token, state, availability, data_owner, rollout_slot, has_problem, queued)),
			written AS (
				UPDATE hosts h SET version = c.version + 1, status = c.status, boot_token = nullif(coalesce(c.boot_token, h.boot_token), ''),
					state = c.state, availability = c.availability, data_owner = c.data_owner,
					rollout_slot = c.rollout_slot, has_problem = c.has_problem, queued = c.queued
				FROM c, LATERAL (SELECT name FROM hosts WHERE name = c.name AND version = c.version FOR NO KEY UPDATE SKIP LOCKED) locked
				WHERE h.name = locked.name RETURNING h.name)
			SELECT refuse_stale(array(SELECT unnest($1::text[]) COLLATE "C" EXCEPT SELECT name FROM written))`,
			statusColumns(changes)...)
	})
	queueFor(changes, func(e *encoded) bool { return !e.isNew() && e.spec != nil }, func(changes []*encoded) {
		batch.Queue(`
			UPDATE hosts h SET spec = c.spec, labels = c.labels, bmc_passwords = c.passwords
			FROM unnest($1::json[], $2::jsonb[], $3::bytea[], $4::text[]) AS c (spec, labels, passwords, name) WHERE h.name = c.name`,
			append(specColumns(changes), column(changes, hostName))...)
	})
	queueClaims(batch, changes)
	queueInstances(batch, changes)
	queueFor(changes, func(e *encoded) bool { return e.Outcome.Removed }, func(changes []*encoded) {
		batch.Queue(`DELETE FROM hosts WHERE name = ANY($1)`, column(changes, hostName))
		// A failure goes on counting against its roll-out when its host is taken away for repair.
		batch.Queue(`DELETE FROM rollout_verdicts WHERE host = ANY($1) AND verdict <> 'failed'`, column(changes, hostName))
	})
	for _, change := range changes {
		if change.Idempotency != nil {
			queueIdempotencyRecord(batch, change.Idempotency, change.result)
		}
		queueRolloutVerdicts(batch, change)
	}
}

// queueClaims releases before it claims, so that hosts can swap MACs in one import.
func queueClaims(batch *pgx.Batch, changes []*encoded) {
	queueFor(changes, func(e *encoded) bool { return len(e.released) > 0 }, func(changes []*encoded) {
		batch.Queue(`DELETE FROM claims WHERE key = ANY($1)`, slices.Concat(column(changes, func(e *encoded) []string {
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

const progressTypes = `$1::text[], $2::json[], $3::boolean[], $4::integer[], $5::timestamptz[], $6::text[], $7::bytea[], $8::jsonb[]`

func progressColumns(changes []*encoded) []any {
	return []any{column(changes, instanceID),
		column(changes, func(e *encoded) []byte { return e.progress }),
		column(changes, func(e *encoded) bool { return e.host.Instance.Attempt.Armed }),
		column(changes, func(e *encoded) int32 { return int32(e.host.Instance.Attempt.Serves) }),
		column(changes, func(e *encoded) *time.Time {
			if at := e.host.Instance.Attempt.LastServedAt; !at.IsZero() {
				return &at
			}
			return nil
		}),
		column(changes, func(e *encoded) string { return string(e.host.InstanceStatus()) }),
		column(changes, func(e *encoded) []byte { return e.instanceSpec }),
		column(changes, func(e *encoded) []byte { return e.instanceLabels })}
}

func queueInstances(batch *pgx.Batch, changes []*encoded) {
	queueFor(changes, func(e *encoded) bool {
		return e.instanceBefore() != "" && e.instanceBefore() != instanceID(e)
	}, func(changes []*encoded) {
		batch.Queue(`DELETE FROM instances WHERE id = ANY($1)`, column(changes, (*encoded).instanceBefore))
	})
	queueFor(changes, func(e *encoded) bool {
		return e.progress != nil && e.instanceBefore() != instanceID(e)
	}, func(changes []*encoded) {
		batch.Queue(`
			INSERT INTO instances (id, progress, use_custom_pxe_on_boot, custom_pxe_serve_count, custom_pxe_last_served_at, status,
			                       sealed_order, labels, tenant, name, host, created_at)
			SELECT * FROM unnest(`+progressTypes+`, $9::text[], $10::text[], $11::text[], $12::timestamptz[])`,
			append(progressColumns(changes),
				column(changes, func(e *encoded) string { return e.host.Instance.Tenant }),
				column(changes, func(e *encoded) string { return e.host.Instance.Name }),
				column(changes, hostName),
				column(changes, func(e *encoded) time.Time { return e.host.Instance.CreatedAt }))...)
	})
	queueFor(changes, func(e *encoded) bool {
		return e.progress != nil && e.instanceBefore() == instanceID(e)
	}, func(changes []*encoded) {
		batch.Queue(`
			UPDATE instances i SET progress = c.progress, use_custom_pxe_on_boot = c.armed, custom_pxe_serve_count = c.serves,
				custom_pxe_last_served_at = c.served_at, status = c.status,
				sealed_order = coalesce(c.sealed_order, i.sealed_order), labels = coalesce(c.labels, i.labels)
			FROM unnest(`+progressTypes+`) AS c (id, progress, armed, serves, served_at, status, sealed_order, labels)
			WHERE i.id = c.id`, progressColumns(changes)...)
	})
}

func queueRolloutVerdicts(batch *pgx.Batch, change *encoded) {
	for i := range change.Outcome.Events {
		event := &change.Outcome.Events[i]
		if event.Rollout.Baseline == "" {
			continue
		}
		verdict := rollout.UpToDate
		if event.Kind == lifecycle.EventUpdateFailed {
			verdict = rollout.Failed
		}
		batch.Queue(`
			INSERT INTO rollout_verdicts (baseline, host, revision, verdict, message, at) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (host, baseline) DO UPDATE SET revision = $3, verdict = $4, message = $5, at = $6`,
			event.Rollout.Baseline, change.host.Name, event.Rollout.Revision, verdict, event.Message, event.Time)
	}
}

type hostEvent struct {
	*lifecycle.Event
	host, by string
}

// queueEvents comes last in a transaction, because it holds the event clock from then on.
func queueEvents(batch *pgx.Batch, changes []*encoded) {
	var all []hostEvent
	for _, change := range changes {
		for i := range change.Outcome.Events {
			all = append(all, hostEvent{&change.Outcome.Events[i], change.host.Name, change.By})
		}
	}
	for events := range slices.Chunk(all, rowsPerStatement) {
		text := func(value func(hostEvent) string) []string { return column(events, value) }
		batch.Queue(`
			WITH clock AS (UPDATE event_clock SET last_id = last_id + cardinality($1::timestamptz[]) WHERE only_row
			               RETURNING last_id - cardinality($1::timestamptz[]) AS before, pg_notify('`+eventsChannel+`', ''))
			INSERT INTO events (id, at, host, kind, message, detail, log, asked_by, state, holder, action, evidence, instance_id, tenant, status)
			SELECT before + n, at, host, kind, message, detail, log, asked_by, state, holder, action, evidence, instance_id, tenant, status
			FROM clock, unnest($1::timestamptz[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[],
			                   $8::text[], $9::text[], $10::text[], $11::text[], $12::text[], $13::text[], $14::text[])
			WITH ORDINALITY AS e (at, host, kind, message, detail, log, asked_by, state, holder, action, evidence, instance_id, tenant, status, n)`,
			column(events, func(e hostEvent) time.Time { return e.Time }),
			text(func(e hostEvent) string { return e.host }),
			text(func(e hostEvent) string { return string(e.Kind) }),
			text(func(e hostEvent) string { return e.Message }),
			text(func(e hostEvent) string { return e.Detail }),
			text(func(e hostEvent) string { return e.Log }),
			text(func(e hostEvent) string { return e.by }),
			text(func(e hostEvent) string { return string(e.State) }),
			text(func(e hostEvent) string { return string(e.Holder) }),
			text(func(e hostEvent) string { return string(e.Command) }),
			text(func(e hostEvent) string { return string(e.Evidence) }),
			text(func(e hostEvent) string { return e.InstanceID }),
			text(func(e hostEvent) string { return e.Tenant }),
			text(func(e hostEvent) string { return string(e.Status) }))
	}
}
