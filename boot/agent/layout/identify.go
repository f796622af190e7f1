package layout

import (
	"bytes"
	"net/http"
	"strings"

	"example.com/reeve/boot/agent/fat"
	"example.com/reeve/boot/agent/protocol"
)

const isoMagicOffset = 0x8001

type signature struct {
	offset      int64
	magic, name string
}

// volumes are what a partition may hold. The shortest magic comes last.
var volumes = []signature{
	{0, "XFSB", "an XFS file system"},
	{0x10040, "_BHRfS_M", "a btrfs file system"},
	{0, "hsqs", "a squashfs file system"},
	{1024, "\xe2\xe1\xf5\xe0", "an EROFS file system"},
	{1024, "\x10\x20\xf5\xf2", "an F2FS file system"},
	{3, "NTFS    ", "an NTFS file system"},
	{3, "EXFAT   ", "an exFAT file system"},
	{0, "LUKS\xba\xbe", "a LUKS volume"},
	{512, "LABELONE", "an LVM volume"},
	{4086, "SWAPSPACE2", "swap space"},
	{1080, "\x53\xef", "an ext2, ext3 or ext4 file system"},
}

const (
	extract = "extract the disk image from it, and serve that"
	repack  = "pack the image with zstd, gzip or xz, and only once"
	convert = "convert it with qemu-img convert -O qcow2"
	replace = "use a raw or qcow2 image of a whole disk"
)

// otherFiles are what is given for an image by mistake.
var otherFiles = []struct {
	signature
	advice string
}{
	{signature{257, "ustar", "a tar archive or an OVA"}, extract},
	{signature{0, "PK\x03\x04", "a zip archive"}, extract},
	{signature{0, "7z\xbc\xaf\x27\x1c", "a 7z archive"}, extract},
	{signature{0, "Rar!\x1a\x07", "a RAR archive"}, extract},
	{signature{0, "BZh", "packed with bzip2"}, repack},
	{signature{0, "\x04\x22\x4d\x18", "packed with lz4"}, repack},
	{signature{0, "LZIP", "packed with lzip"}, repack},
	{signature{0, "\x5d\x00\x00", "packed with lzma"}, repack},
	{signature{0, "\x28\xb5\x2f\xfd", "a zstd file inside another format"}, repack},
	{signature{0, "\x1f\x8b\x08", "a gzip file inside another format"}, repack},
	{signature{0, "\xfd7zXZ\x00", "an xz file inside another format"}, repack},
	{signature{0, "KDMV", "a VMDK file"}, convert},
	{signature{0, "# Disk DescriptorFile", "a VMDK descriptor"}, convert},
	{signature{0, "vhdxfile", "a VHDX file"}, convert},
	{signature{0, "conectix", "a VHD file"}, convert},
	{signature{64, "\x7f\x10\xda\xbe", "a VDI file"}, convert},
	{signature{0, "QED\x00", "a QED file"}, convert},
	{signature{0, "MSWIM\x00", "a WIM archive"}, replace},
	{signature{0, "07070", "a cpio archive, such as an initramfs"}, replace},
	{signature{0, "MZ", "a kernel or an EFI program"}, replace},
	{signature{0, "\x7fELF", "a kernel or a program"}, replace},
}

// volumeKind names the file system or the like that data begins with, if any.
func volumeKind(data []byte) string {
	if _, err := fat.Open(bytes.NewReader(data)); err == nil {
		return "a FAT file system"
	}
	for _, v := range volumes {
		if has(data, v.offset, v.magic) {
			return v.name
		}
	}
	return ""
}

// notADisk says what a file without a partition table is.
func notADisk(head []byte) error {
	is := func(what, advice string) error {
		return protocol.Fail(protocol.NotADiskImage, "the image is %s; %s", what, advice)
	}
	for _, file := range otherFiles {
		if has(head, file.offset, file.magic) {
			return is(file.name, file.advice)
		}
	}
	if kind := volumeKind(head); kind != "" {
		return protocol.Fail(protocol.PartitionImage,
			"the image is %s without a partition table or a boot loader; %s", kind, replace)
	}
	const checkURL = "check that the URL leads to the file itself, without a login"
	switch content := http.DetectContentType(bytes.TrimPrefix(head, []byte("\ufeff"))); {
	case len(head) == 0:
		return is("an empty file", checkURL)
	case strings.HasPrefix(content, "text/html"):
		return is("an HTML page", checkURL)
	case strings.HasPrefix(content, "text/"):
		return is("a text file", checkURL)
	}
	return is("in no known format, and has no partition table", replace)
}
