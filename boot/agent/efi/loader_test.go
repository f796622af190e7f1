package efi

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/reeve/boot/agent/protocol"
)

// diskWith makes a disk file with sfdisk, mkfs.vfat and mtools.
func diskWith(t *testing.T, table, fatBits string, files ...string) *os.File {
	script := exec.Command("sh", append([]string{"-ec", `
		PATH=$PATH:/usr/sbin:/sbin
		truncate -s 48M disk && echo "$1" | sfdisk -q disk
		mkfs.vfat -C -F "$2" esp 40960 && shift 2
		for file; do mkdir -p "tree/$(dirname "$file")" && echo loader >"tree/$file"; done
		mcopy -s -i esp tree/* ::
		dd if=esp of=disk bs=1M seek=2 conv=notrunc,sparse`, "sh", table, fatBits}, files...)...)
	script.Dir = t.TempDir()
	if out, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	disk, err := os.Open(filepath.Join(script.Dir, "disk"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { disk.Close() })
	return disk
}

func TestFindLoader(t *testing.T) {
	const (
		gpt = "label: gpt\ndisk1: start=2048, size=2048\n" +
			"disk15: start=4096, size=81920, type=uefi, uuid=00112233-4455-6677-8899-aabbccddeeff"
		gptNode = "04012a00" + "0f000000" + "0010000000000000" + "0040010000000000" + "33221100554477668899aabbccddeeff0202"
		mbr     = "label: dos\nlabel-id: 0x0a0b0c0d\ndisk2: start=4096, size=81920, type=ef"
		mbrNode = "04012a00" + "02000000" + "0010000000000000" + "0040010000000000" + "0d0c0b0a0000000000000000000000000101"
	)
	for _, c := range []struct {
		table, fatBits string
		arch           protocol.Arch
		files          []string
		node, file     string
	}{
		{gpt, "16", protocol.AMD64, []string{"EFI/BOOT/BOOTX64.EFI", "EFI/debian/grubx64.efi"}, gptNode, `\EFI\BOOT\BOOTX64.EFI`},
		{gpt, "32", protocol.AMD64, []string{"EFI/BOOT/BOOTX64.EFI", "EFI/ubuntu/shimx64.efi"}, gptNode, `\EFI\ubuntu\shimx64.efi`},
		{mbr, "12", protocol.ARM64, []string{"efi/boot/bootx64.efi", "efi/almalinux/grubaa64.efi"}, mbrNode,
			`\EFI\almalinux\grubaa64.efi`},
	} {
		got, err := findLoader(diskWith(t, c.table, c.fatBits, c.files...), 512, c.arch)
		if err != nil || fmt.Sprintf("%x", got.partition) != c.node || !strings.EqualFold(got.file, c.file) {
			t.Errorf("%v: got %x, %s and %v, want %s and %s", c.files, got.partition, got.file, err, c.node, c.file)
		}
	}
}

func TestWhatGoesWrongIsAWarning(t *testing.T) {
	disk := diskWith(t, "start=4096, size=81920, type=ef", "16", "EFI/BOOT/BOOTX64.EFI")
	for arch, want := range map[protocol.Arch]string{protocol.AMD64: "not available", protocol.ARM64: "known loader for arm64"} {
		if got := AddEntry(t.TempDir(), disk, 512, arch); !strings.Contains(got, want) {
			t.Errorf("got %q, want a warning that says %q", got, want)
		}
	}
}
