package disk

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/boot/agent/protocol"
)

func TestChooseRoot(t *testing.T) {
	type hints = protocol.RootDiskHints
	m := newMachine(t)
	m.add("sdr", raid, gib, files{"ro": "1"})
	disks := append(m.list(),
		protocol.Disk{Name: "stick", Path: "a", Serial: "USB1", Model: "Ultra", Bytes: 2 * gib, Removable: true},
		protocol.Disk{Name: "twin2", Path: "c", Serial: "T2", Model: "Fast SSD", Bytes: 10 * gib},
		protocol.Disk{Name: "twin1", Path: "b", Serial: "T1", Model: "Fast SSD", Bytes: 10 * gib},
		protocol.Disk{Name: "big", Path: "d", WWN: "5000c5aa", Bytes: 100*gib - 512, Rotational: true},
	)
	for name, c := range map[string]struct {
		hints  hints
		last   *protocol.Disk
		erased bool
		needed int64
		want   string
		cause  protocol.Cause
	}{
		"the smallest fixed disk":      {want: "twin1"},
		"an exact fit":                 {needed: 10 * gib, want: "twin1"},
		"the smallest that is enough":  {needed: 10*gib + 1, want: "big"},
		"the last disk, renamed":       {last: &protocol.Disk{Name: "twin1", Serial: "T2"}, want: "twin2"},
		"the last disk has gone":       {last: &protocol.Disk{Serial: "T3"}, cause: protocol.NoMatchingDisk},
		"gone, and erased before":      {last: &protocol.Disk{Serial: "T3"}, erased: true, want: "twin1"},
		"too small, and erased":        {last: &disks[2], erased: true, needed: 11 * gib, want: "big"},
		"the last disk among matches":  {hints: hints{Model: " ssd"}, last: &disks[2], want: "twin2"},
		"hints outrank the last disk":  {hints: hints{Rotational: new(true)}, last: &disks[2], want: "big"},
		"the last disk is too small":   {last: &disks[2], needed: 11 * gib, cause: protocol.DiskTooSmall},
		"a WWN as lsblk shows it":      {hints: hints{WWN: " 0x5000C5AA"}, want: "big"},
		"a WWN that is only a prefix":  {hints: hints{WWN: "0x"}, cause: protocol.NoMatchingDisk},
		"a stick by its serial":        {hints: hints{Serial: "usb1 "}, want: "stick"},
		"no stick by its model":        {hints: hints{Model: "Ultra"}, cause: protocol.NoMatchingDisk},
		"no stick as the last disk":    {last: &disks[1], want: "twin1"},
		"a part of a serial":           {hints: hints{Serial: "T"}, cause: protocol.NoMatchingDisk},
		"all hints must hold":          {hints: hints{Serial: "T1", MinGiB: 11}, cause: protocol.NoMatchingDisk},
		"a least size":                 {hints: hints{MinGiB: 99}, want: "big"},
		"a sector short of that size":  {hints: hints{MinGiB: 100}, cause: protocol.NoMatchingDisk},
		"the hinted disk is too small": {hints: hints{Serial: "T1"}, needed: 11 * gib, cause: protocol.DiskTooSmall},
	} {
		t.Run(name, func(t *testing.T) {
			reversed := slices.Clone(disks)
			slices.Reverse(reversed)
			for _, listed := range [][]protocol.Disk{disks, reversed} {
				job := protocol.ImageJob{RootDisk: c.hints, LastDisk: c.last, LastImageErased: c.erased}
				got, err := m.ChooseRoot(listed, job, c.needed)
				failure := &protocol.Failure{}
				errors.As(err, &failure)
				if got.Name != c.want || failure.Cause != c.cause || failure.Retryable {
					t.Fatalf("got %q and %#v, want %q and the cause %q", got.Name, err, c.want, c.cause)
				}
				for _, fact := range []string{"twin2 (10.00 GiB, model Fast SSD, serial T2)", "WWN 5000c5aa", "read-only"} {
					if err != nil && !strings.Contains(err.Error(), fact) {
						t.Errorf("%q does not say %q", err, fact)
					}
				}
			}
		})
	}
}
