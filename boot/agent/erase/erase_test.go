package erase

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"example.com/reeve/boot/agent/disk"
	"example.com/reeve/boot/agent/protocol"
)

// run erases one drive, and gives the percents that were reported.
func run(ctx context.Context, targets []*target) (percents []int) {
	p := &progress{report: func(percent int) { percents = append(percents, percent) }}
	eraseDrive(ctx, targets, p.newMeter())
	return percents
}

// outcome has parts of the note and of the error.
type outcome struct {
	method      protocol.EraseMethod
	note, error string
}

func (want outcome) check(t *testing.T, got *protocol.Erasure, hasTenantData bool) {
	t.Helper()
	says := func(text, part string) bool { return strings.Contains(text, part) && (part != "" || text == "") }
	if got.Method != want.method || !says(got.Note, want.note) || !says(got.Error, want.error) {
		t.Errorf("got %+v, want %+v", *got, want)
	}
	if erased := got.Error == ""; erased && (hasTenantData || got.Marks != 256) || !erased && got.Marks != 0 {
		t.Errorf("got %+v, and that the tenant's data is there is %t", *got, hasTenantData)
	}
}

func TestOverwriting(t *testing.T) {
	const note = "neither NVMe nor ATA"
	for name, c := range map[string]struct {
		fault func(*fakeDisk)
		want  outcome
	}{
		"a plain disk":           {func(*fakeDisk) {}, outcome{protocol.Overwrite, note, ""}},
		"zeroing is ignored":     {func(d *fakeDisk) { d.ignoresZeroOut = true }, outcome{protocol.Overwrite, note, ""}},
		"all writes are ignored": {func(d *fakeDisk) { d.dropsWrites = true }, outcome{"", note, "does not keep"}},
		"a second path":          {func(d *fakeDisk) { d.others = []io.ReaderAt{d} }, outcome{protocol.Overwrite, note, ""}},
		"a path to another disk": {
			func(d *fakeDisk) { d.others = []io.ReaderAt{newFakeDisk()} }, outcome{"", note, "another"},
		},
		"writes stop after marks": {func(d *fakeDisk) {
			calls := 0
			d.ignoresZeroOut, d.blocked = true, func() bool { calls++; d.dropsWrites = calls > 256; return false }
		}, outcome{protocol.Overwrite, note, "256 of 256 marks were not erased"}},
	} {
		t.Run(name, func(t *testing.T) {
			d := newFakeDisk()
			c.fault(d)
			targets := []*target{newTarget(d, disk.OtherBus)}
			run(t.Context(), targets)
			c.want.check(t, targets[0].erasure, d.hasTenantData())
		})
	}
}

func TestMarksAreAllOverTheDiskAndAtBothEnds(t *testing.T) {
	for _, sectors := range []int64{1, 3, 257, fakeBytes / 512} {
		written, err := writeMarks(newFakeDisk(), protocol.Disk{Bytes: sectors * 512, SectorSize: 512})
		if err != nil || written[0].offset != 0 || written[len(written)-1].offset != (sectors-1)*512 {
			t.Fatalf("%d sectors: %v, or no mark at an end", sectors, err)
		}
		for i, m := range written[1:] {
			if gap := m.offset - written[i].offset; gap <= 0 || gap > 2*512*(sectors/256+1) {
				t.Errorf("%d sectors: %d bytes lie between two marks", sectors, gap)
			}
		}
	}
}

func TestThePercentIsTheSlowestDrivesAndNeverFalls(t *testing.T) {
	var percents []int
	p := &progress{report: func(percent int) { percents = append(percents, percent) }}
	quick, slow := p.newMeter(), p.newMeter()
	quick.finish()
	slow.firmware(1)
	slow.firmware(0.1)
	overwriting := slow.rest()
	overwriting(0.5)
	overwriting(1)
	if want := []int{80, 90, 100}; !slices.Equal(percents, want) {
		t.Errorf("got %v, want %v", percents, want)
	}
}

// The disks are plain files, below a made-up sysfs.
func TestAllAccountsForEveryDisk(t *testing.T) {
	system := disk.System{Sys: t.TempDir(), Dev: t.TempDir()}
	// This is no multiple of the size of a write.
	used := bytes.Repeat(tenantData, (5<<20+4096)/len(tenantData))
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	for i, name := range []string{"vda", "vdb", "vdc"} {
		block, parent := filepath.Join(system.Sys, "block", name), filepath.Join(system.Sys, "devices", name)
		must(os.MkdirAll(block+"/queue", 0o755))
		must(os.MkdirAll(parent, 0o755))
		must(os.Symlink(parent, block+"/device"))
		for file, value := range map[string]int{"size": len(used) / 512, "queue/logical_block_size": 4096, "ro": i % 2} {
			must(os.WriteFile(filepath.Join(block, file), fmt.Append(nil, value), 0o644))
		}
		must(os.WriteFile(filepath.Join(system.Dev, name), used, 0o644))
	}
	disks, err := system.List()
	must(err)
	disks = append(disks, protocol.Disk{Name: "vdd"})

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for i, erasure := range All(ended, system, disks[:3], func(int) {}) {
		content, _ := os.ReadFile(filepath.Join(system.Dev, disks[i].Name))
		if erasure.Error == "" || !bytes.Equal(content, used) {
			t.Errorf("after the context's end, got %+v, or the disk has changed", erasure)
		}
	}

	percent := 0
	erasures := All(t.Context(), system, disks, func(p int) { percent = p })
	erased := outcome{method: protocol.Overwrite, note: "neither"}
	for i, want := range []outcome{erased, {error: "read-only"}, erased, {error: "has gone"}} {
		content, _ := os.ReadFile(filepath.Join(system.Dev, disks[i].Name))
		want.check(t, &erasures[i], !bytes.Equal(content, make([]byte, len(used))))
		if erasures[i].Disk != disks[i] || percent != 100 {
			t.Errorf("got %+v for %+v, at %d%%", erasures[i], disks[i], percent)
		}
	}
}

// The numbers are what gcc gives for the kernel's and the C library's headers.
func TestStructuresAreLaidOutAsTheKernels(t *testing.T) {
	var n nvmePassthru
	var s sgHeader
	got := []uintptr{
		unsafe.Sizeof(n), unsafe.Offsetof(n.namespace), unsafe.Offsetof(n.data), unsafe.Offsetof(n.dataLength),
		unsafe.Offsetof(n.dword10), unsafe.Offsetof(n.timeout),
		unsafe.Sizeof(s), unsafe.Offsetof(s.dataLength), unsafe.Offsetof(s.data), unsafe.Offsetof(s.block),
		unsafe.Offsetof(s.sense), unsafe.Offsetof(s.timeout), unsafe.Offsetof(s.status), unsafe.Offsetof(s.hostStatus),
		unsafe.Offsetof(s.driverStatus),
	}
	if want := []uintptr{72, 4, 24, 36, 40, 64, 88, 12, 16, 24, 32, 40, 64, 68, 70}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
