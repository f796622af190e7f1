package image

import (
	"bytes"
	"encoding/binary"

	"github.com/lima-vm/go-qcow2reader/image/qcow2"

	"example.com/reeve/boot/agent/protocol"
)

const (
	qcow2HeaderSize          = 104
	qcow2SnapshotCountOffset = 60
	// These limits are QEMU's own.
	minClusterBits = 9
	maxClusterBits = 21
	maxL1Entries   = 4 << 20
)

// qcow2Header is checked before the library sees it, which would open a backing file and allocate what it is told to.
type qcow2Header struct {
	qcow2.HeaderFieldsV2
	qcow2.HeaderFieldsV3
}

func isQcow2(start []byte) bool { return bytes.HasPrefix(start, []byte(qcow2.Magic)) }

func readQcow2Header(start []byte) (h qcow2Header, err error) {
	if _, err := binary.Decode(start, binary.BigEndian, &h); err != nil {
		return h, damagedQcow2("it ends within its header")
	}
	if h.Version < 3 {
		h.HeaderFieldsV3 = qcow2.HeaderFieldsV3{}
	}
	uses := func(bit int) bool { return h.IncompatibleFeatures&(1<<bit) != 0 }
	refuse := func(cause protocol.Cause, what string) error {
		return protocol.Fail(cause, "the qcow2 image %s; make a plain copy with qemu-img convert -O qcow2", what)
	}
	switch {
	case h.Version != 2 && h.Version != 3:
		return h, refuse(protocol.NotADiskImage, "is of a version other than 2 and 3")
	case h.BackingFileOffset != 0:
		return h, refuse(protocol.BackingFile, "has a backing file, and holds only the changes to it")
	case uses(qcow2.IncompatibleFeaturesExternalDataFileBit):
		return h, refuse(protocol.BackingFile, "keeps its clusters in an external data file")
	case h.CryptMethod != qcow2.CryptMethodNone:
		return h, refuse(protocol.NotADiskImage, "is encrypted")
	case uses(qcow2.IncompatibleFeaturesExtendedL2EntriesBit):
		return h, refuse(protocol.NotADiskImage, "has extended L2 entries, which the agent does not read")
	case h.IncompatibleFeatures>>len(qcow2.IncompatibleFeaturesNames) != 0:
		return h, refuse(protocol.NotADiskImage, "uses a feature that the agent does not know")
	case uses(qcow2.IncompatibleFeaturesCorruptBit):
		return h, damagedQcow2("QEMU has marked it as corrupt")
	case h.ClusterBits < minClusterBits || h.ClusterBits > maxClusterBits || h.L1Size > maxL1Entries ||
		h.Size > uint64(h.L1Size)<<(2*h.ClusterBits-3):
		return h, damagedQcow2("its header has impossible sizes")
	}
	return h, nil
}

// checkClusters finds a file that was cut short before its digest was taken. The library would find it only in the
// middle of the write.
func (h qcow2Header) checkClusters(file []byte) error {
	const offsetMask, zeroFlag, compressedFlag = 0x00fffffffffffe00, 1, 1 << 62
	cutShort := damagedQcow2("it is shorter than its tables say")
	within := func(offset, length uint64) bool {
		return offset <= uint64(len(file)) && length <= uint64(len(file))-offset
	}
	if !within(h.L1TableOffset, 8*uint64(h.L1Size)) {
		return cutShort
	}
	clusterSize := uint64(1) << h.ClusterBits
	// Each table has a cluster of its own, which bounds the work by the file's size.
	tablesLeft := uint64(len(file)) / clusterSize
	for i := range uint64(h.L1Size) {
		table := binary.BigEndian.Uint64(file[h.L1TableOffset+8*i:]) & offsetMask
		if table == 0 {
			continue
		}
		if !within(table, clusterSize) || tablesLeft == 0 {
			return cutShort
		}
		tablesLeft--
		for j, virtual := uint64(0), i*(clusterSize/8)*clusterSize; j < clusterSize/8 && virtual < h.Size; j++ {
			entry := binary.BigEndian.Uint64(file[table+8*j:])
			offset, length := entry&offsetMask, min(clusterSize, h.Size-virtual)
			if entry&compressedFlag != 0 {
				// Its last sector need not be full.
				offsetBits := 62 - (h.ClusterBits - 8)
				offset, length = entry&(1<<offsetBits-1)&^511, entry&(compressedFlag-1)>>offsetBits*512+1
			} else if offset == 0 || entry&zeroFlag != 0 {
				offset, length = 0, 0
			}
			if !within(offset, length) {
				return cutShort
			}
			virtual += clusterSize
		}
	}
	return nil
}

func damagedQcow2(how string) error {
	return protocol.Fail(protocol.CorruptImage, "the qcow2 image is damaged: %s; check it with qemu-img check", how)
}
