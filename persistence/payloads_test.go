package persistence

import (
	"fmt"
	"maps"
	"runtime"
	"strings"
	"testing"
	"time"
	"unsafe"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// largeSpec is at every limit.
func largeSpec() lifecycle.InstanceSpec {
	labels := spec.Labels{}
	for i := range spec.MaxLabels {
		labels[fmt.Sprintf("%0*d", spec.MaxLabelKeyLength, i)] = strings.Repeat("v", spec.MaxLabelValueLength)
	}
	return lifecycle.InstanceSpec{
		Labels: labels, Script: largeScript("s"),
		UserData:      spec.Secret(strings.Repeat("u", lifecycle.MaxUserDataBytes)),
		NetworkConfig: spec.Secret(strings.Repeat("n", lifecycle.MaxNetworkConfigBytes)),
	}
}

func largeScript(letter string) lifecycle.Script {
	return lifecycle.Script("#!ipxe\n#" + strings.Repeat(letter, lifecycle.MaxScriptBytes-8))
}

func names(prefix string, n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprint(prefix, i))
	}
	return names
}

func (b *bench) allocateLarge(n int) []lifecycle.Host {
	b.t.Helper()
	b.readyHosts(n)
	a := b.allocation("default", names("web", n)...)
	a.Spec, a.Idempotency = largeSpec(), tenantsKey("batch")
	hosts, err := b.Allocate(b.t.Context(), a)
	b.must(err)
	return hosts
}

func tenantsKey(key string) *actors.IdempotencyRecord {
	return &actors.IdempotencyRecord{Scope: "tenant:default", Key: key, Fingerprint: []byte{1}}
}

func (b *bench) number(query string) (n int) {
	b.t.Helper()
	b.must(b.pool.QueryRow(b.t.Context(), query).Scan(&n))
	return n
}

func (b *bench) editScript(host string, script lifecycle.Script) *actors.Change {
	return b.turn(host, lifecycle.ChangeInstance{InstanceID: b.record(host).Host.Instance.ID, Script: spec.Some(script)})
}

func (b *bench) pruneAllUnused() {
	b.exec(`UPDATE payloads SET used_at = now() - interval '1 hour'`)
	b.must(b.PrunePayloads(b.t.Context()))
	b.must(b.MeasureStorage(b.t.Context()))
}

func TestABatchHoldsItsPayloadsOnce(t *testing.T) {
	b := newBench(t)
	const n = 8
	hosts := b.allocateLarge(n)
	if rows, largest := b.count(`payloads`), b.number(`SELECT max(octet_length(i::text)) FROM instances i`); rows != 4 ||
		largest > 2000 {
		t.Errorf("there are %d payloads, and an instance takes %d bytes", rows, largest)
	}
	// Another node reads the hosts one by one, and one of them is given the script that it has, once more.
	other, err := openStoreAt(t, b.url, fixtureKey)
	b.must(err)
	b.Store = other
	b.must(b.Commit(b.editScript("h0", largeScript("x"))))
	restored := b.editScript("h0", largeScript("s"))
	b.must(b.Commit(restored))
	want := largeSpec()
	copies := map[*byte]bool{unsafe.StringData(string(restored.Outcome.Host.Instance.Spec.Script)): true}
	var kept []*lifecycle.InstanceSpec
	for _, host := range hosts {
		got := b.record(host.Name).Host.Instance.Spec
		kept = append(kept, got)
		runtime.GC()
		if got.Script != want.Script || got.UserData != want.UserData || got.NetworkConfig != want.NetworkConfig ||
			!maps.Equal(got.Labels, want.Labels) {
			t.Fatalf("%s has lost part of its spec", host.Name)
		}
		copies[unsafe.StringData(string(got.Script))], copies[unsafe.StringData(string(got.UserData))] = true, true
	}
	if len(copies) != 2 {
		t.Errorf("the script and the user data are in memory %d times between them", len(copies))
	}
	runtime.KeepAlive(restored)
	runtime.KeepAlive(kept)
	listed := 0
	_, err = b.ListInstances(t.Context(), Filter{Labels: want.Labels}, Page{Limit: n}, func(*lifecycle.Host) { listed++ })
	if err != nil || listed != n {
		t.Errorf("%d instances are found by their labels: %v", listed, err)
	}
}

func TestWhileAnOlderReleaseRunsEachInstanceHasItsOwnCopy(t *testing.T) {
	b := newBench(t)
	b.readyHosts(2)
	a := b.allocation("default", names("web", 200)...)
	a.Spec, a.Env.Format = largeSpec(), lifecycle.FormatFirstRelease
	if _, err := b.Allocate(t.Context(), a); refusalCode(err) != spec.CodeUnavailable ||
		!strings.Contains(err.Error(), "64 MiB") {
		t.Errorf("a large batch gives %v", err)
	}
	a.Names, a.Idempotency = a.Names[:2], tenantsKey("k")
	_, err := b.Allocate(t.Context(), a)
	if b.must(err); b.count(`payloads`) != 0 {
		t.Fatal("0.1.0 cannot read payloads")
	}
	// After the upgrade, an instance moves its values out with its next edit.
	b.must(b.Commit(b.editScript("h0", largeScript("x"))))
	for _, host := range []string{"h0", "h1"} {
		if got := b.record(host).Host.Instance.Spec; got.UserData != a.Spec.UserData || b.count(`payloads`) != 4 {
			t.Errorf("%s has %d bytes of user data, beside %d payloads", host, len(got.UserData), b.count(`payloads`))
		}
	}
}

func TestCountTimesLabelsIsBounded(t *testing.T) {
	b := newBench(t)
	a := b.allocation("default", names("web", 10_000)...)
	a.Spec = largeSpec()
	if _, err := b.Allocate(t.Context(), a); refusalCode(err) != spec.CodeTooLarge ||
		!strings.Contains(err.Error(), "128 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestRecordsAreSmallAndOutlastAnEdit(t *testing.T) {
	b := newBench(t)
	hosts := b.allocateLarge(40)
	nothing := b.turn("h0", lifecycle.ChangeInstance{InstanceID: hosts[0].Instance.ID})
	nothing.Idempotency = tenantsKey("patch")
	b.must(b.Commit(nothing))
	if largest := b.number(`SELECT max(octet_length(sealed_result)) FROM receipts`); largest > 4000 {
		t.Errorf("a record takes %d bytes", largest)
	}
	b.exec(`DELETE FROM instances`)
	b.pruneAllUnused()
	if rows := b.count(`payloads`); rows != 2 {
		t.Errorf("%d payloads are left, where only the script and the labels are shown", rows)
	}
	for key, want := range map[string]int{"batch": len(hosts), "patch": 1} {
		replay, _, err := b.Replay(t.Context(), "tenant:default", key)
		b.must(err)
		got := replay.Hosts[want-1].Instance.Spec
		if len(replay.Hosts) != want || got.Script != largeScript("s") || len(got.Labels) != spec.MaxLabels ||
			got.UserData == "" {
			t.Errorf("the replay of %s has %d hosts, and %d labels", key, len(replay.Hosts), len(got.Labels))
		}
	}
	b.exec(`DELETE FROM receipts`)
	if b.pruneAllUnused(); b.count(`payloads`) != 0 {
		t.Error("payloads outlast everything that used them")
	}
}

func TestATenantStoresOnlyUpToItsLimit(t *testing.T) {
	b := newBench(t)
	b.storage.Limit = 1 << 20
	hosts := b.allocateLarge(1)
	b.must(b.Commit(b.editScript("h0", largeScript("a"))))
	err := b.Commit(b.editScript("h0", largeScript("b")))
	if refusalCode(err) != spec.CodeOverQuota || !strings.Contains(err.Error(), "1 MiB") ||
		b.record("h0").Host.Instance.Spec.Script != largeScript("a") {
		t.Fatalf("past the limit: %v", err)
	}
	b.exec(`DELETE FROM receipts`)
	b.pruneAllUnused()
	b.must(b.Commit(b.editScript("h0", largeScript("b"))))

	b.exec(`INSERT INTO receipts (scope, key, fingerprint, sealed_result)
		SELECT 'tenant:default', n, '', convert_to(repeat('r', 1000), 'UTF8') FROM generate_series(1, 1000) n`)
	b.must(b.MeasureStorage(t.Context()))
	keyed := func(key string, message lifecycle.Message) error {
		change := b.turn("h0", message)
		change.Idempotency = tenantsKey(key)
		return b.Commit(change)
	}
	id := hosts[0].Instance.ID
	b.must(b.TrimIdempotencyRecords(t.Context()))
	if err := keyed("edit", lifecycle.ChangeInstance{InstanceID: id}); refusalCode(err) != spec.CodeOverQuota {
		t.Fatalf("a key past the limit: %v", err)
	}
	b.must(keyed("delete", lifecycle.Delete{InstanceID: id}))
	if err := keyed("again", lifecycle.Delete{InstanceID: id}); refusalCode(err) != spec.CodeOverQuota {
		t.Fatalf("a second delete past the limit: %v", err)
	}

	b.exec(`UPDATE receipts SET created_at = now() - interval '2 hours' - key::int * interval '1 s' WHERE key <> 'delete'`)
	b.must(b.TrimIdempotencyRecords(t.Context()))
	b.must(b.MeasureStorage(t.Context()))
	b.must(keyed("again", lifecycle.Delete{InstanceID: id}))
	if oldest := b.number(`SELECT max(key::int) FROM receipts WHERE key ~ '^\d'`); oldest < 640 || oldest > 660 {
		t.Errorf("the newest %d of 1,000 keys are left", oldest)
	}
}

func TestATextThatNoHostUsesLeavesTheMemory(t *testing.T) {
	b := newBench(t)
	b.allocateLarge(1)
	replaced := b.editScript("h0", largeScript("a"))
	b.must(b.Commit(replaced))
	current := b.editScript("h0", largeScript("b"))
	b.must(b.Commit(current))
	kept := current.Outcome.Host.Instance.Spec
	cached := func() int {
		b.payloads.mutex.RLock()
		defer b.payloads.mutex.RUnlock()
		return len(b.payloads.byID)
	}
	for deadline := time.Now().Add(time.Minute); cached() != 4; runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatalf("%d payloads are cached for one instance", cached())
		}
	}
	runtime.KeepAlive(kept)
}

func TestADamagedPayloadCostsOnlyItsOwnHosts(t *testing.T) {
	b := newBench(t)
	b.allocateLarge(2)
	b.must(b.Commit(b.editScript("h0", largeScript("x"))))
	b.exec(`UPDATE payloads SET sealed = 'damaged' WHERE id = (SELECT script_payload FROM instances WHERE host = 'h0')`)
	other, err := openStoreAt(t, b.url, fixtureKey)
	b.must(err)
	b.Store = other
	var listed []string
	_, err = b.ListHosts(t.Context(), Filter{}, Page{Limit: 10}, func(h *lifecycle.Host) {
		listed = append(listed, h.Name)
	})
	if _, alone := b.Host(t.Context(), "h0"); err != nil || fmt.Sprint(listed) != "[h1]" || alone == nil {
		t.Errorf("listed %v (%v), and the host alone gives %v", listed, err, alone)
	}
}
