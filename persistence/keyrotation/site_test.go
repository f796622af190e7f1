package keyrotation

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors"
	"example.com/reeve/actors/cluster"
	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/backup"
	"example.com/reeve/persistence/catalog"
	"example.com/reeve/persistence/pgtest"
	"example.com/reeve/persistence/webhooks"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	// oldKey is that of the dumps in migrations/testdata.
	oldKey   = "the-secret-key-of-the-test-dumps-0123456789"
	newKey   = "the-second-key-of-these-tests-0123456789"
	thirdKey = "the-third-key-of-these-tests-0123456789"

	scope = "tenant:default"
)

var quiet = slog.New(slog.DiscardHandler)

// site is a database, with a connection that no rotation ends.
type site struct {
	t   testing.TB
	url string
	db  *pgx.Conn
}

func emptySite(t testing.TB) *site {
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	s := &site{t: t, url: pgtest.URL(t)}
	s.db = s.connect()
	return s
}

func (s *site) connect() *pgx.Conn {
	conn, err := pgx.Connect(s.t.Context(), s.url)
	s.must(err)
	s.t.Cleanup(func() { _ = conn.Close(s.t.Context()) })
	return conn
}

// restoredSite has a host in each state of a release.
func restoredSite(t *testing.T, dump string) *site {
	s := emptySite(t)
	file, err := os.Open(dump)
	s.must(err)
	defer file.Close()
	checked, err := backup.Open(file, oldKey)
	s.must(err)
	_, err = checked.Restore(t.Context(), s.url)
	s.must(err)
	return s
}

// filledSite has a value in every sealed column, and payloads of both kinds. The hosts h0 and h1 are rented.
func filledSite(t testing.TB) *site {
	s := emptySite(t)
	store := s.open(oldKey)
	defer store.Close()
	s.register(store, 3)
	s.rent(store, "first", "a", "b")
	// This begins h0's install, which has a boot token.
	s.step(store, "h0", lifecycle.Loaded{})
	for _, owner := range []string{"", "default"} {
		_, err := store.Images.Put(t.Context(), caller("").Caller, owner, "os",
			lifecycle.Image{URL: "http://127.0.0.1/os?signed"})
		s.must(err)
	}
	_, err := store.SSHKeys.Put(t.Context(), caller("answered").Caller, "default", "mine", "ssh-ed25519 AAAA")
	s.must(err)
	_, err = store.Webhooks.Put(t.Context(), actors.Caller{}, "chat", "http://127.0.0.1/hook?signed", nil)
	s.must(err)
	return s
}

func caller(idempotencyKey string) persistence.Caller {
	const long = time.Hour
	c := persistence.Caller{Caller: actors.Caller{By: "tester"}, Env: lifecycle.Env{
		Now: time.Now().UTC().Truncate(time.Microsecond), Random: rand.Uint64, Settings: &lifecycle.Settings{
			QuietWindow: long / 2, ProvisioningDeadline: long, MaxServes: 4, RetryDelay: long, BootTimeout: long,
			PowerPollInterval: long, PowerMismatchReadings: 2, PowerMaxAttempts: 3, PowerSettleTimeout: long,
			GracefulShutdownTimeout: long, PowerDownWait: long, StepTimeout: long, BMCTimeout: long, BMCRetryInterval: long,
			ReleaseErase: lifecycle.EraseNone,
		},
	}}
	if idempotencyKey != "" {
		c.Idempotency = &actors.IdempotencyRecord{
			Scope: scope, Key: idempotencyKey, Fingerprint: []byte("fingerprint of " + idempotencyKey),
		}
	}
	return c
}

func (s *site) register(store *persistence.Store, hosts int) {
	in := persistence.Import{Caller: caller("")}
	for n := range hosts {
		in.Rows = append(in.Rows, persistence.ImportRow{Name: fmt.Sprint("h", n), Fields: spec.HostFields{
			MACs: spec.Some([]string{fmt.Sprintf("02:00:00:00:00:%02x", n)}),
			BMC: spec.EndpointFields{
				Address: spec.Some(fmt.Sprint("127.0.0.1:", 10000+n)), Password: spec.Some(spec.Secret(fmt.Sprint("pw", n))),
			},
		}})
	}
	out, err := store.Import(s.t.Context(), in)
	if err != nil || len(out.RowErrors) > 0 {
		s.t.Fatal(err, out.RowErrors)
	}
	for _, row := range in.Rows {
		s.step(store, row.Name, lifecycle.Observed{
			Read: lifecycle.Read{ID: 1}, BMCs: []lifecycle.BMCReading{{Reading: driver.Reading{Power: driver.Off}}},
		})
	}
}

func (s *site) step(store *persistence.Store, host string, message lifecycle.Message) {
	record, err := store.Host(s.t.Context(), host)
	s.must(err)
	record.Host.Live.Reading = 1
	outcome := lifecycle.Step(&record.Host, message, caller("").Env)
	if outcome.Err != nil {
		s.t.Fatal(outcome.Err)
	}
	s.must(store.Commit(&actors.Change{Before: &record.Host, Outcome: outcome, Version: record.Version}))
}

func (s *site) rent(store *persistence.Store, idempotencyKey string, names ...string) {
	long := strings.Repeat("x", 60)
	labels := spec.Labels{}
	for n := range 10 {
		labels[fmt.Sprint("label", n)] = long
	}
	_, err := store.Allocate(s.t.Context(), persistence.Allocation{
		Caller: caller(idempotencyKey), Tenant: "default", Names: names, ByOperator: true, Spec: lifecycle.InstanceSpec{
			Script:   lifecycle.Script("#!ipxe\n#" + strings.Repeat(long, 10)),
			UserData: spec.Secret(strings.Repeat(long, 20)), NetworkConfig: "version: 2", Labels: labels,
		},
	})
	s.must(err)
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) exec(statement string, args ...any) {
	s.t.Helper()
	_, err := s.db.Exec(s.t.Context(), statement, args...)
	s.must(err)
}

func column[T any](s *site, query string, args ...any) []T {
	s.t.Helper()
	rows, _ := s.db.Query(s.t.Context(), query, args...)
	values, err := pgx.CollectRows(rows, pgx.RowTo[T])
	s.must(err)
	return values
}

func (s *site) tryOpen(key string) (*persistence.Store, error) {
	store, err := persistence.Open(s.t.Context(),
		persistence.Options{URL: s.url, SecretKey: key, NodeName: "n1", Logger: quiet})
	if err == nil {
		s.t.Cleanup(store.Close)
	}
	return store, err
}

func (s *site) open(key string) *persistence.Store {
	s.t.Helper()
	store, err := s.tryOpen(key)
	s.must(err)
	return store
}

func (s *site) options(from, to string) Options {
	return Options{URL: s.url, OldKey: from, NewKey: to, Logger: quiet}
}

func (s *site) rotate(from, to string) Result {
	s.t.Helper()
	result, err := Rotate(s.t.Context(), s.options(from, to))
	s.must(err)
	return result
}

// contents is all that a node reads from under the key.
type contents struct {
	hosts    map[string]actors.Record
	images   []catalog.Entry[lifecycle.Image]
	sshKeys  []catalog.Entry[lifecycle.SSHKey]
	webhooks []webhooks.Endpoint
	// replays are by scope and key.
	replays map[[2]string]persistence.Replay
}

func (s *site) read(key string) contents {
	s.t.Helper()
	ctx, store := s.t.Context(), s.open(key)
	defer store.Close()
	c := contents{hosts: map[string]actors.Record{}, replays: map[[2]string]persistence.Replay{}}
	var shards []cluster.Shard
	for shard := range cluster.Shards {
		shards = append(shards, cluster.Shard(shard))
	}
	s.must(store.Load(ctx, shards, func(record actors.Record) { c.hosts[record.Host.Name] = record }))
	var err error
	c.images, _, err = store.Images.List(ctx, catalog.Filter{}, persistence.Page{Limit: 10})
	s.must(err)
	c.sshKeys, _, err = store.SSHKeys.List(ctx, catalog.Filter{}, persistence.Page{Limit: 10})
	s.must(err)
	for _, name := range column[string](s, `SELECT name FROM webhooks ORDER BY name`) {
		endpoint, err := store.Webhooks.BeginTest(ctx, actors.Caller{}, name)
		s.must(err)
		c.webhooks = append(c.webhooks, endpoint)
	}
	for _, id := range column[[2]string](s, `SELECT ARRAY[scope, key] FROM receipts`) {
		replay, _, err := store.Replay(ctx, id[0], id[1])
		s.must(err)
		earlier, err := store.EarlierFingerprint(ctx, id[0], id[1])
		s.must(err)
		if earlier != nil {
			replay.Fingerprint = earlier.Fingerprint
		}
		c.replays[id] = replay
	}
	return c
}

func (s *site) expect(key string, want contents) {
	s.t.Helper()
	if got := s.read(key); !reflect.DeepEqual(got, want) {
		s.t.Fatalf("the site holds\n%+v\nand not\n%+v", got, want)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v; want an error with %q", err, want)
	}
}
