package layout

import (
	"bytes"
	"encoding/binary"
	"slices"

	"example.com/reeve/boot/agent/protocol"
)

var le = binary.LittleEndian

// Table is an image's GPT or MBR.
type Table struct {
	// SectorSize is the one that the table was made for.
	SectorSize int64
	// Partitions leaves out an MBR's logical ones.
	Partitions []Partition

	// firstSector holds the MBR, which a GPT has too.
	firstSector []byte
	// secondSector is kept if there is only an MBR. GRUB's code goes on in it.
	secondSector []byte
	// gpt is nil if there is only an MBR.
	gpt *gpt
}

// Partition is an entry of a table.
type Partition struct {
	// Number counts from 1.
	Number int
	// Start and Size are in bytes.
	Start, Size int64
	// GUID is zero in an MBR.
	GUID GUID

	// kind is the type's GUID, or two hex digits in an MBR.
	kind string
}

// Read finds the table in the first bytes of an image, or says what the file is instead.
func Read(head []byte) (*Table, error) {
	if has(head, isoMagicOffset, "CD001") {
		return nil, protocol.Fail(protocol.ISOImage,
			"the image is an ISO, made to be booted as a CD; use the distribution's cloud image, raw or qcow2")
	}
	entries, ok := readMBR(head)
	if !ok {
		return nil, notADisk(head)
	}
	// As for Linux and for firmware, a GPT counts only if the MBR announces it.
	if slices.ContainsFunc(entries[:], mbrEntry.protective) {
		return readGPT(head)
	}
	t := &Table{SectorSize: mbrSectorSize(head, entries)}
	sectors := make([]byte, 2*t.SectorSize)
	copy(sectors, head)
	t.firstSector, t.secondSector = sectors[:t.SectorSize], sectors[t.SectorSize:]
	t.Partitions = mbrPartitions(entries, t.SectorSize)
	return t, nil
}

// PartitionsEnd is the offset after the last partition.
func (t *Table) PartitionsEnd() (end int64) {
	for _, p := range t.Partitions {
		end = max(end, p.Start+p.Size)
	}
	return end
}

// DiskSize is that of the disk which the table was made for, as far as the table says.
func (t *Table) DiskSize() int64 {
	if t.gpt == nil {
		return t.PartitionsEnd()
	}
	return max(t.PartitionsEnd(), int64(t.gpt.header.OtherLBA+1)*t.SectorSize)
}

// Reach is how much of a disk the table can address.
func (t *Table) Reach() int64 {
	if t.gpt == nil {
		return maxMBRSectors * t.SectorSize
	}
	return maxLBA * t.SectorSize
}

// MBRSignature names a disk that has no GPT. It is zero for one that has.
func (t *Table) MBRSignature() uint32 {
	if t.gpt != nil {
		return 0
	}
	return le.Uint32(t.firstSector[mbrCodeSize:])
}

func has(data []byte, offset int64, magic string) bool {
	return offset <= int64(len(data)) && bytes.HasPrefix(data[offset:], []byte(magic))
}
