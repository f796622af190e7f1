package fat

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf16"
)

// ErrInvalid is the error of a volume that is not FAT, or is damaged. Any other comes from the reader.
var ErrInvalid = errors.New("not a valid FAT file system")

// maxDirectoryBytes is FAT's own limit, and ends a chain that runs in a circle.
const maxDirectoryBytes = 65536 * entrySize

// Volume is a FAT12, FAT16 or FAT32 file system.
type Volume struct {
	// BootLabel is the label in the boot sector. The root directory may have another.
	BootLabel string

	r io.ReaderAt
	// These are offsets.
	table, root, data int64
	clusterSize       int64
	clusters          int64
	bitsPerCluster    int64
	// rootCluster is zero where the root directory has a place of its own.
	rootCluster uint32
}

// Entry is a file, a directory or the volume's label. The zero Entry is the root directory.
type Entry struct {
	Name           string
	IsDir, IsLabel bool
	cluster        uint32
}

// Open reads the boot sector.
func Open(r io.ReaderAt) (*Volume, error) {
	sector := make([]byte, 512)
	if err := readAt(r, sector, 0); err != nil {
		return nil, err
	}
	var p parameters
	// The sector is longer than p.
	_, _ = binary.Decode(sector, le, &p)
	if !slices.Contains([]uint16{512, 1024, 2048, 4096}, p.SectorSize) || bits.OnesCount8(p.SectorsPerCluster) != 1 ||
		p.ReservedSectors == 0 || p.Tables == 0 || p.Media < 0xf0 {
		return nil, ErrInvalid
	}
	sectorSize, tableSectors, label := int64(p.SectorSize), int64(p.TableSectors16), sector[43:54]
	v := &Volume{r: r, clusterSize: sectorSize * int64(p.SectorsPerCluster), bitsPerCluster: 16}
	if tableSectors == 0 {
		tableSectors, label = int64(le.Uint32(sector[36:])), sector[71:82]
		v.bitsPerCluster, v.rootCluster = 32, le.Uint32(sector[44:])
	}
	v.BootLabel = strings.TrimRight(string(label), " \x00")
	v.table = int64(p.ReservedSectors) * sectorSize
	v.root = v.table + int64(p.Tables)*tableSectors*sectorSize
	v.data = v.root + int64(divideUp(int(p.RootEntries)*entrySize, int(sectorSize)))*sectorSize
	v.clusters = (max(int64(p.Sectors16), int64(p.Sectors32))*sectorSize - v.data) / v.clusterSize
	if v.bitsPerCluster == 16 && v.clusters <= maxClusters12 {
		v.bitsPerCluster = 12
	}
	return v, nil
}

// List returns what a directory holds, without "." and "..".
func (v *Volume) List(directory Entry) ([]Entry, error) {
	cluster := directory.cluster
	if cluster == 0 {
		cluster = v.rootCluster
	}
	if cluster == 0 {
		raw := make([]byte, v.data-v.root)
		err := readAt(v.r, raw, v.root)
		return v.entries(raw), err
	}
	var raw []byte
	for cluster >= firstCluster && int64(cluster) < firstCluster+v.clusters {
		if len(raw) >= maxDirectoryBytes {
			return nil, ErrInvalid
		}
		part := make([]byte, v.clusterSize)
		err := readAt(v.r, part, v.data+int64(cluster-firstCluster)*v.clusterSize)
		if err != nil {
			return nil, err
		}
		raw = append(raw, part...)
		if cluster, err = v.next(cluster); err != nil {
			return nil, err
		}
	}
	return v.entries(raw), nil
}

func (v *Volume) next(cluster uint32) (uint32, error) {
	var raw [4]byte
	bit := int64(cluster) * v.bitsPerCluster
	err := readAt(v.r, raw[:], v.table+bit/8)
	return le.Uint32(raw[:]) >> (bit % 8) & (1<<min(v.bitsPerCluster, 28) - 1), err
}

func (v *Volume) entries(directory []byte) (entries []Entry) {
	const deleted = 0xe5
	var longName []uint16
	var checksum byte
	for raw := range slices.Chunk(directory, entrySize) {
		attributes := raw[11]
		switch {
		case raw[0] == 0:
			return entries
		case raw[0] == deleted || raw[0] == '.':
		case attributes == attributeLongName:
			// The parts of a name come last first.
			var part []uint16
			for _, offset := range longNameOffsets {
				part = append(part, le.Uint16(raw[offset:]))
			}
			if raw[0]&lastOfLongName == 0 {
				part = append(part, longName...)
			}
			longName, checksum = part, raw[13]
			continue
		case attributes&attributeLabel != 0:
			entries = append(entries, Entry{Name: strings.TrimRight(string(raw[:11]), " "), IsLabel: true})
		default:
			entry := Entry{IsDir: attributes&attributeDirectory != 0, cluster: uint32(le.Uint16(raw[26:]))}
			if v.bitsPerCluster == 32 {
				entry.cluster |= uint32(le.Uint16(raw[20:])) << 16
			}
			entry.Name = shortName(raw)
			if longName != nil && checksum == shortNameChecksum(raw) {
				entry.Name, _, _ = strings.Cut(string(utf16.Decode(longName)), "\x00")
			}
			entries = append(entries, entry)
		}
		longName = nil
	}
	return entries
}

func shortName(entry []byte) string {
	const lowerBase, lowerExtension = 0x08, 0x10
	part := func(text []byte, lower byte) string {
		if entry[12]&lower != 0 {
			text = bytes.ToLower(text)
		}
		return strings.TrimRight(string(text), " ")
	}
	return strings.TrimSuffix(part(entry[:8], lowerBase)+"."+part(entry[8:11], lowerExtension), ".")
}

func readAt(r io.ReaderAt, p []byte, offset int64) error {
	n, err := r.ReadAt(p, offset)
	switch {
	case n == len(p):
		return nil
	case errors.Is(err, io.EOF):
		return ErrInvalid
	}
	return err
}
