package persistence

import (
	"errors"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/pgtest"
)

func setMaintenance() lifecycle.Message {
	return lifecycle.Configure{HostFields: spec.HostFields{Maintenance: spec.Some(true)}}
}

// servedOnce takes h0 to its first serve, and gives the host as its actor would hold it.
func (b *bench) servedOnce() lifecycle.Host {
	b.readyHosts(1)
	_, err := b.Allocate(b.t.Context(), b.allocation("default", "web"))
	b.must(err)
	b.must(b.Commit(b.turn("h0", lifecycle.Loaded{})))
	for _, power := range []driver.PowerState{driver.Off, driver.Off, driver.On} {
		change := b.turn("h0", seen(power))
		b.must(b.Commit(change))
		if write := change.Outcome.Write; write != nil {
			b.must(b.Commit(b.turn("h0", lifecycle.Written{ID: write.ID})))
		}
	}
	change := b.turn("h0", lifecycle.BootRequest{})
	if change.Outcome.Boot.Kind != lifecycle.RunScript {
		b.t.Fatalf("in %s the answer is %+v", change.Outcome.Host.State, change.Outcome.Boot)
	}
	b.must(b.Commit(change))
	return change.Outcome.Host
}

func TestAHostReadsBackAsItWasCommitted(t *testing.T) {
	b := newBench(t)
	want := b.servedOnce()
	want.Live = lifecycle.Live{}
	if got := b.record("h0").Host; !reflect.DeepEqual(got, want) {
		t.Errorf("read back\n%+v\nwant\n%+v", got, want)
	}
	if n := b.count(`instances WHERE use_custom_pxe_on_boot AND custom_pxe_serve_count = 1
		AND custom_pxe_last_served_at IS NOT NULL
		AND progress->'attempt'->'serves' IS NULL AND progress->'attempt'->'armed' IS NULL`); n != 1 {
		t.Error("the serve is not in its own columns, or not only there")
	}
}

func TestSecretsAreStoredEncrypted(t *testing.T) {
	b := newBench(t)
	host := b.servedOnce()
	for _, secret := range []string{"hunter2", "my-kernel", string(host.Instance.Attempt.Token)} {
		for _, table := range []string{"hosts", "instances", "events"} {
			if b.count(table+` r WHERE strpos(r::text, $1) > 0 OR strpos(r::text, encode(convert_to($1, 'UTF8'), 'hex')) > 0`,
				secret) > 0 {
				t.Errorf("%s holds %q", table, secret)
			}
		}
	}
	if _, err := openStoreAt(t, b.url, "another key, which is just as long"); err == nil ||
		!strings.Contains(err.Error(), "secret_key") {
		t.Errorf("another key gives %v", err)
	}
}

func TestADeleteRevokesTheStoredBootToken(t *testing.T) {
	b := newBench(t)
	b.must(b.Commit(b.turn("h0", lifecycle.Delete{InstanceID: b.servedOnce().Instance.ID})))
	if token := b.record("h0").Host.Instance.Attempt.Token; token != "" {
		t.Error("the token is still stored")
	}
}

func TestACommitChecksVersionAndEpoch(t *testing.T) {
	b := newBench(t)
	b.readyHosts(1)
	first, second := b.turn("h0", setMaintenance()), b.turn("h0", lifecycle.SetOverride{Script: "#!ipxe"})
	b.must(b.Commit(first))
	events := b.count(`events`)
	if err := b.Commit(second); !errors.Is(err, actors.ErrStale) {
		t.Errorf("an old version gives %v", err)
	}
	second = b.turn("h0", lifecycle.SetOverride{Script: "#!ipxe"})
	b.exec(`UPDATE shards SET epoch = 1`)
	if err := b.Commit(second); !errors.Is(err, actors.ErrStale) {
		t.Errorf("an old epoch gives %v", err)
	}
	if err := b.Fence(t.Context(), "h0", 0); !errors.Is(err, actors.ErrStale) {
		t.Errorf("a fence under an old epoch gives %v", err)
	}
	if b.record("h0").Host.Override != nil || b.count(`events`) != events {
		t.Error("a stale commit left something behind")
	}
	second.Epoch = 1
	b.must(b.Fence(t.Context(), "h0", 1))
	if err := b.Commit(second); !errors.Is(err, actors.ErrStale) {
		t.Errorf("a commit from before a fence gives %v", err)
	}
}

func TestOneBadChangeFailsOnlyItsOwnHost(t *testing.T) {
	b := newBench(t)
	b.readyHosts(8)
	var batch []*pendingCommit
	for i := range 8 {
		change := b.turn(benchRow(i).Name, setMaintenance())
		switch i {
		case 1:
			change.Version--
		case 3:
			change.Outcome.Events[0].Message = "PostgreSQL refuses \x00"
		case 5:
			change = b.turn("h5", lifecycle.Configure{HostFields: spec.HostFields{MACs: benchRow(0).Fields.MACs}})
		}
		e, err := b.encode(change, payloadIDs{})
		b.must(err)
		batch = append(batch, &pendingCommit{encoded: e, deadline: time.Now().Add(time.Minute), done: make(chan error, 1)})
	}
	b.commitBatch(append([]*pendingCommit(nil), batch...))
	for i, pending := range batch {
		err := b.resolveFailure(pending, <-pending.done)
		if bad := i == 1 || i == 3 || i == 5; (err != nil) != bad || b.record(pending.host.Name).Host.Maintenance == bad {
			t.Errorf("h%d: %v", i, err)
		}
		if taken, ok := errors.AsType[*actors.TakenError](err); i == 5 && (!ok || taken.Owner != "h0") {
			t.Errorf("a taken MAC gives %v", err)
		}
	}
}

func TestALockedRowHoldsUpOnlyItsOwnHost(t *testing.T) {
	b := newBench(t)
	b.readyHosts(2)
	locked, other := b.turn("h0", setMaintenance()), b.turn("h1", setMaintenance())
	tx, err := b.pool.Begin(t.Context())
	b.must(err)
	_, err = tx.Exec(t.Context(), `SELECT FROM hosts WHERE name = 'h0' FOR UPDATE`)
	b.must(err)
	done := make(chan error)
	go func() { done <- b.Commit(locked) }()
	for b.count(`pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`) == 0 {
	}
	b.must(b.Commit(other))
	b.must(tx.Rollback(t.Context()))
	b.must(<-done)
}

func TestEventIDsHaveNoGapsAcrossWriters(t *testing.T) {
	b := newBench(t)
	b.readyHosts(16)
	second, err := openStoreAt(t, b.url, fixtureKey)
	b.must(err)
	var writers sync.WaitGroup
	for i := range 16 {
		change := b.turn(benchRow(i).Name, setMaintenance())
		if i%4 == 0 {
			change.Version--
		}
		writers.Go(func() {
			if err := []*Store{b.Store, second}[i%2].Commit(change); (err != nil) != (i%4 == 0) {
				t.Errorf("h%d: %v", i, err)
			}
			var gapless bool
			if err := b.pool.QueryRow(t.Context(), `SELECT max(id) = count(*) FROM events`).Scan(&gapless); err != nil ||
				!gapless {
				t.Errorf("a reader saw a gap (%v)", err)
			}
		})
	}
	writers.Wait()
}

func TestAnIdempotencyRecordIsCommittedWithItsChangeAndOnlyOnce(t *testing.T) {
	b := newBench(t)
	b.readyHosts(2)
	for i, want := range []error{nil, actors.ErrRepeated} {
		change := b.turn(benchRow(i).Name, setMaintenance())
		change.Idempotency = &actors.IdempotencyRecord{Scope: "default", Key: "k", Fingerprint: []byte{byte(i)}}
		if err := b.Commit(change); !errors.Is(err, want) {
			t.Errorf("use %d gives %v", i+1, err)
		}
	}
	replay, found, err := b.Replay(t.Context(), "default", "k")
	if err != nil || !found || replay.Hosts[0].Name != "h0" || replay.Fingerprint[0] != 0 ||
		b.record("h1").Host.Maintenance {
		t.Errorf("replay %+v, %v", replay, err)
	}
}

func TestStartsMigrateOnceAndRefuseANewerSchema(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	var starts sync.WaitGroup
	stores := make([]*Store, 3)
	for i := range stores {
		starts.Go(func() {
			var err error
			if stores[i], err = openStoreAt(t, url, fixtureKey); err != nil {
				t.Error(err)
			}
		})
	}
	if starts.Wait(); t.Failed() {
		return
	}
	b := &bench{Store: stores[0], t: t}
	if n := b.count(`goose_db_version WHERE version_id = 1`); n != 1 {
		t.Errorf("the first migration ran %d times", n)
	}
	b.exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, true)`)
	if _, err := openStoreAt(t, url, fixtureKey); err == nil || !strings.Contains(err.Error(), "newer release") {
		t.Errorf("a newer schema gives %v", err)
	}
}
