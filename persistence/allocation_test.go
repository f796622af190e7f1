package persistence

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"example.com/reeve/actors"
	"example.com/reeve/actors/cluster"
	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// race runs n allocations at once, and counts how they end.
func (b *bench) race(n int, allocation func(i int) Allocation) map[string]int {
	ends := map[string]int{}
	var mu sync.Mutex
	var requests sync.WaitGroup
	for i := range n {
		requests.Go(func() {
			_, err := b.Allocate(b.t.Context(), allocation(i))
			end := string(refusalCode(err))
			if end == "" {
				end = fmt.Sprint(err)
			}
			mu.Lock()
			defer mu.Unlock()
			ends[end]++
		})
	}
	requests.Wait()
	return ends
}

func TestConcurrentAllocations(t *testing.T) {
	const succeeded = "<nil>"
	for _, c := range []struct {
		name, setUp string
		allocation  func(b *bench, i int) Allocation
		want        int
		others      string
	}{
		{"each host goes once", ``, func(b *bench, i int) Allocation {
			return b.allocation("default", fmt.Sprint("i", i))
		}, 10, "no-free-host"},
		{"batches are whole", ``, func(b *bench, i int) Allocation {
			return b.allocation("default", fmt.Sprint("a", i), fmt.Sprint("b", i), fmt.Sprint("c", i))
		}, 3, "no-free-host"},
		{"a name goes once", ``, func(b *bench, _ int) Allocation {
			return b.allocation("default", "web")
		}, 1, "already-taken"},
		{"a quota holds", `UPDATE tenants SET host_quota = 4`, func(b *bench, i int) Allocation {
			return b.allocation("default", fmt.Sprint("i", i))
		}, 4, "over-quota"},
		{"a key goes once", ``, func(b *bench, _ int) Allocation {
			a := b.allocation("default", "web")
			a.Idempotency = &actors.IdempotencyRecord{Scope: "default", Key: "k", Fingerprint: []byte{1}}
			return a
		}, 1, actors.ErrRepeated.Error()},
		{"a paused site gives nothing", `UPDATE site SET paused = true`, func(b *bench, i int) Allocation {
			return b.allocation("default", fmt.Sprint("i", i))
		}, 0, "site-paused"},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := newBench(t)
			b.readyHosts(10)
			b.exec(c.setUp)
			ends := b.race(24, func(i int) Allocation { return c.allocation(b, i) })
			if c.others == actors.ErrRepeated.Error() {
				// A retry that comes after the first has committed finds the name taken, and the API then looks for the key.
				ends[c.others] += ends["already-taken"]
			}
			if ends[succeeded] != c.want || ends[c.others] != 24-c.want {
				t.Errorf("the requests ended as %v", ends)
			}
			if n := b.count(`instances`); n != c.want*len(c.allocation(b, 0).Names) {
				t.Errorf("there are %d instances", n)
			}
		})
	}
}

func TestNothingFitsSaysWhy(t *testing.T) {
	b := newBench(t)
	b.readyHosts(3)
	b.must(b.Commit(b.turn("h0", setMaintenance())))
	b.exec(`INSERT INTO tenants (name) VALUES ('other')`)
	hosts, err := b.Allocate(t.Context(), b.allocation("other", "one", "two"))
	b.must(err)
	b.must(b.Commit(b.turn("h1", lifecycle.Delete{InstanceID: hosts[0].Instance.ID})))
	b.must(b.Commit(b.turn("h1", seen(driver.Off))))

	a := b.allocation("default", "web")
	_, err = b.Allocate(t.Context(), a)
	for _, reason := range []string{"1 in maintenance", "1 in use", "1 holding another tenant's data"} {
		if !strings.Contains(fmt.Sprint(err), reason) {
			t.Errorf("%q is not in: %v", reason, err)
		}
	}
	a.ByOperator = false
	if _, err = b.Allocate(t.Context(), a); strings.ContainsAny(fmt.Sprint(err), "0123456789") {
		t.Errorf("a tenant learns of other hosts: %v", err)
	}
	a.Selector = spec.Labels{"half": "neither"}
	if _, err = b.Allocate(t.Context(), a); !strings.Contains(fmt.Sprint(err), "selector") {
		t.Errorf("a selector that matches nothing gives %v", err)
	}
	if again, err := b.Allocate(t.Context(), b.allocation("other", "three")); err != nil || again[0].Name != "h1" {
		t.Errorf("the data's owner does not get the host back: %v", err)
	}
}

func TestAReservationWaitsUntilItIsTakenUp(t *testing.T) {
	b := newBench(t)
	b.readyHosts(2)
	take := func(epoch int64) (names []string) {
		b.must(b.TakeReservations(t.Context(), []cluster.Shard{cluster.ShardOf("h0"), cluster.ShardOf("h1")},
			[]int64{epoch, epoch}, func(r actors.Record) {
				names = append(names, r.Host.Name+r.Host.Instance.Name)
			}))
		return names
	}
	take(0)
	overtaken := b.turn("h0", setMaintenance())
	_, err := b.Allocate(t.Context(), b.allocation("default", "web"))
	b.must(err)
	if err := b.Commit(overtaken); !errors.Is(err, actors.ErrStale) {
		t.Errorf("an actor's commit went over a reservation: %v", err)
	}
	take(-1) // a node that has lost the shard must leave the reservation for its successor
	if first, second := take(0), take(0); len(first) != 1 || first[0] != "h0web" || len(second) != 0 {
		t.Errorf("took %v, then %v", first, second)
	}
}

func TestAnOrderForEvidencePassesOverAHostThatCannotBeHeard(t *testing.T) {
	b := newBench(t)
	b.readyHosts(2)
	b.must(b.Commit(b.turn("h0", lifecycle.Configure{HostFields: spec.HostFields{UnmanagedNetwork: spec.Some(true)}})))
	order := func(name string, completion lifecycle.Completion) error {
		allocation := b.allocation("default", name)
		allocation.Spec.Completion = completion
		_, err := b.Allocate(t.Context(), allocation)
		return err
	}
	b.must(order("first", lifecycle.CompletionPhoneHome))
	err := order("second", lifecycle.CompletionQuiet)
	if err == nil || !strings.Contains(err.Error(), "unmanaged network") {
		t.Errorf("an order for quiet gives %v", err)
	}
	b.must(order("third", lifecycle.CompletionNone))
	if got := b.record("h0").Host.Instance.Name; got != "third" {
		t.Errorf("the unmanaged host went to %q", got)
	}
}
