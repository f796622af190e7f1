package persistence

import (
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"testing"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/pgtest"
)

const fixtureKey = "the secret key of the store's tests"

func openStoreAt(t *testing.T, url, key string) (*Store, error) {
	t.Helper()
	store, err := Open(t.Context(), Options{
		URL: url, SecretKey: key, NodeName: "test", Logger: slog.New(slog.DiscardHandler),
	})
	if err == nil {
		t.Cleanup(store.Close)
	}
	return store, err
}

// bench is a store whose hosts the test steps by hand, as their actors would. All epochs are zero.
type bench struct {
	*Store
	t   *testing.T
	url string
}

func newBench(t *testing.T) *bench {
	t.Helper()
	t.Parallel()
	url := pgtest.URL(t)
	store, err := openStoreAt(t, url, fixtureKey)
	if err != nil {
		t.Fatal(err)
	}
	return &bench{Store: store, t: t, url: url}
}

func (b *bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) caller() Caller {
	const long = time.Hour
	return Caller{
		Caller: actors.Caller{By: "tester"}, Env: lifecycle.Env{
			Now: time.Now().UTC().Truncate(time.Microsecond), Random: rand.Uint64, Settings: &lifecycle.Settings{
				QuietWindow: long / 2, ProvisioningDeadline: long, MaxServes: 4, RetryDelay: long, BootTimeout: long,
				PowerPollInterval: long, PowerMismatchReadings: 2, PowerMaxAttempts: 3, PowerSettleTimeout: long,
				GracefulShutdownTimeout: long,
				PowerDownWait:           long, StepTimeout: long, BMCTimeout: long, BMCRetryInterval: long,
				ReleaseErase: lifecycle.EraseNone},
		},
	}
}

func benchRow(n int) ImportRow {
	return ImportRow{Name: fmt.Sprintf("h%d", n), Fields: spec.HostFields{
		MACs:   spec.Some([]string{fmt.Sprintf("02:00:00:00:%02x:%02x", n>>8, n&0xff)}),
		Labels: spec.Some(spec.Labels{"half": fmt.Sprint(n % 2)}),
		BMC: spec.EndpointFields{Address: spec.Some(fmt.Sprintf("127.0.0.1:%d", 10000+n)),
			Password: spec.Some(spec.Secret("hunter2-bmc"))}}}
}

// readyHosts registers h0, h1 and so on, and has each seen Off.
func (b *bench) readyHosts(n int) {
	b.t.Helper()
	in := Import{Caller: b.caller()}
	for i := range n {
		in.Rows = append(in.Rows, benchRow(i))
	}
	out, err := b.Import(b.t.Context(), in)
	if err != nil || len(out.RowErrors) > 0 {
		b.t.Fatal(err, out.RowErrors)
	}
	for _, row := range in.Rows {
		b.must(b.Commit(b.turn(row.Name, seen(driver.Off))))
	}
}

func seen(power driver.PowerState) lifecycle.Observed {
	return lifecycle.Observed{
		Read: lifecycle.Read{ID: 1}, BMCs: []lifecycle.BMCReading{{Reading: driver.Reading{Power: power}}},
	}
}

func (b *bench) record(name string) actors.Record {
	b.t.Helper()
	record, err := b.Host(b.t.Context(), name)
	b.must(err)
	return record
}

// turn steps the stored host, and gives the change to commit.
func (b *bench) turn(name string, message lifecycle.Message) *actors.Change {
	b.t.Helper()
	record := b.record(name)
	record.Host.Live.Reading = 1
	outcome := lifecycle.Step(&record.Host, message, b.caller().Env)
	if outcome.Err != nil {
		b.t.Fatal(outcome.Err)
	}
	return &actors.Change{Before: &record.Host, Outcome: outcome, Version: record.Version}
}

func (b *bench) allocation(tenant string, names ...string) Allocation {
	return Allocation{Caller: b.caller(), Tenant: tenant, Names: names, ByOperator: true,
		Spec: lifecycle.InstanceSpec{Script: "#!ipxe\nboot my-kernel", UserData: "hunter2-user-data"}}
}

func (b *bench) count(query string, args ...any) (n int) {
	b.t.Helper()
	b.must(b.pool.QueryRow(b.t.Context(), `SELECT count(*) FROM `+query, args...).Scan(&n))
	return n
}

func (b *bench) exec(statement string) {
	b.t.Helper()
	_, err := b.pool.Exec(b.t.Context(), statement)
	b.must(err)
}

func refusalCode(err error) spec.Code {
	if refusal, ok := errors.AsType[*spec.RequestError](err); ok {
		return refusal.Code
	}
	return ""
}
