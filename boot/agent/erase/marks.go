package erase

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	mathrand "math/rand/v2"

	"example.com/reeve/boot/agent/blockio"
	"example.com/reeve/boot/agent/protocol"
)

// markCount is how many marks a disk gets, unless it has fewer sectors.
const markCount = 256

// mark is a sector of random bytes.
type mark struct {
	offset  int64
	content []byte
}

type marks []mark

// writeMarks puts a mark in the first sector, in the last, and at a random place in each equal part between them. It
// reads them back, or a disk that drops what is written to it would pass every check.
func writeMarks(d device, disk protocol.Disk) (marks, error) {
	size := int64(disk.SectorSize)
	sectors := disk.Bytes / size
	count := min(markCount, sectors)
	written := make(marks, count)
	for i := range count {
		first, next := i*sectors/count, (i+1)*sectors/count
		sector := first + mathrand.Int64N(next-first)
		switch i {
		case 0:
			sector = 0
		case count - 1:
			sector = sectors - 1
		}
		written[i] = mark{offset: sector * size, content: blockio.AlignedBuffer(disk.SectorSize)}
		rand.Read(written[i].content)
		if _, err := d.WriteAt(written[i].content, written[i].offset); err != nil {
			return nil, fmt.Errorf("writing a mark at byte %d: %w", written[i].offset, err)
		}
	}
	if err := d.Sync(); err != nil {
		return nil, fmt.Errorf("flushing the marks: %w", err)
	}
	for _, m := range written {
		found, err := m.read(d)
		if err != nil {
			return nil, err
		}
		if !bytes.Equal(found, m.content) {
			return nil, fmt.Errorf("the disk does not keep what is written to it at byte %d", m.offset)
		}
	}
	// A path that is on standby cannot be read, and shows nothing either way.
	for _, path := range d.otherPaths() {
		if found, err := written[0].read(path); err == nil && !bytes.Equal(found, written[0].content) {
			return nil, errors.New("another disk has the same serial and WWN, so the two cannot be told apart")
		}
	}
	return written, nil
}

func (m mark) read(from io.ReaderAt) ([]byte, error) {
	found := blockio.AlignedBuffer(len(m.content))
	if _, err := from.ReadAt(found, m.offset); err != nil {
		return nil, fmt.Errorf("reading at byte %d: %w", m.offset, err)
	}
	return found, nil
}

// checkGone may ask for zeros only after overwriting: a drive's own erase leaves a pattern of its choice, or noise.
func (all marks) checkGone(d device, wantZeros bool) error {
	left := 0
	for _, m := range all {
		found, err := m.read(d)
		if err != nil {
			return err
		}
		if m.showsIn(found) || wantZeros && !bytes.Equal(found, make([]byte, len(found))) {
			left++
		}
	}
	if left > 0 {
		return fmt.Errorf("%d of %d marks were not erased", left, len(all))
	}
	return nil
}

// showsIn also finds a mark of which only a piece is left.
func (m mark) showsIn(found []byte) bool {
	const piece = 16
	for at := 0; at < len(found); at += piece {
		if bytes.Equal(found[at:at+piece], m.content[at:at+piece]) {
			return true
		}
	}
	return false
}

func (all marks) within(offset, length int64) marks {
	var inside marks
	for _, m := range all {
		if offset <= m.offset && m.offset < offset+length {
			inside = append(inside, m)
		}
	}
	return inside
}
