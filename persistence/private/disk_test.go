package private

import "testing"

func TestWhenADiskIsLowOrFull(t *testing.T) {
	const mib, gib = 1 << 20, 1 << 30
	for _, c := range []struct {
		disk      Disk
		low, full bool
	}{
		{Disk{Size: 50 * gib, Available: 6 * gib}, false, false},
		{Disk{Size: 50 * gib, Available: 4 * gib}, true, false},
		{Disk{Size: 4000 * gib, Available: 11 * gib}, false, false},
		{Disk{Size: 4000 * gib, Available: 9 * gib}, true, false},
		{Disk{Size: gib, Available: 200 * mib}, true, false},
		{Disk{Size: gib, Available: 15 * mib}, true, true},
	} {
		if c.disk.Low() != c.low || c.disk.Full() != c.full {
			t.Errorf("%+v: low is %t and full is %t", c.disk, c.disk.Low(), c.disk.Full())
		}
	}
}
