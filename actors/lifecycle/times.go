package lifecycle

import (
	"cmp"
	"slices"
	"time"
)

func latest(times ...time.Time) time.Time   { return slices.MaxFunc(times, time.Time.Compare) }
func earliest(times ...time.Time) time.Time { return slices.MinFunc(times, time.Time.Compare) }

// sinceWhile gives the time since which a condition has held, and zero while it does not.
func (t *turn) sinceWhile(holds bool, since time.Time) time.Time {
	if !holds {
		return time.Time{}
	}
	return cmp.Or(since, t.now)
}
