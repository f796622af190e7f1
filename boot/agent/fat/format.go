package fat

import "encoding/binary"

var le = binary.LittleEndian

// parameters is the beginning of a boot sector, which all kinds of FAT share.
type parameters struct {
	Jump              [3]byte
	Maker             [8]byte
	SectorSize        uint16
	SectorsPerCluster uint8
	ReservedSectors   uint16
	Tables            uint8
	RootEntries       uint16
	Sectors16         uint16
	Media             uint8
	TableSectors16    uint16
	SectorsPerTrack   uint16
	Heads             uint16
	HiddenSectors     uint32
	Sectors32         uint32
}

const (
	entrySize = 32
	// firstCluster is the number of the cluster at the start of the data.
	firstCluster = 2
	// The number of clusters decides between FAT12 and FAT16.
	maxClusters12 = 4084

	attributeLabel     = 0x08
	attributeDirectory = 0x10
	attributeArchive   = 0x20
	attributeLongName  = 0x0f
	lastOfLongName     = 0x40
)

// longNameOffsets is where an entry holds its 13 characters of a long name.
var longNameOffsets = [...]int{1, 3, 5, 7, 9, 14, 16, 18, 20, 22, 24, 28, 30}

func shortNameChecksum(name []byte) (sum byte) {
	for _, c := range name[:11] {
		sum = sum>>1 + sum<<7 + c
	}
	return sum
}

func divideUp(n, by int) int { return (n + by - 1) / by }
