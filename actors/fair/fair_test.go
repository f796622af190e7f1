package fair

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
)

func TestANewcomerWaitsBehindOnlyOneOfAFlood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewSemaphore(1, 1)
		release, _ := s.Acquire(t.Context(), "greedy")
		var served []string
		for _, name := range append(slices.Repeat([]string{"greedy"}, 100), "modest") {
			go func() {
				release, _ := s.Acquire(t.Context(), name)
				defer release()
				served = append(served, name)
			}()
			synctest.Wait()
		}
		release()
		release()
		synctest.Wait()
		if at := slices.Index(served, "modest"); at != 0 || len(served) != 101 || len(s.callers) != 0 {
			t.Errorf("the newcomer was number %d of %d, and %d callers are left", at, len(served), len(s.callers))
		}
	})
}

func TestACallerThatGivesUpHoldsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewSemaphore(1, 1)
		release, _ := s.Acquire(t.Context(), "a")
		for _, name := range []string{"a", "b"} {
			ctx, cancel := context.WithTimeout(t.Context(), 1)
			if _, err := s.Acquire(ctx, name); err == nil {
				t.Errorf("%s got a second permit", name)
			}
			cancel()
		}
		release()
		if _, err := s.Acquire(t.Context(), "b"); err != nil || len(s.callers) != 1 || s.callers["b"].requests != 1 {
			t.Errorf("got %v, with the callers %v", err, s.callers)
		}
	})
}

func TestGreedyCallersLeaveSomeOfABudget(t *testing.T) {
	b := NewBudget(64, Half)
	var taken []int
	for i := range 4 {
		n := 0
		for ok := true; ok; n++ {
			_, ok = b.Take(fmt.Sprint("greedy", i), 1)
		}
		taken = append(taken, n-1)
	}
	release, ok := b.Take("modest", 2)
	if !ok || !slices.Equal(taken, []int{32, 16, 8, 4}) {
		t.Fatalf("the greedy took %v, and the modest one got its share: %t", taken, ok)
	}
	release()
	if b.Overdrawn("greedy3") {
		t.Error("a caller within its share is overdrawn")
	}
	repay := b.Overdraw("greedy3", 3)
	if !b.Overdrawn("greedy3") || b.Overdrawn("modest") {
		t.Error("an overdraft is not its own caller's")
	}
	if repay(); b.Used() != 60 {
		t.Errorf("%d units are in use", b.Used())
	}
}
