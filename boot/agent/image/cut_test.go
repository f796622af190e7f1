package image

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"testing"

	"example.com/reeve/boot/agent/protocol"
)

// operation is a write, a run of zeros, or with no length a flush.
type operation struct {
	offset, length int64
	data           []byte
}

// recorder is a disk in memory that keeps what is done to it.
type recorder struct {
	mutex      sync.Mutex
	content    []byte
	sectorSize int
	log        []operation
	// fail, if set, may refuse an operation.
	fail func(count int) error
}

func newRecorder(size, sectorSize int) *recorder {
	return &recorder{content: make([]byte, size), sectorSize: sectorSize}
}

func (r *recorder) target() Target {
	return Target{Bytes: int64(len(r.content)), SectorSize: r.sectorSize}
}

func (r *recorder) ReadAt(p []byte, offset int64) (int, error) {
	return copy(p, r.content[offset:]), nil
}
func (r *recorder) zero(offset, length int64) error { return r.do(operation{offset, length, nil}) }
func (r *recorder) flush() error                    { return r.do(operation{}) }

func (r *recorder) write(data []byte, offset int64) error {
	return r.do(operation{offset, int64(len(data)), bytes.Clone(data)})
}

func (r *recorder) do(op operation) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if (op.offset|op.length)%int64(r.sectorSize) != 0 {
		return errors.New("direct I/O takes only whole sectors")
	}
	r.log = append(r.log, op)
	if r.fail != nil {
		if err := r.fail(len(r.log)); err != nil {
			return err
		}
	}
	op.applyTo(r.content)
	return nil
}

func (op operation) applyTo(content []byte) {
	clear(content[op.offset:][:op.length])
	copy(content[op.offset:], op.data)
}

// tableSectors are where firmware looks for an MBR, a GPT and a backup GPT. It needs only one of them.
func (r *recorder) tableSectors() map[int64]bool {
	sector := func(offset int) []byte { return r.content[offset:][:r.sectorSize] }
	last := len(r.content) - r.sectorSize
	return map[int64]bool{
		0:                   string(sector(0)[510:512]) == "\x55\xaa",
		int64(r.sectorSize): bytes.HasPrefix(sector(r.sectorSize), []byte("EFI PART")),
		int64(last):         bytes.HasPrefix(sector(last), []byte("EFI PART")),
	}
}

func (r *recorder) hasTable() bool {
	return slices.Contains(slices.Collect(maps.Values(r.tableSectors())), true)
}

// sameBesideTables compares all but the sectors of tableSectors.
func (r *recorder) sameBesideTables(other []byte) bool {
	from, to := 2*r.sectorSize, len(other)-r.sectorSize
	return bytes.Equal(r.content[from:to], other[from:to])
}

// withOldOS is a disk that another image has been written to.
func withOldOS(t *testing.T, sectorSize int) *recorder {
	disk := newRecorder(12*mib, sectorSize)
	old := gpt(12, "", esp(1, 1, 2, "-F12", defaultX64), part{2, 3, 8, "linux", "", nil})
	old.sectorSize = int64(sectorSize)
	disk.content = old.make(t)
	return disk
}

func writeTo(ctx context.Context, t *testing.T, disk *recorder, file []byte, beforeBootable func() error) error {
	image, err := open(t.Context(), serve(t, file), testHead)
	must(t, err)
	defer image.Close()
	_, err = image.write(ctx, disk, Job{
		Target: disk.target(), Machine: bios, Seed: testSeed,
		BeforeBootable: func(context.Context) error { return beforeBootable() },
	})
	return err
}

// A power cut keeps any part of what was written since the last flush. So a table may be on the disk, or on its way
// there, only while every other sector is safely the old OS's or safely the new one's.
func TestACutAtAnyWriteLeavesNoHalfWrittenDiskThatBoots(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		sectorSize int
		file       []byte
	}{
		"GPT":           {512, debian().make(t)},
		"large sectors": {4096, debian().with(largeSectors).make(t)},
		"MBR":           {512, oldStyle().make(t)},
		"qcow2":         {512, convert(t, debian().make(t), "-O", "qcow2")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			written := withOldOS(t, c.sectorSize)
			old, allowedAt := bytes.Clone(written.content), 0
			must(t, writeTo(t.Context(), t, written, c.file, func() error {
				allowedAt = len(written.log)
				return nil
			}))

			disk := &recorder{content: bytes.Clone(old), sectorSize: c.sectorSize}
			// What a cut may leave: a table in each of its places, and other sectors that have not been flushed.
			mayHaveTable, unflushed := disk.tableSectors(), false
			for i, op := range written.log {
				op.applyTo(disk.content)
				if op.length == 0 {
					mayHaveTable, unflushed = disk.tableSectors(), false
				} else if op.offset+op.length > 2*int64(c.sectorSize) && op.offset < int64(len(old)-c.sectorSize) {
					unflushed = true
				}
				var tables []int64
				for offset, there := range disk.tableSectors() {
					if mayHaveTable[offset] = mayHaveTable[offset] || there; mayHaveTable[offset] {
						tables = append(tables, offset)
					}
				}
				whole := old
				if i >= allowedAt {
					whole = written.content
				}
				if len(tables) > 0 && (unflushed || !disk.sameBesideTables(whole)) {
					t.Fatalf("a cut at operation %d of %d leaves tables at %v", i+1, len(written.log), tables)
				}
			}
			last := written.log[len(written.log)-2:]
			if last[0].offset != 0 || last[0].length == 0 || last[1].length != 0 || !written.hasTable() {
				t.Error("the write does not end with the first sector and a flush")
			}
		})
	}
}

func TestADiskErrorAtAnyWriteEndsTheWrite(t *testing.T) {
	t.Parallel()
	small := gpt(6, grubCode, part{1, 1, 4, "linux", "", nil}).make(t)
	for failAt := 1; ; failAt++ {
		disk, broken := newRecorder(8*mib, 512), diskError("write to", errors.New("broken"))
		disk.fail = func(count int) error {
			if count == failAt {
				return broken
			}
			return nil
		}
		asked := false
		err := writeTo(t.Context(), t, disk, small, func() error {
			asked = true
			return nil
		})
		if len(disk.log) < failAt {
			must(t, err)
			return
		}
		if !errors.Is(err, broken) || (disk.hasTable() && !asked) {
			t.Fatalf("a failure of operation %d gave %v; a table is there: %t", failAt, err, disk.hasTable())
		}
	}
}

func TestAJobThatNoLongerStandsLeavesNoTable(t *testing.T) {
	t.Parallel()
	raw, ended := debian().make(t), errors.New("the job has ended")
	for name, stop := range map[string]func(disk *recorder, cancel func()) (beforeBootable func() error){
		"refused at the end": func(*recorder, func()) func() error { return func() error { return ended } },
		"cancelled at the end": func(_ *recorder, cancel func()) func() error {
			return func() error { cancel(); return nil }
		},
		"cancelled in the middle": func(disk *recorder, cancel func()) func() error {
			disk.fail = func(count int) error {
				if count == 8 {
					cancel()
				}
				return nil
			}
			return func() error { return nil }
		},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			disk := withOldOS(t, 512)
			err := writeTo(ctx, t, disk, raw, stop(disk, func() { cancel(ended) }))
			if !errors.Is(err, ended) || disk.hasTable() {
				t.Errorf("got %v; a table is there: %t", err, disk.hasTable())
			}
		})
	}
}

func TestWritingOutlivesOpensContextAndHappensOnce(t *testing.T) {
	t.Parallel()
	var downloading, writing []int
	for _, file := range [][]byte{convert(t, debian().make(t), "-S", "0", "-O", "qcow2"), debian().make(t)} {
		source := serve(t, file)
		source.Progress = func(percent int) { downloading = append(downloading, percent) }
		ctx, cancel := context.WithCancel(t.Context())
		image, err := open(ctx, source, testHead)
		cancel()
		must(t, err)
		writing = nil
		job := Job{Target: usedDisk(t, 12*mib, 512), Machine: uefi, Progress: func(p int) { writing = append(writing, p) }}
		_, err = image.Write(t.Context(), job)
		must(t, err)
		_, err = image.Write(t.Context(), job)
		image.Close()
		wantFailure(t, err, protocol.AgentError, "opened again")
		for _, steps := range [][]int{downloading, writing} {
			if len(steps) < 5 || !slices.IsSorted(steps) || steps[0] != 0 || steps[len(steps)-1] != 100 {
				t.Errorf("the progress was %v", steps)
			}
		}
	}
}
