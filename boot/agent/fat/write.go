package fat

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"slices"
	"unicode/utf16"
)

// MaxBytes is the most that the files of a new volume may hold together.
const MaxBytes = 64 << 20

const (
	mib            = 1 << 20
	rootEntries    = 512
	maxClusterSize = 32 << 10
	// overhead is room for the boot sector, the two tables and the root directory.
	overhead = 64 << 10
)

// File is a file in the root directory.
type File struct {
	Name string
	Data []byte
}

// Size is that of the volume which [Make] makes: whole MiB, whatever the sector size.
func Size(files []File) int64 {
	size := overhead
	for _, file := range files {
		size += len(file.Data) + maxClusterSize
	}
	return int64(divideUp(size, mib) * mib)
}

// Make returns a FAT12 volume with a few files.
func Make(label string, sectorSize int, files []File) []byte {
	volume := make([]byte, Size(files))
	clusterSize := max(sectorSize, 4096)
	for len(volume)/clusterSize > maxClusters12 {
		clusterSize *= 2
	}
	tableSectors := divideUp((firstCluster+len(volume)/clusterSize)*3/2+1, sectorSize)
	tableSize := tableSectors * sectorSize
	rootStart := sectorSize + 2*tableSize
	data := volume[rootStart+rootEntries*entrySize:]
	paddedLabel := fmt.Sprintf("%-11s", label)

	p := parameters{
		Jump: [3]byte{0xeb, 0x3c, 0x90}, Maker: [8]byte([]byte("REEVE   ")),
		SectorSize: uint16(sectorSize), SectorsPerCluster: uint8(clusterSize / sectorSize),
		ReservedSectors: 1, Tables: 2, TableSectors16: uint16(tableSectors), RootEntries: rootEntries,
		Media: 0xf8, SectorsPerTrack: 32, Heads: 8,
	}
	if sectors := len(volume) / sectorSize; sectors <= 0xffff {
		p.Sectors16 = uint16(sectors)
	} else {
		p.Sectors32 = uint32(sectors)
	}
	// The volume is longer than p.
	_, _ = binary.Encode(volume, le, p)
	copy(volume[36:], "\x80\x00\x29") // a fixed disk, with a serial, a label and a type to follow
	_, _ = rand.Read(volume[39:43])
	copy(volume[43:], paddedLabel+"FAT12   ")
	copy(volume[62:], "\xcd\x18") // the code, which has a BIOS try its next device
	copy(volume[510:], "\x55\xaa")

	const endOfChain = 0xfff
	chains := []uint16{0xf00 | uint16(p.Media), endOfChain}
	root := shortEntry(paddedLabel, attributeLabel, 0, 0)
	for i, file := range files {
		first := 0
		if len(file.Data) > 0 {
			first = len(chains)
			copy(data[(first-firstCluster)*clusterSize:], file.Data)
			for range divideUp(len(file.Data), clusterSize) - 1 {
				chains = append(chains, uint16(len(chains)+1))
			}
			chains = append(chains, endOfChain)
		}
		entry := shortEntry(fmt.Sprintf("FILE~%-6d", i+1), attributeArchive, first, len(file.Data))
		root = slices.Concat(root, longEntries(file.Name, shortNameChecksum(entry)), entry)
	}
	copy(volume[rootStart:], root)

	table := volume[sectorSize:][:tableSize]
	for i, next := range chains {
		at := table[i*12/8:]
		le.PutUint16(at, le.Uint16(at)|next<<(i*12%8))
	}
	copy(volume[sectorSize+tableSize:], table)
	return volume
}

func shortEntry(name string, attributes byte, cluster, size int) []byte {
	const firstDayOf1980 = 1<<5 | 1
	entry := make([]byte, entrySize)
	copy(entry, name)
	entry[11] = attributes
	le.PutUint16(entry[24:], firstDayOf1980)
	le.PutUint16(entry[26:], uint16(cluster))
	le.PutUint32(entry[28:], uint32(size))
	return entry
}

func longEntries(name string, checksum byte) (entries []byte) {
	characters := utf16.Encode([]rune(name))
	count := divideUp(len(characters), len(longNameOffsets))
	characters = slices.Concat(characters, []uint16{0}, slices.Repeat([]uint16{0xffff}, len(longNameOffsets)))
	for number := count; number > 0; number-- {
		entry := make([]byte, entrySize)
		entry[0], entry[11], entry[13] = byte(number), attributeLongName, checksum
		for i, offset := range longNameOffsets {
			le.PutUint16(entry[offset:], characters[(number-1)*len(longNameOffsets)+i])
		}
		entries = append(entries, entry...)
	}
	entries[0] |= lastOfLongName
	return entries
}
