package persistence

import (
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/persistence/internal/postgres"
)

func instanceID(e *encoded) string { return e.host.Instance.ID }

// progressColumns are id, progress, armed, serves, served_at and status.
func progressColumns(changes []*encoded) []any {
	return []any{postgres.Column(changes, instanceID),
		postgres.Column(changes, func(e *encoded) []byte { return e.progress }),
		postgres.Column(changes, func(e *encoded) bool { return e.host.Instance.Attempt.Armed }),
		postgres.Column(changes, func(e *encoded) int32 { return int32(e.host.Instance.Attempt.Serves) }),
		postgres.Column(changes, func(e *encoded) *time.Time {
			if at := e.host.Instance.Attempt.LastServedAt; !at.IsZero() {
				return &at
			}
			return nil
		}),
		postgres.Column(changes, func(e *encoded) string { return string(e.host.InstanceStatus()) })}
}

const progressTypes = `$1::text[], $2::json[], $3::boolean[], $4::integer[], $5::timestamptz[], $6::text[]`

// instanceSpecColumns are those of instanceSpecNames.
func instanceSpecColumns(changes []*encoded) []any {
	columns := []any{postgres.Column(changes, func(e *encoded) []byte { return e.instanceSpec }),
		postgres.Column(changes, func(e *encoded) []byte { return e.instanceLabels })}
	for i := range new(payloadIDs).columns() {
		columns = append(columns, postgres.Column(changes, func(e *encoded) *payloadID {
			if id := e.payloads.columns()[i]; *id != "" {
				return id
			}
			return nil
		}))
	}
	return columns
}

const instanceSpecNames = `sealed_order, labels, script_payload, user_data_payload, network_config_payload,
	labels_payload, image_url_payload, armed_image_url_payload, ssh_keys_payload, rescue_script_payload`

func queueInstances(batch *pgx.Batch, changes []*encoded) {
	queueFor(changes, func(e *encoded) bool {
		return e.instanceBefore() != "" && e.instanceBefore() != instanceID(e)
	}, func(changes []*encoded) {
		batch.Queue(`DELETE FROM instances WHERE id = ANY($1)`, postgres.Column(changes, (*encoded).instanceBefore))
	})
	queueFor(changes, func(e *encoded) bool {
		return e.progress != nil && e.instanceBefore() != instanceID(e)
	}, func(changes []*encoded) {
		batch.Queue(`
			INSERT INTO instances (id, progress, use_custom_pxe_on_boot, custom_pxe_serve_count,
				custom_pxe_last_served_at, status, `+instanceSpecNames+`, tenant, name, host, created_at)
			SELECT * FROM unnest(`+progressTypes+`, $7::bytea[], $8::jsonb[], $9::text[], $10::text[], $11::text[],
				$12::text[], $13::text[], $14::text[], $15::text[], $16::text[], $17::text[], $18::text[], $19::text[],
				$20::timestamptz[])`,
			slices.Concat(progressColumns(changes), instanceSpecColumns(changes), []any{
				postgres.Column(changes, func(e *encoded) string { return e.host.Instance.Tenant }),
				postgres.Column(changes, func(e *encoded) string { return e.host.Instance.Name }),
				postgres.Column(changes, hostName),
				postgres.Column(changes, func(e *encoded) time.Time { return e.host.Instance.CreatedAt })})...)
	})
	queueFor(changes, func(e *encoded) bool {
		return e.progress != nil && e.instanceBefore() == instanceID(e)
	}, func(changes []*encoded) {
		batch.Queue(`
			UPDATE instances i SET progress = c.progress, use_custom_pxe_on_boot = c.armed, custom_pxe_serve_count = c.serves,
				custom_pxe_last_served_at = c.served_at, status = c.status
			FROM unnest(`+progressTypes+`) AS c (id, progress, armed, serves, served_at, status)
			WHERE i.id = c.id`, progressColumns(changes)...)
	})
	queueFor(changes, func(e *encoded) bool {
		return e.instanceSpec != nil && e.instanceBefore() == instanceID(e)
	}, func(changes []*encoded) {
		batch.Queue(`
			UPDATE instances i SET (`+instanceSpecNames+`) =
				(c.rest, c.labels, c.script, c.user_data, c.network, c.shared_labels, c.image, c.armed_image, c.keys, c.rescue)
			FROM unnest($1::bytea[], $2::jsonb[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[],
				$8::text[], $9::text[], $10::text[], $11::text[])
				AS c (rest, labels, script, user_data, network, shared_labels, image, armed_image, keys, rescue, id)
			WHERE i.id = c.id`, append(instanceSpecColumns(changes), postgres.Column(changes, instanceID))...)
	})
}
