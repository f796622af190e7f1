package keyrotation

import (
	"errors"
	"io"
	"net"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/reeve/persistence"
	"example.com/reeve/persistence/eventlog"
	"example.com/reeve/persistence/internal/seal"
)

func TestEverythingOpensWithTheNewKeyAndNothingWithTheOld(t *testing.T) {
	s := filledSite(t)
	before := s.read(oldKey)
	if len(before.hosts) != 3 || len(before.images) != 2 || len(before.sshKeys) != 1 || len(before.replays) != 2 {
		t.Fatalf("the site holds %+v", before)
	}
	tested := map[string]bool{}
	// The second rotation finds the fingerprints that the first has sealed, and the third goes back to a former key.
	for _, keys := range [][2]string{{oldKey, newKey}, {newKey, thirdKey}, {thirdKey, oldKey}} {
		was := s.keyedValues()
		if result := s.rotate(keys[0], keys[1]); result.AlreadyDone || result.Secrets == 0 || len(result.Damaged) > 0 {
			t.Fatalf("got %+v", result)
		}
		s.expect(keys[1], before)
		for name, values := range s.keyedValues() {
			tested[name] = tested[name] || len(was[name]) > 0
			if slices.ContainsFunc(values, func(value string) bool { return slices.Contains(was[name], value) }) {
				t.Errorf("%s still has a value that the old key made", name)
			}
		}
		if _, err := s.tryOpen(keys[0]); !errors.Is(err, persistence.ErrWrongKey) {
			t.Errorf("the old key gives %v", err)
		}
		earlier, err := s.open(keys[1]).EarlierFingerprint(t.Context(), scope, "first")
		if err != nil || string(earlier.SecretKey) != oldKey {
			t.Errorf("the fingerprint has lost the key that made it: %v", err)
		}
	}
	for name, had := range tested {
		if !had {
			t.Errorf("filledSite has nothing in %s", name)
		}
	}
	events := column[int](s, `SELECT count(*) FROM events WHERE kind = $1`, eventlog.KindKeyRotated)
	if events[0] != 3 {
		t.Errorf("there are %d events", events[0])
	}
}

func TestPayloadsAreStillStoredOnce(t *testing.T) {
	s := filledSite(t)
	s.rotate(oldKey, newKey)
	rotated := s.keyedValues()["payloads.id"]
	s.rent(s.open(newKey), "second", "c")
	if now := s.keyedValues()["payloads.id"]; len(rotated) != 3 || !slices.Equal(now, rotated) {
		t.Errorf("the payloads were %v, and with the same spec once more are %v", rotated, now)
	}
}

func TestTheDumpOfEveryReleaseIsRotated(t *testing.T) {
	dumps, err := filepath.Glob("../../migrations/testdata/*.backup")
	if err != nil || len(dumps) == 0 {
		t.Fatal("no dumps", err)
	}
	for _, dump := range dumps {
		t.Run(filepath.Base(dump), func(t *testing.T) {
			s := restoredSite(t, dump)
			before := s.read(oldKey)
			if result := s.rotate(oldKey, newKey); len(before.hosts) == 0 || result.Secrets <= len(before.hosts) ||
				len(result.Damaged) > 0 {
				t.Errorf("got %+v for %d hosts", result, len(before.hosts))
			}
			s.expect(newKey, before)
		})
	}
}

func TestRowsPastOneBatchAreEachRotatedOnce(t *testing.T) {
	s := filledSite(t)
	const small, large = 4500, 3
	var rows [][]any
	for n := range small + large {
		name, plain := strings.Repeat("k", n%50+1)+string(rune('一'+n)), []byte{byte(n)}
		if n >= small {
			plain = make([]byte, maxBatchBytes/2)
		}
		rows = append(rows, []any{"", name, seal.New(oldKey).Seal(seal.EntryOf("ssh_keys", "", name), plain)})
	}
	_, err := s.db.CopyFrom(t.Context(), pgx.Identifier{"ssh_keys"}, []string{"owner", "name", "sealed"},
		pgx.CopyFromRows(rows))
	s.must(err)
	if batches, err := planBatches(t.Context(), s.db, "ssh_keys", []string{"sealed"}); err != nil || len(batches) != 5 {
		t.Errorf("got %d batches, %v", len(batches), err)
	}
	first, second := s.rotate(oldKey, newKey), s.rotate(newKey, thirdKey)
	if first.Secrets < len(rows) || len(first.Damaged)+len(second.Damaged) > 0 {
		t.Errorf("got %d secrets, and %d and %d damaged", first.Secrets, len(first.Damaged), len(second.Damaged))
	}
}

func TestDamagedValuesAreNamedAndLeftAsTheyWere(t *testing.T) {
	s := filledSite(t)
	before := s.read(oldKey)
	payload := column[string](s, `SELECT user_data_payload FROM instances WHERE host = 'h0'`)[0]
	sealed := column[[]byte](s, `SELECT sealed FROM payloads WHERE id = $1`, payload)[0]
	s.exec(`UPDATE payloads SET sealed = 'cut' WHERE id = $1`, payload)
	s.exec(`UPDATE hosts SET boot_token = '' WHERE name = 'h0'`)

	want := []Damage{{"payloads", "sealed", []string{payload}}, {"hosts", "boot_token", []string{"h0"}}}
	if result := s.rotate(oldKey, newKey); !reflect.DeepEqual(result.Damaged, want) {
		t.Errorf("got %+v", result.Damaged)
	}
	if kept := column[string](s, `
		SELECT encode(sealed, 'escape') || ' ' || length(boot_token) FROM instances, payloads p, hosts h
		WHERE p.id = user_data_payload AND h.name = host AND host = 'h0'`); !slices.Equal(kept, []string{"cut 0"}) {
		t.Errorf("what is left is %q", kept)
	}
	// Once the payload is mended, its other instance is whole.
	plain, err := seal.New(oldKey).Open(seal.PayloadOf(payload), sealed)
	s.must(err)
	s.exec(`UPDATE payloads SET sealed = $2 WHERE id = $1`, payload, seal.New(newKey).Seal(seal.PayloadOf(payload), plain))
	delete(before.hosts, "h0")
	s.expect(newKey, before)
}

func TestARefusedOrRepeatedRotationChangesNothing(t *testing.T) {
	s := filledSite(t)
	before := s.keyedValues()
	_, err := Rotate(t.Context(), s.options(thirdKey, newKey))
	expectError(t, err, "neither secret_key nor the new key")
	unstored := s.options(oldKey, newKey)
	unstored.BeforeCommit = func() error { return errors.New("disk full") }
	_, err = Rotate(t.Context(), unstored)
	expectError(t, err, "the key was not changed: disk full")
	if !reflect.DeepEqual(s.keyedValues(), before) {
		t.Error("a refused rotation changed the database")
	}

	var together sync.WaitGroup
	var results [2]Result
	var errs [2]error
	for i := range results {
		together.Go(func() { results[i], errs[i] = Rotate(t.Context(), s.options(oldKey, newKey)) })
	}
	together.Wait()
	if err := errors.Join(errs[:]...); err != nil || results[0].AlreadyDone == results[1].AlreadyDone {
		t.Errorf("two at once give %+v, %v", results, err)
	}
	rotated := s.keyedValues()
	if !s.rotate(oldKey, newKey).AlreadyDone || !reflect.DeepEqual(s.keyedValues(), rotated) {
		t.Error("a repeated rotation changed the database")
	}
}

func TestAnUnusedDatabaseIsLeftEmpty(t *testing.T) {
	s := emptySite(t)
	_, err := Rotate(t.Context(), s.options(oldKey, newKey))
	expectError(t, err, "no Reeve has used this database")
	if tables := column[string](s, `SELECT tablename FROM pg_tables WHERE schemaname = 'public'`); len(tables) > 0 {
		t.Errorf("it has %v", tables)
	}
}

func TestARotationThatIsCutOffAtAnyStepLosesNothing(t *testing.T) {
	s := filledSite(t)
	before, values := s.read(oldKey), s.keyedValues()
	for steps := int64(1); ; steps++ {
		options := s.options(oldKey, newKey)
		var ended func()
		options.URL, ended = s.cutOffAfter(steps)
		_, err := Rotate(t.Context(), options)
		ended()
		if err == nil {
			t.Fatal("no run lost the answer to its commit")
		}
		if !reflect.DeepEqual(s.keyedValues(), values) {
			expectError(t, err, "it is not known whether the key was changed")
			t.Logf("the commit was step %d", steps)
			break
		}
	}
	if !s.rotate(oldKey, newKey).AlreadyDone {
		t.Error("the next run did not find the commit")
	}
	s.expect(newKey, before)
}

// cutOffAfter gives a way to the database that passes on some of a client's writes, and no answer to the last.
// The function waits until the server has ended those sessions.
func (s *site) cutOffAfter(writes int64) (url string, ended func()) {
	config, err := pgconn.ParseConfig(s.url)
	s.must(err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	var passed atomic.Int64
	var sessions sync.WaitGroup
	relay := func(client net.Conn) {
		defer client.Close()
		network, address := pgconn.NetworkAddress(config.Host, config.Port)
		server, err := net.Dial(network, address)
		if err != nil {
			s.t.Error(err)
			return
		}
		sessions.Go(func() {
			defer server.Close()
			_, _ = io.Copy(client, server)
			_ = client.Close()
			_, _ = io.Copy(io.Discard, server)
		})
		defer func() { _ = server.(interface{ CloseWrite() error }).CloseWrite() }()
		for buffer := make([]byte, 1<<20); passed.Load() < writes; {
			n, err := client.Read(buffer)
			if err != nil {
				return
			}
			if passed.Add(1) >= writes {
				_ = client.Close()
			}
			_, _ = server.Write(buffer[:n])
		}
	}
	sessions.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			sessions.Go(func() { relay(client) })
		}
	})
	return "postgres://" + config.User + "@" + listener.Addr().String() + "/" + config.Database + "?sslmode=disable",
		func() {
			_ = listener.Close()
			sessions.Wait()
		}
}
