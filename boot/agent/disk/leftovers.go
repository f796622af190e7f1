package disk

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/reeve/boot/agent/protocol"
)

// Leftovers warns of what the new OS could take for its own on other disks and media: an older cloud-init seed, or
// another copy of its image. It is called once the root disk is written, and only reads.
func (s System) Leftovers(root protocol.Disk) []string {
	devices, err := s.devices()
	if err != nil {
		return nil
	}
	skipped := []string{root.Name}
	described := map[string]string{}
	for _, device := range devices {
		skipped = append(skipped, device.OtherNames...)
		described[device.Name] = "the disk " + Describe(device.Disk)
	}
	rootTable := s.tableID(root.Name)

	var warnings []string
	entries, _ := os.ReadDir(filepath.Join(s.Sys, "block"))
	for _, entry := range entries {
		name := entry.Name()
		if slices.Contains(skipped, name) || number(s.Sys, "block", name, "size") == 0 {
			continue
		}
		where, isDisk := described[name]
		if !isDisk {
			where = "the medium in " + name
		}
		if label := s.seedLabel(name); label != "" {
			warnings = append(warnings, fmt.Sprintf("A file system labelled %s is on %s. "+
				"cloud-init may read it in place of this instance's seed.", label, where))
		}
		if rootTable != nil && bytes.Equal(rootTable, s.tableID(name)) {
			warnings = append(warnings, fmt.Sprintf("Another copy of this image is on %s. "+
				"The firmware or the new OS may take its partitions for the root disk's.", where))
		}
	}
	return warnings
}

// seedLabel looks at a whole device and at the partitions that the kernel has found on it, so that the agent parses
// no table that an earlier tenant wrote. cloud-init takes its seeds from FAT and ISO 9660.
func (s System) seedLabel(name string) string {
	starts := []int64{0}
	partitions, _ := filepath.Glob(filepath.Join(s.Sys, "block", name, name+"*", "start"))
	for _, partition := range partitions {
		starts = append(starts, number(partition)*sysfsSector)
	}
	for _, start := range starts {
		var labels [][]byte
		if boot := s.peek(name, start, 512); boot != nil {
			if bytes.HasPrefix(boot[54:], []byte("FAT")) {
				labels = append(labels, boot[43:54])
			}
			if bytes.HasPrefix(boot[82:], []byte("FAT32")) {
				labels = append(labels, boot[71:82])
			}
		}
		if volume := s.peek(name, start+16*2048, 72); bytes.HasPrefix(volume, []byte("\x01CD001")) {
			labels = append(labels, volume[40:])
		}
		for _, padded := range labels {
			if label := printable(padded); strings.EqualFold(label, "cidata") || strings.EqualFold(label, "config-2") {
				return label
			}
		}
	}
	return ""
}

// tableID gives a disk's GPT GUID or else its MBR signature, and nil if it has neither.
func (s System) tableID(name string) []byte {
	header := s.peek(name, number(s.Sys, "block", name, "queue/logical_block_size"), 72)
	if bytes.HasPrefix(header, []byte("EFI PART")) {
		return header[56:]
	}
	if mbr := s.peek(name, 0, 512); bytes.HasSuffix(mbr, []byte{0x55, 0xaa}) && [4]byte(mbr[440:]) != [4]byte{} {
		return mbr[440:444]
	}
	return nil
}

// peek gives nil for what cannot be read.
func (s System) peek(name string, offset int64, length int) []byte {
	file, err := s.OpenToRead(name, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	content := make([]byte, length)
	if _, err := file.ReadAt(content, offset); err != nil {
		return nil
	}
	return content
}
