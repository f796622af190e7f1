package keyrotation

import (
	"errors"
	"testing"
	"time"

	"example.com/reeve/actors/cluster"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/internal/postgres"
)

var node = cluster.Node{Name: "n1", Process: "p1", URL: "http://127.0.0.1:1", Lease: time.Hour, Format: 2}

func TestANodeWithALeaseIsNamedAndLeftRunning(t *testing.T) {
	s := filledSite(t)
	store := s.open(oldKey)
	s.must(store.Join(t.Context(), node))
	_, err := Rotate(t.Context(), s.options(oldKey, newKey))
	expectError(t, err, "while nodes are running (n1)")
	_, err = store.Renew(t.Context(), node, cluster.Heartbeat{})
	s.must(err)

	alone := s.options(oldKey, newKey)
	alone.Alone = true
	_, err = Rotate(t.Context(), alone)
	s.must(err)
}

func TestANodeWithoutALeaseStoresNothingDuringOrAfterARotation(t *testing.T) {
	s := filledSite(t)
	before := s.read(oldKey)
	store := s.open(oldKey)
	s.must(store.Join(t.Context(), node))
	s.must(store.Acquire(t.Context(), node, cluster.Shards))
	s.exec(`UPDATE nodes SET expires_at = now() - interval '1 second'`)
	// A connection that has been ended fails one try. The pools have fewer than this many.
	keepTrying := func(do func() error) (err error) {
		for range 10 {
			if err = do(); err == nil {
				t.Error("the node got through")
			}
		}
		return err
	}
	write := func() error {
		_, err := store.SSHKeys.Put(t.Context(), caller("").Caller, "", "late", "ssh-ed25519 AAAA")
		return err
	}

	starting := make(chan error, 1)
	options := s.options(oldKey, newKey)
	options.BeforeCommit = func() error {
		go func() {
			_, err := s.tryOpen(oldKey)
			starting <- err
		}()
		expectError(t, keepTrying(write), "is changing the site's secret_key")
		return nil
	}
	_, err := Rotate(t.Context(), options)
	s.must(err)

	if err := keepTrying(write); !errors.Is(err, persistence.ErrWrongKey) {
		t.Errorf("a write gives %v", err)
	}
	if err := <-starting; !errors.Is(err, persistence.ErrWrongKey) {
		t.Errorf("a start gives %v", err)
	}
	for _, err := range []error{
		keepTrying(func() error { return store.Join(t.Context(), node) }),
		keepTrying(func() error {
			_, err := store.Renew(t.Context(), node, cluster.Heartbeat{})
			return err
		}),
	} {
		expectError(t, err, "start it again with the new key")
		if !errors.Is(err, cluster.ErrOutdated) {
			t.Errorf("%v does not stop the node", err)
		}
	}
	s.expect(newKey, before)
}

// These are the statements by which 0.1.0 gets a lease, or stores a secret without one.
func TestTheFirstReleaseIsShutOutForGood(t *testing.T) {
	s := filledSite(t)
	const join = `INSERT INTO nodes (name, process, url, started_at, renewed_at, expires_at)
		VALUES ('old', '', '', now(), now(), now() - interval '1 second')`
	s.exec(join + `; UPDATE shards SET owner = 'old'`)
	s.rotate(oldKey, newKey)
	if held := column[int](s, `SELECT id FROM shards WHERE owner IS NOT NULL OR epoch = 0`); len(held) > 0 {
		t.Errorf("it can still commit in %d shards", len(held))
	}
	for _, statement := range []string{
		join,
		`INSERT INTO reservations (host, shard, version) VALUES ('h2', 0, 9)`,
		`INSERT INTO receipts (scope, key, fingerprint, sealed_result) VALUES ('s', 'k', 'f', 'r')`,
	} {
		if _, err := s.db.Exec(t.Context(), statement); postgres.ServerError(err).Code != postgres.OlderRelease {
			t.Errorf("%s gives %v", statement, err)
		}
	}
}

func TestAConnectionThatCannotBeEndedHoldsTheKeyInPlace(t *testing.T) {
	s := filledSite(t)
	s.exec(`SELECT pg_advisory_lock_shared($1)`, postgres.KeyLock)
	_, err := Rotate(t.Context(), s.options(oldKey, newKey))
	expectError(t, err, "stop every node")
}
