package image

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"example.com/reeve/boot/agent/protocol"
)

// refusal is a bad input. By default it meets a UEFI machine with a disk of 12 MiB, which it must not touch.
type refusal struct {
	source     func(*testing.T) Source
	cause      protocol.Cause
	words      string
	machine    Machine
	sectorSize int
	// late is set if only the whole image shows the fault.
	late bool
}

func checkRefusals(t *testing.T, cases map[string]refusal) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if c.machine == (Machine{}) {
				c.machine = uefi
			}
			disk := newRecorder(12*mib, max(c.sectorSize, 512))
			wantFailure(t, installOn(t, disk, c.source(t), c.machine), c.cause, c.words)
			if touched := len(disk.log) > 0; touched != c.late {
				t.Errorf("the disk was touched: %t", touched)
			}
			if c.late && disk.hasTable() {
				t.Error("the disk has a partition table")
			}
		})
	}
}

func installOn(t *testing.T, disk *recorder, source Source, machine Machine) error {
	image, err := open(t.Context(), source, testHead)
	if err != nil {
		return err
	}
	defer image.Close()
	_, err = image.write(t.Context(), disk, Job{Target: disk.target(), Machine: machine, Seed: testSeed})
	return err
}

func file(content []byte) func(*testing.T) Source {
	return func(t *testing.T) Source { return serve(t, content) }
}

func built(r recipe) func(*testing.T) Source {
	return func(t *testing.T) Source { return serve(t, r.make(t)) }
}

// madeBy serves the file $out of a script that finds its input in $in, and an empty folder in $dir.
func madeBy(in []byte, script string) func(*testing.T) Source {
	return func(t *testing.T) Source {
		out := filepath.Join(t.TempDir(), "out")
		run(t, nil, "env", "in="+tempFile(t, in), "out="+out, "dir="+t.TempDir(), "sh", "-ec", script)
		return serve(t, readFile(t, out))
	}
}

func withDigestOf(meant []byte, source func(*testing.T) Source) func(*testing.T) Source {
	return func(t *testing.T) Source {
		s := source(t)
		s.Checksum = serve(t, meant).Checksum
		return s
	}
}

func withMemory(limit int64, source func(*testing.T) Source) func(*testing.T) Source {
	return func(t *testing.T) Source {
		s := source(t)
		s.MemoryLimit = limit
		return s
	}
}

func changed(content []byte, offset int, to string) []byte {
	content = bytes.Clone(content)
	copy(content[offset:], to)
	return content
}

func TestFilesThatAreNoDiskImage(t *testing.T) {
	t.Parallel()
	raw := gpt(4, "", esp(1, 1, 2, "-F12", defaultX64)).make(t)
	other := func(words, script string) refusal {
		return refusal{source: madeBy(raw, script), cause: protocol.NotADiskImage, words: words}
	}
	partition := func(words, script string) refusal {
		return refusal{source: madeBy(nil, script), cause: protocol.PartitionImage, words: words}
	}
	iso := func(script string) refusal {
		return refusal{source: madeBy(raw, script), cause: protocol.ISOImage, words: "ISO"}
	}
	const makeISO = "xorriso -as mkisofs -V DEBIAN $dir"
	checkRefusals(t, map[string]refusal{
		"a login page": {
			source: withDigestOf(raw, file([]byte("\ufeff\n<!DOCTYPE html><title>Log in</title>"))),
			cause:  protocol.NotADiskImage, words: "HTML page",
		},
		"a list of digests": other("text file", "sha256sum $in >$out"),
		"nothing":           other("empty file", ": >$out"),
		"zeros":             other("no partition table", "truncate -s 1M $out"),
		"an empty GPT":      other("no partitions", "truncate -s 1M $out; echo label: gpt | sfdisk $out"),
		"tar":               other("tar archive", "tar -cf $out $in"),
		"tar under gzip":    other("tar archive", "tar -czf $out $in"),
		"zip":               other("zip archive", "zip - $in >$out"),
		"bzip2":             other("bzip2", "bzip2 <$in >$out"),
		"lzma":              other("lzma", "xz -0 -F lzma <$in >$out"),
		"packed twice":      other("only once", "zstd <$in | gzip >$out"),
		"vmdk":              other("VMDK", "qemu-img convert -O vmdk $in $out"),
		"vhdx":              other("VHDX", "qemu-img convert -O vhdx $in $out"),
		"vhd":               other("VHD file", "qemu-img convert -O vpc $in $out"),
		"vdi":               other("VDI", "qemu-img convert -O vdi $in $out"),
		"qcow":              other("version", "qemu-img convert -O qcow $in $out"),
		"extended L2":       other("extended L2", "qemu-img convert -O qcow2 -o extended_l2=on $in $out"),
		"encrypted": other("encrypted", "qemu-img create -f qcow2 --object secret,id=s,data=x "+
			"-o encrypt.format=aes,encrypt.key-secret=s $out 4M"),
		"a program": other("program", "cp /bin/sh $out"),

		"ISO":          iso(makeISO + " -o $out"),
		"hybrid ISO":   iso(makeISO + " -append_partition 2 0xef $in -appended_part_as_gpt -o $out"),
		"ISO in qcow2": iso(makeISO + " -o $in; qemu-img convert -O qcow2 $in $out"),

		"ext4":                  partition("ext4", "mkfs.ext4 -q $out 4M"),
		"ext4 in qcow2":         partition("ext4", "mkfs.ext4 -q $in 4M; qemu-img convert -O qcow2 $in $out"),
		"xfs":                   partition("XFS", "truncate -s 300M $in; mkfs.xfs -q $in; head -c 1M $in >$out"),
		"btrfs":                 partition("btrfs", "truncate -s 120M $in; mkfs.btrfs -q $in; head -c 1M $in >$out"),
		"FAT":                   partition("FAT", "mkfs.vfat -C $out 4096"),
		"FAT that lists itself": partition("FAT", "mkfs.vfat --mbr=y -C $out 4096"),
		"squashfs":              partition("squashfs", "mksquashfs $dir $out"),
	})
}

func TestImagesForAnotherMachine(t *testing.T) {
	t.Parallel()
	const parted = "\xfa\xb8\x00\x10\x8e\xd0\xbc\x00\xb0"
	armLoader := gpt(4, "", esp(1, 1, 2, "-F12", "EFI/BOOT/BOOTAA64.EFI"))
	lateESP := func(root string, files ...string) recipe {
		return gpt(7, "", part{1, 1, 3, root, "", nil}, esp(2, 4, 2, "-F12", files...))
	}
	arch, mode, sectors := protocol.WrongArch, protocol.WrongBootMode, protocol.WrongSectorSize
	checkRefusals(t, map[string]refusal{
		"arm64 by its loader":  {source: built(armLoader), cause: arch, words: "for arm64, and the host is amd64"},
		"arm64 under a BIOS":   {source: built(armLoader), machine: bios, cause: arch, words: "for arm64"},
		"arm64 by its root":    {source: built(lateESP(arm64Root)), cause: arch, words: "for arm64"},
		"arm64 by a later ESP": {source: built(lateESP("linux", "EFI/BOOT/BOOTAA64.EFI")), cause: arch, late: true},
		"arm64 by a later ESP in qcow2": {
			source: madeBy(lateESP("linux", "EFI/BOOT/BOOTAA64.EFI").make(t), "qemu-img convert -O qcow2 $in $out"),
			cause:  arch,
		},
		"amd64 by its loader":  {source: built(debian()), machine: armUEFI, cause: arch, words: "for amd64"},
		"x86 by its boot code": {source: built(oldStyle()), machine: armUEFI, cause: arch, words: "for x86"},
		"32-bit UEFI": {
			source: built(gpt(4, "", esp(1, 1, 2, "-F12", "EFI/BOOT/BOOTIA32.EFI"))), cause: arch, words: "for i386",
		},

		"no ESP":            {source: built(oldStyle()), cause: mode, words: "no EFI system partition"},
		"an empty ESP":      {source: built(gpt(4, "", esp(1, 1, 2, "-F12"))), cause: mode, words: "no boot loader"},
		"a later empty ESP": {source: built(lateESP(amd64Root)), cause: mode, words: "no boot loader", late: true},
		"no boot code": {
			source: built(debian().with(func(r *recipe) { r.code = "" })), machine: bios, cause: mode, words: "no boot code",
		},
		"only parted's code": {
			source:  built(oldStyle().with(func(r *recipe) { r.code, r.parts[0].kind = parted, "83" })),
			machine: bios, cause: mode, words: "no boot code",
		},

		"a GPT of small sectors":  {source: built(debian()), sectorSize: 4096, cause: sectors, words: "for 512-byte"},
		"a GPT of large sectors":  {source: built(debian().with(largeSectors)), cause: sectors, words: "for 4096-byte"},
		"an MBR of small sectors": {source: built(oldStyle()), machine: bios, sectorSize: 4096, cause: sectors},

		"a full MBR": {
			source: built(oldStyle().with(func(r *recipe) {
				r.parts = []part{
					{1, 1, 1, "83", "", nil}, {2, 2, 1, "83", "", nil}, {3, 3, 1, "83", "", nil}, {4, 4, 1, "82", "", nil},
				}
			})),
			machine: bios, cause: protocol.NoRoomForSeed, words: "all 4 entries",
		},
	})
}

func TestDamagedImages(t *testing.T) {
	t.Parallel()
	raw, small := debian().make(t), gpt(3, "", esp(1, 1, 1, "-F12", defaultX64)).make(t)
	qcow2, compressed := convert(t, raw, "-O", "qcow2"), convert(t, raw, "-c", "-O", "qcow2")
	zstd, gzip, xz := run(t, raw, "zstd"), run(t, raw, "gzip", "-1"), run(t, raw, "xz", "-0", "-T1", "--block-size=2MiB")
	short := func(file []byte, by int) []byte { return file[:len(file)-by] }
	// The footer has the length of the index before it.
	xzIndex := 12 + 4*int(binary.LittleEndian.Uint32(xz[len(xz)-8:])+1)
	digest, corrupt := protocol.WrongDigest, protocol.CorruptImage
	checkRefusals(t, map[string]refusal{
		"another raw":       {source: withDigestOf(nil, file(raw)), cause: digest, words: "has the digest", late: true},
		"another small raw": {source: withDigestOf(nil, file(small)), cause: digest},
		"another zstd":      {source: withDigestOf(nil, file(zstd)), cause: digest, late: true},
		"another qcow2":     {source: withDigestOf(nil, file(qcow2)), cause: digest},
		"the unpacked digest": {
			source: withDigestOf(qcow2, madeBy(qcow2, "gzip <$in >$out")), cause: digest, words: "as it is served",
		},
		"a GPT changed on the way":  {source: withDigestOf(raw, file(changed(raw, 1100, "x"))), cause: digest},
		"a zstd changed on the way": {source: withDigestOf(zstd, file(changed(zstd, 4, "\xff"))), cause: digest},

		"a GPT's header":  {source: file(changed(raw, 550, "x")), cause: corrupt, words: "header has a wrong checksum"},
		"a GPT's entries": {source: file(changed(raw, 1100, "x")), cause: corrupt, words: "entries have a wrong checksum"},
		"a short raw":     {source: file(raw[:6*mib]), cause: corrupt, words: "cut short"},
		"a short raw that is packed": {
			source: madeBy(raw[:6*mib], "zstd <$in >$out"), cause: corrupt, words: "cut short", late: true,
		},
		"a short raw in qcow2": {
			source: madeBy(raw[:6*mib], "qemu-img convert -f raw -O qcow2 $in $out"), cause: corrupt, words: "cut short",
		},
		"a short zstd":             {source: file(short(zstd, 2)), cause: corrupt, words: "zstd archive", late: true},
		"a short gzip":             {source: file(short(gzip, 2)), cause: corrupt, words: "gzip archive", late: true},
		"an xz without its index":  {source: file(short(xz, xzIndex)), cause: corrupt, words: "xz archive", late: true},
		"a short qcow2":            {source: file(short(qcow2, 512)), cause: corrupt, words: "shorter than its tables"},
		"a short compressed qcow2": {source: file(short(compressed, 2000)), cause: corrupt, words: "shorter than"},
		"a qcow2 marked corrupt":   {source: file(changed(qcow2, 79, "\x02")), cause: corrupt, words: "marked"},
		"xz with a filter":         {source: madeBy(small, "xz --x86 --lzma2 <$in >$out"), cause: corrupt, words: "--x86"},

		"a backing file": {
			source: madeBy(raw, "qemu-img create -f qcow2 -F raw -b $in $out"), cause: protocol.BackingFile, words: "backing",
		},
		"a data file": {
			source: madeBy(nil, "qemu-img create -f qcow2 -o data_file=$in $out 4M"), cause: protocol.BackingFile,
			words: "data file",
		},
	})
}

func TestImagesThatAreTooLarge(t *testing.T) {
	t.Parallel()
	raw, large := debian().make(t), debian().with(func(r *recipe) { r.mib = 11 }).make(t)
	qcow2 := convert(t, raw, "-O", "qcow2")
	padded := slices.Concat(raw, make([]byte, 3*mib))
	memory, tooSmall := protocol.ImageOverMemory, protocol.DiskTooSmall
	checkRefusals(t, map[string]refusal{
		"raw":               {source: file(large), cause: tooSmall, words: "need 13 MiB, and the disk has 12 MiB"},
		"by its GPT":        {source: madeBy(large, "gzip -1 <$in >$out"), cause: tooSmall},
		"by zstd's header":  {source: madeBy(padded, "zstd $in -o $out"), cause: tooSmall},
		"by qcow2's header": {source: madeBy(qcow2, "qemu-img resize $in 1T; mv $in $out"), cause: tooSmall},
		"beyond its table":  {source: madeBy(padded, "zstd <$in >$out"), cause: protocol.ImageOverDisk, late: true},

		"qcow2 by its length": {
			// The rest never comes, and must not be waited for.
			source: func(t *testing.T) Source {
				return serveBy(t, nil, func(w http.ResponseWriter, r *http.Request) {
					w.Header().Set("Content-Length", fmt.Sprint(2<<30))
					_, _ = w.Write(qcow2)
					<-r.Context().Done()
				})
			},
			cause: memory, words: "1024 MiB",
		},
		"qcow2 of unknown length": {
			source: withMemory(int64(len(qcow2)-1), func(t *testing.T) Source { return serveUnsized(t, qcow2) }),
			cause:  memory, words: "raw image",
		},
		"qcow2 once unpacked": {
			source: withMemory(40*mib, madeBy(raw, "qemu-img convert -S 0 -O qcow2 $in $out.2; zstd <$out.2 >$out")),
			cause:  memory, words: "raw image",
		},
		"zstd's window": {source: madeBy(raw, "zstd -1 --long=28 <$in >$out"), cause: memory, words: "more than 128 MiB"},
		"xz's window": {
			source: withMemory(64*mib, madeBy(raw[:mib], "xz --lzma2=preset=0,dict=16MiB <$in >$out")),
			cause:  memory, words: "more than 8 MiB",
		},
		"a later xz stream's window": {
			source: withMemory(64*mib, madeBy(raw, "xz -0 <$in >$out; echo | xz --lzma2=preset=0,dict=16MiB >>$out")),
			cause:  memory, words: "more than 8 MiB", late: true,
		},
	})
}

func TestTheHeadReachesTheLoadersOfAFullSizeESP(t *testing.T) {
	t.Parallel()
	// Ubuntu's ESP begins latest, and has the largest tables.
	image, err := Open(t.Context(), madeBy(nil, `truncate -s 120M $in
		printf 'label: gpt\nstart=5MiB, size=106MiB, type=uefi\n' | sfdisk $in
		mkfs.vfat -F32 -s1 --offset 10240 $in 108544
		mkdir -p $dir/EFI/BOOT; echo MZ >$dir/EFI/BOOT/BOOTAA64.EFI; mcopy -s -i $in@@5M $dir/EFI ::
		zstd -1 <$in >$out`)(t))
	must(t, err)
	defer image.Close()
	must(t, image.CheckMachine(armUEFI))
	wantFailure(t, image.CheckMachine(uefi), protocol.WrongArch, "for arm64")
}

func TestAQcow2FitsInItsOwnLength(t *testing.T) {
	t.Parallel()
	qcow2 := convert(t, debian().make(t), "-O", "qcow2")
	source := serveUnsized(t, qcow2)
	source.MemoryLimit = int64(len(qcow2))
	_, err := install(t, source, usedDisk(t, 12*mib, 512), uefi)
	must(t, err)
}

func TestADiskThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	disk := usedDisk(t, 12*mib, 512)
	readOnly, err := os.Open(disk.File.Name())
	must(t, err)
	defer readOnly.Close()
	disk.File = readOnly
	_, err = install(t, serve(t, debian().make(t)), disk, uefi)
	wantFailure(t, err, protocol.DiskError, "cannot write to the root disk")
}
