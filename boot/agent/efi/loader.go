package efi

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/diskfs/go-diskfs/backend/file"
	"github.com/diskfs/go-diskfs/filesystem/fat12"
	"github.com/diskfs/go-diskfs/filesystem/fat16"
	"github.com/diskfs/go-diskfs/filesystem/fat32"
	"github.com/diskfs/go-diskfs/partition/gpt"
	"github.com/diskfs/go-diskfs/partition/mbr"
	"github.com/google/uuid"

	"example.com/reeve/boot/agent/protocol"
)

// loader is a program on an EFI system partition.
type loader struct {
	// partition is a node of a device path.
	partition []byte
	// file is a path such as \EFI\BOOT\BOOTX64.EFI.
	file string
}

// partition is laid out as the data of a hard drive node.
type partition struct {
	Number         uint32
	Start, Sectors uint64
	Signature      [16]byte
	// Both are 1 for an MBR and 2 for a GPT.
	Table, SignatureType uint8
}

func findLoader(disk *os.File, sectorSize int, arch protocol.Arch) (found loader, err error) {
	// The tables and the file system are a tenant's, and a panic in process 1 would stop the machine.
	defer func() {
		if recover() != nil {
			err = errors.New("its EFI system partition is damaged")
		}
	}()
	suffix := map[protocol.Arch]string{protocol.AMD64: "x64.efi", protocol.ARM64: "aa64.efi"}[arch]
	for _, p := range systemPartitions(disk, sectorSize) {
		files := loaderFiles(openFAT(disk, p, int64(sectorSize)))
		// A distribution's own shim comes first. The copy in BOOT would add an entry ahead of the network's.
		for _, pattern := range []string{"efi/*/shim", "efi/boot/boot", "efi/*/grub", "efi/*/systemd-boot"} {
			for _, name := range files {
				if matches, _ := path.Match(pattern+suffix, strings.ToLower(name)); matches {
					data, err := binary.Append(nil, binary.LittleEndian, p)
					return loader{node(partitionNode, data), strings.ReplaceAll("/"+name, "/", `\`)}, err
				}
			}
		}
	}
	return loader{}, fmt.Errorf("it has no EFI system partition with a known loader for %s", arch)
}

func systemPartitions(disk *os.File, sectorSize int) []partition {
	var found []partition
	if table, err := gpt.Read(disk, sectorSize, sectorSize); err == nil {
		for _, p := range table.Partitions {
			if p.Type != gpt.EFISystemPartition {
				continue
			}
			// UEFI stores a GUID's first three fields with their lowest byte first.
			guid := uuid.MustParse(p.GUID)
			slices.Reverse(guid[:4])
			slices.Reverse(guid[4:6])
			slices.Reverse(guid[6:8])
			found = append(found, partition{uint32(p.Index), p.Start, p.End - p.Start + 1, guid, 2, 2})
		}
	} else if table, err := mbr.Read(disk, sectorSize, sectorSize); err == nil {
		var signature [16]byte
		number, _ := strconv.ParseUint(table.UUID(), 16, 32)
		binary.LittleEndian.PutUint32(signature[:], uint32(number))
		for i, p := range table.Partitions {
			if p.Type == mbr.EFISystem {
				found = append(found, partition{uint32(i + 1), uint64(p.Start), uint64(p.Size), signature, 1, 1})
			}
		}
	}
	return found
}

type folders interface {
	ReadDir(name string) ([]fs.DirEntry, error)
}

// openFAT gives nil for a partition that holds none.
func openFAT(disk *os.File, p partition, sectorSize int64) folders {
	storage, size, start := file.New(disk, true), int64(p.Sectors)*sectorSize, int64(p.Start)*sectorSize
	if fat, err := fat32.Read(storage, size, start, sectorSize); err == nil {
		return fat
	}
	if fat, err := fat16.Read(storage, size, start, sectorSize); err == nil {
		return fat
	}
	if fat, err := fat12.Read(storage, size, start, sectorSize); err == nil {
		return fat
	}
	return nil
}

// loaderFiles lists the files in the folders below EFI, in the order of their names.
func loaderFiles(fat folders) []string {
	if fat == nil {
		return nil
	}
	var files []string
	vendors, _ := fat.ReadDir("EFI")
	for _, vendor := range vendors {
		entries, _ := fat.ReadDir("EFI/" + vendor.Name())
		for _, entry := range entries {
			files = append(files, "EFI/"+vendor.Name()+"/"+entry.Name())
		}
	}
	slices.Sort(files)
	return files
}
