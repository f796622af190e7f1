package layout

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
)

const (
	mbrCodeSize      = 440
	mbrEntriesOffset = 446
	// maxMBRSectors is as far as an MBR can count.
	maxMBRSectors = 1<<32 - 1

	mbrActive     = 0x80
	mbrFAT12      = 0x01
	mbrProtective = 0xee
)

// beyondCHS stands for a place that cylinders, heads and sectors do not name.
var beyondCHS = [3]byte{0xfe, 0xff, 0xff}

type mbrEntry struct {
	Status         uint8
	FirstCHS       [3]byte
	Type           uint8
	LastCHS        [3]byte
	Start, Sectors uint32
}

func (e mbrEntry) used() bool       { return e.Type != 0 && e.Sectors != 0 }
func (e mbrEntry) protective() bool { return e.Type == mbrProtective }
func (e mbrEntry) active() bool     { return e.Status == mbrActive }

// readMBR tells an MBR from a file system's boot sector, which has the same signature, and text or an entry for itself
// in the table's place.
func readMBR(head []byte) (entries [4]mbrEntry, ok bool) {
	if !has(head, 510, "\x55\xaa") {
		return entries, false
	}
	entries = mbrEntries(head)
	for _, e := range entries {
		if e.Status&^mbrActive != 0 || (e.used() && e.Start == 0) {
			return entries, false
		}
	}
	return entries, slices.ContainsFunc(entries[:], mbrEntry.used)
}

func mbrEntries(sector []byte) (entries [4]mbrEntry) {
	// A sector has room for them.
	_, _ = binary.Decode(sector[mbrEntriesOffset:], le, &entries)
	return entries
}

func putMBREntries(sector []byte, entries [4]mbrEntry) {
	_, _ = binary.Encode(sector[mbrEntriesOffset:], le, entries)
}

func mbrPartitions(entries [4]mbrEntry, sectorSize int64) (partitions []Partition) {
	for i, e := range entries {
		if e.used() {
			partitions = append(partitions, Partition{
				Number: i + 1, Start: int64(e.Start) * sectorSize, Size: int64(e.Sectors) * sectorSize,
				kind: fmt.Sprintf("%02x", e.Type),
			})
		}
	}
	return partitions
}

// mbrSectorSize goes by where a file system is found, since an MBR does not say what it counts in.
func mbrSectorSize(head []byte, entries [4]mbrEntry) int64 {
	inSectors := mbrPartitions(entries, 1)
	slices.SortFunc(inSectors, func(a, b Partition) int { return cmp.Compare(a.Start, b.Start) })
	for _, p := range inSectors {
		for _, size := range sectorSizes {
			if start := p.Start * size; start < int64(len(head)) && volumeKind(head[start:]) != "" {
				return size
			}
		}
	}
	return 512
}
