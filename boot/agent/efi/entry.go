package efi

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"slices"
	"unicode/utf16"

	"example.com/reeve/boot/agent/image"
)

// The attributes of an entry.
const (
	active       = 0x0001
	categoryMask = 0x1f00
)

// nodeKind is the type and the subtype of a node in a device path.
type nodeKind [2]byte

var (
	pciNode          = nodeKind{1, 1}
	partitionNode    = nodeKind{4, 1}
	fileNode         = nodeKind{4, 4}
	firmwareFileNode = nodeKind{4, 6}
	endNode          = nodeKind{0x7f, 0xff}

	// MAC, IPv4, IPv6, InfiniBand and URI.
	networkNodes = []nodeKind{{3, 11}, {3, 12}, {3, 13}, {3, 9}, {3, 24}}
	// A partition, ATA, SCSI, Fibre Channel, SATA, SAS, NVMe, SD and eMMC.
	diskNodes = []nodeKind{partitionNode, {3, 1}, {3, 2}, {3, 3}, {3, 18}, {3, 22}, {3, 23}, {3, 26}, {3, 29}}

	// Some firmware hides an entry's device behind a node of its own, and only the description tells.
	networkWords     = regexp.MustCompile(`(?i)pxe|\b(http|network|nic|ipv?[46])`)
	opticalWords     = regexp.MustCompile(`(?i)\b(cd|dvd|optical)`)
	diskOrShellWords = regexp.MustCompile(`(?i)shell|hard (disk|drive)`)
)

// entry is a Boot#### variable, which the UEFI specification calls a load option.
type entry struct {
	attributes  uint32
	description string
	path        []byte
}

func node(kind nodeKind, data []byte) []byte {
	return append(binary.LittleEndian.AppendUint16(kind[:], uint16(4+len(data))), data...)
}

// devicePath begins at the partition, as efibootmgr's do, so that it holds wherever the disk is attached.
func devicePath(loader image.Loader) []byte {
	return slices.Concat(partitionOf(loader), node(fileNode, ucs2(loader.Path)), node(endNode, nil))
}

func partitionOf(loader image.Loader) []byte {
	const mbr, gpt = 1, 2
	signature, table := loader.GUID, byte(gpt)
	if signature == [16]byte{} {
		binary.LittleEndian.PutUint32(signature[:], loader.MBRSignature)
		table = mbr
	}
	data := binary.LittleEndian.AppendUint32(nil, uint32(loader.Partition))
	data = binary.LittleEndian.AppendUint64(data, loader.StartLBA)
	data = binary.LittleEndian.AppendUint64(data, loader.Sectors)
	// The table's kind is followed by the signature's, which has the same numbers.
	return node(partitionNode, slices.Concat(data, signature[:], []byte{table, table}))
}

// ucs2 ends in a zero.
func ucs2(text string) []byte {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text + "\x00")) {
		encoded = binary.LittleEndian.AppendUint16(encoded, unit)
	}
	return encoded
}

func (e entry) encode() []byte {
	header := binary.LittleEndian.AppendUint32(nil, e.attributes)
	header = binary.LittleEndian.AppendUint16(header, uint16(len(e.path)))
	return slices.Concat(header, ucs2(e.description), e.path)
}

// decodeEntry gives an inactive entry for a damaged one.
func decodeEntry(data []byte) entry {
	var description []uint16
	for at := 6; at+2 <= len(data); at += 2 {
		if unit := binary.LittleEndian.Uint16(data[at:]); unit != 0 {
			description = append(description, unit)
			continue
		}
		path, length := data[at+2:], int(binary.LittleEndian.Uint16(data[4:]))
		if length > len(path) {
			break
		}
		return entry{binary.LittleEndian.Uint32(data), string(utf16.Decode(description)), path[:length]}
	}
	return entry{}
}

func (e entry) nodes() []nodeKind {
	var kinds []nodeKind
	for path := e.path; len(path) >= 4 && nodeKind(path) != endNode; {
		length := int(binary.LittleEndian.Uint16(path[2:]))
		if length < 4 || length > len(path) {
			break
		}
		kinds, path = append(kinds, nodeKind(path)), path[length:]
	}
	return kinds
}

func (e entry) has(kinds ...nodeKind) bool {
	return slices.ContainsFunc(e.nodes(), func(kind nodeKind) bool { return slices.Contains(kinds, kind) })
}

// boots says whether the firmware tries the entry by itself.
func (e entry) boots() bool { return e.attributes&active != 0 && e.attributes&categoryMask == 0 }

// loads says whether the entry leads to the loader, by whatever way. FAT ignores case, and so does this.
func (e entry) loads(loader image.Loader) bool {
	_, rest, found := bytes.Cut(e.path, partitionOf(loader))
	return found && bytes.EqualFold(bytes.TrimSuffix(rest, node(endNode, nil)), node(fileNode, ucs2(loader.Path)))
}

// mayStopBoot says whether the firmware might stop at the entry, and never try a later one: it is a disk, or a shell.
func (e entry) mayStopBoot() bool {
	if !e.boots() || e.has(networkNodes...) || networkWords.MatchString(e.description) ||
		opticalWords.MatchString(e.description) {
		return false
	}
	nodes := e.nodes()
	// The path of a virtio disk ends at its PCI device.
	endsAtPCI := len(nodes) > 0 && nodes[len(nodes)-1] == pciNode
	return e.has(diskNodes...) || e.has(firmwareFileNode) || endsAtPCI || diskOrShellWords.MatchString(e.description)
}
