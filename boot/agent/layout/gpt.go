package layout

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"

	"example.com/reeve/boot/agent/protocol"
)

var sectorSizes = []int64{512, 4096}

const (
	gptMagic = "EFI PART"
	// maxEntriesBytes is 32 times the usual, and keeps the backup within the disk's last MiB.
	maxEntriesBytes = 512 << 10
	// maxLBA keeps every offset from overflowing.
	maxLBA = 1 << 48
)

// GUID has its bytes in the order of a GPT and of a UEFI device path.
type GUID [16]byte

func (g GUID) String() string {
	return fmt.Sprintf("%08x-%04x-%04x-%x-%x", le.Uint32(g[:]), le.Uint16(g[4:]), le.Uint16(g[6:]), g[8:10], g[10:])
}

type gptHeader struct {
	Magic                         [8]byte
	Revision, Size, CRC, Reserved uint32
	LBA, OtherLBA                 uint64
	FirstUsableLBA, LastUsableLBA uint64
	Disk                          GUID
	EntriesLBA                    uint64
	Entries, EntrySize            uint32
	EntriesCRC                    uint32
}

type gptEntry struct {
	Type, GUID        GUID
	FirstLBA, LastLBA uint64
	Attributes        uint64
	Name              [36]uint16
}

type gpt struct {
	header  gptHeader
	entries []byte
}

func readGPT(head []byte) (*Table, error) {
	i := slices.IndexFunc(sectorSizes, func(size int64) bool {
		return has(head, size, gptMagic) && int64(len(head)) >= 2*size
	})
	if i < 0 {
		return nil, damagedGPT("its header is missing")
	}
	t := &Table{SectorSize: sectorSizes[i], gpt: &gpt{}}
	t.firstSector = bytes.Clone(head[:t.SectorSize])
	sector, h := bytes.Clone(head[t.SectorSize:2*t.SectorSize]), &t.gpt.header
	// A sector is longer than a header.
	size, _ := binary.Decode(sector, le, h)
	clear(sector[16:20])
	if int(h.Size) < size || int(h.Size) > len(sector) || crc32.ChecksumIEEE(sector[:h.Size]) != h.CRC {
		return nil, damagedGPT("its header has a wrong checksum")
	}
	length := uint64(h.Entries) * uint64(h.EntrySize)
	if h.EntrySize < 128 || length > maxEntriesBytes || h.EntriesLBA < 2 ||
		max(h.EntriesLBA, h.OtherLBA, h.FirstUsableLBA) > maxLBA {
		return nil, damagedGPT("its header has impossible sizes")
	}
	start := h.EntriesLBA * uint64(t.SectorSize)
	if start+length > min(uint64(len(head)), h.FirstUsableLBA*uint64(t.SectorSize)) {
		return nil, damagedGPT("its entries are not at the start of the image")
	}
	t.gpt.entries = bytes.Clone(head[start : start+length])
	if crc32.ChecksumIEEE(t.gpt.entries) != h.EntriesCRC {
		return nil, damagedGPT("its entries have a wrong checksum")
	}
	for number := 1; number <= int(h.Entries); number++ {
		var e gptEntry
		_, _ = binary.Decode(t.gpt.slot(number), le, &e)
		if e.Type == (GUID{}) {
			continue
		}
		if e.FirstLBA < h.FirstUsableLBA || e.LastLBA < e.FirstLBA || e.LastLBA > maxLBA {
			return nil, damagedGPT(fmt.Sprintf("partition %d has impossible bounds", number))
		}
		t.Partitions = append(t.Partitions, Partition{
			Number: number, GUID: e.GUID, kind: e.Type.String(),
			Start: int64(e.FirstLBA) * t.SectorSize, Size: int64(e.LastLBA-e.FirstLBA+1) * t.SectorSize,
		})
	}
	if len(t.Partitions) == 0 {
		return nil, protocol.Fail(protocol.NotADiskImage, "the image has no partitions; use one with an OS on it")
	}
	return t, nil
}

func damagedGPT(how string) error {
	return protocol.Fail(protocol.CorruptImage, "the image's GPT is damaged: %s; check it with sgdisk -v", how)
}

func (g *gpt) slot(number int) []byte {
	return g.entries[(number-1)*int(g.header.EntrySize):][:g.header.EntrySize]
}

// sector returns the header with its checksum.
func (h gptHeader) sector(size int64) []byte {
	sector := make([]byte, size)
	h.CRC = 0
	_, _ = binary.Encode(sector, le, h)
	le.PutUint32(sector[16:], crc32.ChecksumIEEE(sector[:h.Size]))
	return sector
}
