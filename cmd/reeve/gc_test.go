package main

import (
	"math"
	"testing"
)

func TestTheMemoryLimitFollowsTheLiveHeapAndStaysInsideTheCgroup(t *testing.T) {
	const none = math.MaxInt64 >> 20
	for _, mib := range []struct{ live, available, want uint64 }{
		{50, none, 896},
		{2000, none, 2628},
		{50, 4096, 896},
		{50, 1024, 768},
		{800, 1024, 896},
		{50, 256, 192},
	} {
		if got := memoryLimit(mib.live<<20, mib.available<<20) >> 20; got != mib.want {
			t.Errorf("%+v: got %d", mib, got)
		}
	}
}
