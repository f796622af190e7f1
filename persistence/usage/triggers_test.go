package usage

import (
	"strconv"
	"testing"
	"time"
)

// rent writes a host and its instance as 0.1.0 does, with a node's clock that is off by skew.
func (d *database) rent(name string, skew time.Duration) (createdAt time.Time) {
	d.t.Helper()
	d.must(d.pool.QueryRow(d.t.Context(), `
		WITH host AS (
			INSERT INTO hosts (name, shard, version, spec, status, bmc_passwords, labels, state, availability, data_owner,
				rollout_slot, queued, has_problem)
			VALUES ($1, 0, 1, '{}', '{}', '', '{}', 'Ready', '', '', '', '{}', false) RETURNING name)
		INSERT INTO instances (id, tenant, name, host, created_at, sealed_order, progress, use_custom_pxe_on_boot,
			custom_pxe_serve_count, labels, status)
		SELECT name, 'default', name, name, now() + $2, '', '{}', true, 0, '{}', 'Provisioning' FROM host
		RETURNING created_at`, name, skew).Scan(&createdAt))
	return createdAt
}

func (d *database) move(name, status, progress string) {
	d.t.Helper()
	d.exec(`UPDATE instances SET status = $2, progress = $3 WHERE id = $1`, name, status, progress)
}

func (d *database) record(name string, cursor Cursor) Record {
	d.t.Helper()
	for _, r := range d.all(Filter{}, cursor, 10) {
		if r.InstanceID == name {
			return r
		}
	}
	d.t.Fatalf("%s has no record", name)
	return Record{}
}

const withEvidence = `{"attempt":{"lastError":"\u0000"},"evidence":"phone-home"}`

func TestOnlyTheFirstEvidenceIsTheTimeOfReady(t *testing.T) {
	d := newDatabase(t)
	d.rent("web", 0)
	d.move("web", "Failed", `{"attempt":{"lastError":"\u0000 {\"evidence\":\"none\"}"}}`)
	d.move("web", "Rebooting", `{}`)
	if r := d.record("web", d.now()); r.ReadyAt != nil || r.EndedAt != nil {
		t.Fatalf("without evidence, the record is %+v", r)
	}
	// An update that was waiting starts in the turn that makes the instance Ready.
	d.move("web", "Updating", withEvidence)
	first := d.record("web", d.now()).ReadyAt
	d.move("web", "Provisioning", `{}`)
	d.move("web", "Ready", withEvidence)
	if again := d.record("web", d.now()).ReadyAt; first == nil || !again.Equal(*first) {
		t.Errorf("it was Ready at %v, and after a reinstall at %v", first, again)
	}
}

func TestANodesWrongClockAddsNoTime(t *testing.T) {
	d := newDatabase(t)
	for name, skew := range map[string]time.Duration{"behind": -time.Hour, "ahead": time.Hour} {
		before := d.now().AsOf
		d.rent(name, skew)
		if r := d.record(name, d.now()); r.StartedAt.Before(before) {
			t.Errorf("%s started at %v, which is before %v", name, r.StartedAt, before)
		}
	}
	if createdAt := d.rent("right", -time.Second); !d.record("right", d.now()).StartedAt.Equal(createdAt) {
		t.Errorf("an instance of %v has the record %+v", createdAt, d.record("right", d.now()))
	}
}

func TestAClockThatStepsBackLeavesNothingNegative(t *testing.T) {
	d := newDatabase(t)
	d.rent("web", 0)
	// To the records, this is a clock that has gone back an hour since.
	d.exec(`UPDATE usage_records SET started_at = started_at + interval '1h'`)
	d.move("web", "Ready", withEvidence)
	d.move("web", "Terminating", withEvidence)
	d.exec(`DELETE FROM instances`)
	r := d.record("web", Cursor{AsOf: d.now().AsOf.Add(2 * time.Hour)})
	if r.Seconds != 0 || !r.ReadyAt.Equal(r.StartedAt) || !r.DeletedAt.Equal(r.StartedAt) ||
		!r.EndedAt.Equal(r.StartedAt) {
		t.Errorf("the record is %+v", r)
	}
}

func TestAListShowsNothingThatHappenedAfterItBegan(t *testing.T) {
	d := newDatabase(t)
	d.rent("web", 0)
	began := d.now()
	d.move("web", "Ready", withEvidence)
	d.exec(`DELETE FROM hosts`)
	d.rent("later", 0)
	listed := d.all(Filter{}, began, 10)
	if len(listed) != 1 || listed[0].ReadyAt != nil || listed[0].DeletedAt != nil || listed[0].EndedAt != nil {
		t.Errorf("the list has %+v", listed)
	}
	if r := d.record("web", d.now()); r.ReadyAt == nil || r.EndedAt == nil || !r.DeletedAt.Equal(*r.EndedAt) {
		t.Errorf("a new list has %+v", r)
	}
}

func TestTheTriggersReadFewRowsOfTablesThatHaveGrown(t *testing.T) {
	d := newDatabase(t)
	// A connection keeps the plans that it has made while the site was small.
	d.exec(`ALTER TABLE usage_records SET (autovacuum_enabled = false)`)
	for i := range 10 {
		name := strconv.Itoa(i)
		if d.rent(name, 0); i == 0 {
			d.exec(`ANALYZE`)
		}
		d.move(name, "Ready", withEvidence)
		d.move(name, "Terminating", withEvidence)
		d.exec(`DELETE FROM instances`)
	}
	d.rent("last", 0)
	d.exec(`
		INSERT INTO usage_records
		SELECT md5(n::text), 'web', 'default', 0, 'h1', 'default', now() FROM generate_series(1, 20000) n`)
	tx, err := d.pool.Begin(t.Context())
	d.must(err)
	defer tx.Rollback(t.Context())
	blocksRead := func() (blocks int) {
		d.must(tx.QueryRow(t.Context(), `
			SELECT sum(pg_stat_get_xact_blocks_fetched(oid)) FROM pg_class WHERE relname LIKE 'usage%'`).Scan(&blocks))
		return blocks
	}
	for _, statement := range []string{
		`UPDATE instances SET status = 'Ready', progress = '{"evidence":"none"}'`,
		`UPDATE instances SET status = 'Terminating'`,
		`DELETE FROM instances`,
	} {
		before := blocksRead()
		_, err := tx.Exec(t.Context(), statement)
		d.must(err)
		if blocks := blocksRead() - before; blocks == 0 || blocks > 50 {
			t.Errorf("%s reads %d blocks of the records", statement, blocks)
		}
	}
}
