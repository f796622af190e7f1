package layout

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"unicode/utf16"

	"example.com/reeve/boot/agent/protocol"
)

// Margin is what partitions are aligned to, and what stays free at the disk's end for the backup GPT.
const Margin = 1 << 20

// basicData is the GPT's type for FAT: ebd0a0a2-b9e5-4433-87c0-68b6b72699c7.
var basicData = GUID([]byte("\xa2\xa0\xd0\xeb\xe5\xb9\x33\x44\x87\xc0\x68\xb6\xb7\x26\x99\xc7"))

// Patch is whole sectors to write.
type Patch struct {
	Offset int64
	Data   []byte
}

// MinDiskSize is that of the smallest disk that has room for an image and a seed of whole MiB.
func MinDiskSize(imageSize, seedSize int64) int64 {
	return (imageSize+Margin-1)/Margin*Margin + seedSize + Margin
}

// SeedStart is as late on the disk as the table can name, so that the image's last partition can grow up to it.
func (t *Table) SeedStart(diskSize, seedSize int64) int64 {
	return min(diskSize, t.Reach())/Margin*Margin - Margin - seedSize
}

// replaced is the old seeds that give way to the new one. One that the machine boots from has to stay.
func (c *Contents) replaced() []Partition {
	return slices.DeleteFunc(slices.Clone(c.OldSeeds), c.BootsFrom)
}

// BootsFrom reports whether a partition is the active one or holds a loader.
func (c *Contents) BootsFrom(p Partition) bool {
	return slices.ContainsFunc(c.loaders, func(l Loader) bool { return l.Partition == p }) ||
		(c.table.gpt == nil && mbrEntries(c.table.firstSector)[p.Number-1].active())
}

// SeedNumber is the number that the seed's partition gets.
func (c *Contents) SeedNumber() (int, error) {
	if old := c.replaced(); len(old) > 0 {
		return old[0].Number, nil
	}
	slots := 4
	if c.table.gpt != nil {
		slots = int(c.table.gpt.header.Entries)
	}
	for number := 1; number <= slots; number++ {
		if !slices.ContainsFunc(c.table.Partitions, func(p Partition) bool { return p.Number == number }) {
			return number, nil
		}
	}
	return 0, protocol.Fail(protocol.NoRoomForSeed,
		"all %d entries of the image's partition table are in use, and cloud-init's seed needs one; free an entry", slots)
}

// WithSeed returns the table for a disk, with the seed in it. Nothing boots by the patches in early. Each of those in
// last may make the disk bootable, and they end with the second sector and then the first.
func (c *Contents) WithSeed(diskSize, seedSize int64) (early, last []Patch, err error) {
	t := c.table
	number, err := c.SeedNumber()
	if err != nil {
		return nil, nil, err
	}
	start, sectors := t.SeedStart(diskSize, seedSize)/t.SectorSize, seedSize/t.SectorSize
	mbr := mbrEntries(t.firstSector)
	if t.gpt == nil {
		for _, old := range c.replaced() {
			mbr[old.Number-1] = mbrEntry{}
		}
		mbr[number-1] = mbrEntry{
			Type: mbrFAT12, FirstCHS: beyondCHS, LastCHS: beyondCHS, Start: uint32(start), Sectors: uint32(sectors),
		}
		last = []Patch{{t.SectorSize, t.secondSector}}
	} else {
		g := &gpt{header: t.gpt.header, entries: bytes.Clone(t.gpt.entries)}
		for _, old := range c.replaced() {
			clear(g.slot(old.Number))
		}
		_, _ = binary.Encode(g.slot(number), le, seedEntry(start, sectors))
		early, last = t.moveGPT(g, diskSize/t.SectorSize)
		// In a hybrid MBR the protective entry covers only what the others leave, and stays as it is.
		if len(mbrPartitions(mbr, 1)) == 1 {
			protective := &mbr[slices.IndexFunc(mbr[:], mbrEntry.protective)]
			protective.Sectors = uint32(min(diskSize/t.SectorSize-1, maxMBRSectors))
			protective.LastCHS = [3]byte{0xff, 0xff, 0xff}
		}
	}
	first := bytes.Clone(t.firstSector)
	putMBREntries(first, mbr)
	return early, append(last, Patch{0, first}), nil
}

func seedEntry(start, sectors int64) gptEntry {
	entry := gptEntry{Type: basicData, FirstLBA: uint64(start), LastLBA: uint64(start + sectors - 1)}
	copy(entry.Name[:], utf16.Encode([]rune(SeedLabel)))
	_, _ = rand.Read(entry.GUID[:])
	entry.GUID[7] = entry.GUID[7]&0x0f | 0x40 // version 4
	entry.GUID[8] = entry.GUID[8]&0x3f | 0x80
	return entry
}

// moveGPT returns both copies of g's entries, and both headers, for a disk of so many sectors.
func (t *Table) moveGPT(g *gpt, diskSectors int64) (entries, headers []Patch) {
	at := func(lba uint64, data []byte) Patch { return Patch{int64(lba) * t.SectorSize, data} }
	entrySectors := (int64(len(g.entries)) + t.SectorSize - 1) / t.SectorSize
	padded := make([]byte, entrySectors*t.SectorSize)
	copy(padded, g.entries)

	primary := g.header
	primary.LBA, primary.OtherLBA = 1, uint64(diskSectors-1)
	primary.LastUsableLBA = primary.OtherLBA - uint64(entrySectors) - 1
	primary.EntriesCRC = crc32.ChecksumIEEE(g.entries)
	backup := primary
	backup.LBA, backup.OtherLBA, backup.EntriesLBA = primary.OtherLBA, 1, primary.LastUsableLBA+1

	// The image's own backup would mislead a tool that searches a damaged disk.
	if old := at(g.header.OtherLBA, make([]byte, t.SectorSize)); old.Offset >= t.PartitionsEnd() &&
		g.header.OtherLBA < backup.LBA {
		entries = append(entries, old)
	}
	entries = append(entries, at(primary.EntriesLBA, padded), at(backup.EntriesLBA, padded))
	return entries, []Patch{at(backup.LBA, backup.sector(t.SectorSize)), at(1, primary.sector(t.SectorSize))}
}
