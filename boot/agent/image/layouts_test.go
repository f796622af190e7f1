package image

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/boot/agent/layout"
)

const powerPCBoot = "9e1a2d38-c612-4316-aa26-8b49521e5a8b"

func esp(number int, startMiB, mib int64, options string, files ...string) part {
	return part{number: number, startMiB: startMiB, mib: mib, kind: "uefi", fat: options, files: files}
}

func gpt(mib int64, code string, parts ...part) recipe {
	return recipe{mib: mib, label: "gpt", sectorSize: 512, code: code, parts: parts}
}

func largeSectors(r *recipe) { r.sectorSize = 4096 }

// The distributions' layouts are made small, and keep their order, numbers, types and loaders.
func TestLayouts(t *testing.T) {
	t.Parallel()
	const defaultPath = `\EFI\BOOT\BOOTX64.EFI`
	for name, c := range map[string]struct {
		recipe
		machine Machine
		// loader is in the partition with the number esp.
		loader    string
		esp       int
		needEntry bool
		// root is the partition that must be able to grow.
		root int
	}{
		"Debian":              {recipe: debian(), machine: uefi, loader: defaultPath, esp: 15, root: 1},
		"Debian under a BIOS": {recipe: debian(), machine: bios, root: 1},
		"Debian for arm64": {
			recipe:  gpt(8, "", part{1, 3, 4, arm64Root, "", nil}, esp(15, 1, 2, "-F12", "EFI/BOOT/BOOTAA64.EFI")),
			machine: armUEFI, loader: `\EFI\BOOT\BOOTAA64.EFI`, esp: 15, root: 1,
		},
		"Ubuntu with shim's fallback": {
			recipe: gpt(44, grubCode, part{1, 40, 3, "linux", "", nil}, part{14, 1, 4, biosBoot, "", nil},
				esp(15, 5, 34, "-F32 -s1", defaultX64, "EFI/BOOT/fbx64.efi", "EFI/BOOT/mmx64.efi",
					"EFI/ubuntu/grubx64.efi", "EFI/ubuntu/shimx64.efi"),
				part{16, 39, 1, "bc13c2ff-59e6-4262-a352-b275fd6f7172", "", nil}),
			machine: uefi, loader: `\EFI\ubuntu\shimx64.efi`, esp: 15, root: 1,
		},
		"Fedora whose ESP comes after the head": {
			recipe: gpt(12, grubCode, part{1, 1, 1, powerPCBoot, "", nil}, part{2, 2, 2, "linux", "", nil},
				esp(3, 4, 4, "-F16 -s1", "EFI/BOOT/BOOTIA32.EFI", defaultX64),
				part{4, 8, 1, biosBoot, "", nil}, part{5, 9, 2, "linux", "", nil}),
			machine: uefi, loader: defaultPath, esp: 3, root: 5,
		},
		"Alma with only its own loader": {
			recipe: gpt(8, grubCode, part{1, 1, 1, biosBoot, "", nil},
				esp(2, 2, 2, "-F12", "EFI/almalinux/shimx64.efi", "EFI/almalinux/grubx64.efi"), part{4, 4, 3, "linux", "", nil}),
			machine: uefi, loader: `\EFI\almalinux\shimx64.efi`, esp: 2, needEntry: true, root: 4,
		},
		"Flatcar": {
			recipe: gpt(9, grubCode, esp(1, 2, 2, "-F12", "EFI/boot/bootx64.efi"), part{2, 4, 1, biosBoot, "", nil},
				part{3, 5, 1, "5dfbf5f4-2848-4bac-aa5e-0d9a20b745a6", "", nil},
				part{9, 6, 2, "3884dd41-8582-4404-b9a8-e9b84f2df50e", "", nil}),
			machine: uefi, loader: `\EFI\boot\bootx64.efi`, esp: 1, root: 9,
		},
		"Talos with GRUB and an empty ESP": {
			recipe:  gpt(7, grubCode, esp(1, 1, 2, "-F12"), part{2, 3, 1, biosBoot, "", nil}, part{3, 4, 2, "linux", "", nil}),
			machine: bios, root: 3,
		},
		"systemd-boot": {
			recipe:  gpt(6, "", esp(1, 1, 2, "-F12", "EFI/systemd/systemd-bootx64.efi"), part{2, 3, 2, amd64Root, "", nil}),
			machine: uefi, loader: `\EFI\systemd\systemd-bootx64.efi`, esp: 1, needEntry: true, root: 2,
		},
		"a root of the wrong type": {
			recipe:  gpt(6, "", esp(1, 1, 2, "-F12", "EFI/BOOT/BOOTAA64.EFI"), part{2, 3, 2, amd64Root, "", nil}),
			machine: armUEFI, loader: `\EFI\BOOT\BOOTAA64.EFI`, esp: 1, root: 2,
		},
		"GPT of large sectors": {recipe: debian().with(largeSectors), machine: uefi, loader: defaultPath, esp: 15},
		"MBR":                  {recipe: oldStyle(), machine: bios, root: 1},
		"MBR with a plain FAT partition": {
			recipe:  oldStyle().with(func(r *recipe) { r.parts = []part{{1, 1, 4, "e", "-F16 -s1", []string{defaultX64}}} }),
			machine: uefi, loader: defaultPath, esp: 1, root: 1,
		},
		"MBR of large sectors": {
			recipe: oldStyle().with(largeSectors).with(func(r *recipe) {
				r.mib, r.parts = 10, []part{esp(1, 1, 7, "-F12", defaultX64), {2, 8, 2, "83", "-F12", nil}}
			}),
			machine: uefi, loader: defaultPath, esp: 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// A disk need not end on a MiB.
			raw, disk := c.make(t), usedDisk(t, 200*mib+3*c.sectorSize, int(c.sectorSize))
			result, err := install(t, serve(t, raw), disk, c.machine)
			must(t, err)
			seed := checkWritten(t, disk, c.recipe, raw, testSeed)
			if seed.start != 198*mib || seed.size != mib || result.Warnings != nil {
				t.Errorf("the seed is at %+v, with the warnings %q", seed, result.Warnings)
			}
			if c.loader != "" {
				checkLoader(t, disk, *result.Loader, c.recipe)
				if l := result.Loader; l.Path != c.loader || l.Partition != c.esp || l.FoundByDefault == c.needEntry {
					t.Errorf("the loader is %+v", l)
				}
			}
			if c.root != 0 {
				checkGrows(t, disk, c.root, seed)
			}
		})
	}
}

func checkLoader(t *testing.T, disk Target, loader Loader, r recipe) {
	t.Helper()
	esp := listed{loader.Partition, int64(loader.StartLBA) * r.sectorSize, int64(loader.Sectors) * r.sectorSize}
	name := layout.GUID(loader.GUID).String()
	if r.label == "dos" {
		name = fmt.Sprintf("0x%08x", loader.MBRSignature)
	}
	details := run(t, nil, "fdisk", "-b", fmt.Sprint(r.sectorSize), "-x", disk.File.Name())
	if !slices.Contains(partitions(t, disk), esp) || !bytes.Contains(bytes.ToLower(details), []byte(name)) {
		t.Errorf("%+v, named %s, is not in:\n%s", loader, name, details)
	}
}

// checkGrows runs what cloud-init runs.
func checkGrows(t *testing.T, disk Target, root int, seed listed) {
	t.Helper()
	run(t, nil, "growpart", "--update", "off", disk.File.Name(), fmt.Sprint(root))
	grown := partitions(t, disk)
	reaches := func(p listed) bool { return p.number == root && p.start+p.size == seed.start }
	if !slices.Contains(grown, seed) || !slices.ContainsFunc(grown, reaches) {
		t.Errorf("growpart left %v, want partition %d to reach %v", grown, root, seed)
	}
}

func TestDisksBeyondTwoTiB(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		recipe
		seedEnd  int64
		warnings int
	}{{debian(), 3<<40 - mib, 0}, {oldStyle(), 2<<40 - 2*mib, 1}} {
		raw, disk := c.make(t), usedDisk(t, 3<<40, 512)
		result, err := install(t, serve(t, raw), disk, bios)
		must(t, err)
		seed := checkWritten(t, disk, c.recipe, raw, testSeed)
		if seed.start+seed.size != c.seedEnd || len(result.Warnings) != c.warnings {
			t.Errorf("%s: the seed is at %+v, with the warnings %q", c.label, seed, result.Warnings)
		}
		checkGrows(t, disk, 1, seed)
	}
}

func TestHybridMBRStaysAsItIs(t *testing.T) {
	t.Parallel()
	r := debian()
	file := tempFile(t, r.make(t))
	run(t, nil, "sgdisk", "--hybrid=15", file)
	raw, disk := readFile(t, file), usedDisk(t, 12*mib, 512)
	_, err := install(t, serve(t, raw), disk, uefi)
	must(t, err)
	checkWritten(t, disk, r, raw, testSeed)
	if !bytes.Equal(disk.read(t, 0, 512), raw[:512]) {
		t.Error("the MBR has changed")
	}
}

func TestAnImagesOwnSeedGivesWay(t *testing.T) {
	t.Parallel()
	iso := filepath.Join(t.TempDir(), "seed.iso")
	run(t, nil, "xorriso", "-as", "mkisofs", "-V", "cidata", "-o", iso, t.TempDir())
	fullMBR := oldStyle().with(func(r *recipe) {
		r.parts = []part{{1, 2, 1, "83", "", nil}, {2, 3, 1, "83", "", nil}, {3, 4, 1, "83", "", nil}}
	})
	for name, c := range map[string]struct {
		recipe
		old     part
		content []byte
	}{
		"FAT":                {debian(), part{2, 8, 1, "linux", "", nil}, makeFAT(t, 1, "-n CIDATA")},
		"ISO 9660":           {debian(), part{2, 8, 1, "linux", "", nil}, readFile(t, iso)},
		"the last of an MBR": {fullMBR, part{4, 1, 1, "1", "", nil}, makeFAT(t, 1, "-n cidata")},
	} {
		t.Run(name, func(t *testing.T) {
			c.mib++
			raw := c.with(func(r *recipe) { r.parts = append(r.parts, c.old) }).make(t)
			copy(raw[c.old.startMiB*mib:], c.content)
			disk := usedDisk(t, 12*mib, 512)
			result, err := install(t, serve(t, raw), disk, bios)
			must(t, err)
			checkWritten(t, disk, c.recipe, raw, testSeed)
			if len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], "was removed") {
				t.Errorf("the warnings are %q", result.Warnings)
			}
		})
	}
}

func TestAnESPWithTheSeedsLabelStays(t *testing.T) {
	t.Parallel()
	r := debian().with(func(r *recipe) { r.parts[2].fat += " -n CIDATA" })
	raw, disk := r.make(t), usedDisk(t, 12*mib, 512)
	result, err := install(t, serve(t, raw), disk, uefi)
	must(t, err)
	checkWritten(t, disk, r, raw, testSeed)
	if len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], "boots from partition 15") {
		t.Errorf("the warnings are %q", result.Warnings)
	}
}

func TestSeedsOfAnySizeFitTheSmallestDisk(t *testing.T) {
	t.Parallel()
	for _, r := range []recipe{debian(), debian().with(largeSectors)} {
		raw := r.make(t)
		for _, size := range []int{0, 4096, 33 * mib} {
			seed := Seed{MetaData: testSeed.MetaData, UserData: make([]byte, size), VendorData: []byte("#cloud-config\n")}
			_, _ = rand.NewChaCha8([32]byte{}).Read(seed.UserData)
			image, err := Open(t.Context(), serve(t, raw))
			must(t, err)
			disk := usedDisk(t, image.MinDiskBytes(seed), int(r.sectorSize))
			if image.CheckDisk(disk.Bytes-1, disk.SectorSize, seed) == nil {
				t.Error("a smaller disk would do")
			}
			_, err = image.Write(t.Context(), Job{Target: disk, Machine: uefi, Seed: seed})
			image.Close()
			must(t, err)
			checkWritten(t, disk, r, raw, seed)
			must(t, os.Remove(disk.File.Name()))
		}
	}
}
