package image

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// listed is a partition as fdisk sees it, in bytes.
type listed struct {
	number      int
	start, size int64
}

// partitions also fails on any complaint of fdisk's, which it prints to standard error.
func partitions(t *testing.T, disk Target) (all []listed) {
	t.Helper()
	out := run(t, nil, "sh", "-c", `fdisk -b "$0" -l -o Device,Start,Sectors "$1" 2>&1`,
		fmt.Sprint(disk.SectorSize), disk.File.Name())
	if regexp.MustCompile(`corrupt|mismatch|not on the end`).Match(out) {
		t.Fatalf("fdisk complains:\n%s", out)
	}
	for _, row := range regexp.MustCompile(`(?m)/image(\d+) +(\d+) +(\d+)$`).FindAllStringSubmatch(string(out), -1) {
		number, _ := strconv.Atoi(row[1])
		start, _ := strconv.ParseInt(row[2], 10, 64)
		sectors, _ := strconv.ParseInt(row[3], 10, 64)
		all = append(all, listed{number, start * int64(disk.SectorSize), sectors * int64(disk.SectorSize)})
	}
	return all
}

// checkWritten has others' tools judge the disk, and returns the seed's partition.
func checkWritten(t *testing.T, disk Target, r recipe, raw []byte, seed Seed) listed {
	t.Helper()
	found := partitions(t, disk)
	for _, p := range r.parts {
		want := listed{p.number, p.startMiB * mib, p.mib * mib}
		i := slices.Index(found, want)
		if i < 0 {
			t.Fatalf("the disk has %v, and lacks %v", found, want)
		}
		found = slices.Delete(found, i, i+1)
		if !bytes.Equal(disk.read(t, want.start, want.size), raw[want.start:][:want.size]) {
			t.Errorf("partition %d differs from the image's", p.number)
		}
	}
	if head := disk.read(t, 0, mib); !bytes.Equal(head[:446], raw[:446]) ||
		!bytes.Equal(head[r.gapStart():], raw[r.gapStart():mib]) {
		t.Error("the boot code differs from the image's")
	}
	if len(found) != 1 {
		t.Fatalf("besides the image's partitions the disk has %v, want only the seed", found)
	}
	verify := run(t, []byte("v\nq\n"), "fdisk", "-b", fmt.Sprint(disk.SectorSize), disk.File.Name())
	if !bytes.Contains(verify, []byte("No errors detected")) {
		t.Errorf("fdisk finds errors:\n%s", verify)
	}
	if r.label == "gpt" && disk.SectorSize == 512 {
		out := run(t, nil, "sgdisk", "-v", disk.File.Name())
		if !bytes.Contains(out, []byte("No problems found")) || regexp.MustCompile(`Warning|Caution|Problem`).Match(out) {
			t.Errorf("sgdisk finds problems:\n%s", out)
		}
	}
	checkSeed(t, disk.read(t, found[0].start, found[0].size), disk.SectorSize, seed)
	return found[0]
}

func checkSeed(t *testing.T, content []byte, sectorSize int, seed Seed) {
	t.Helper()
	volume := tempFile(t, content)
	if out := run(t, nil, "fsck.vfat", "-n", "-v", volume); !bytes.Contains(out,
		fmt.Appendf(nil, " %d bytes per logical sector", sectorSize)) {
		t.Errorf("Linux would not mount this from %d-byte sectors:\n%s", sectorSize, out)
	}
	probed := strings.Fields(string(run(t, nil, "blkid", "-p", "-o", "export", volume)))
	if !slices.Contains(probed, "LABEL=CIDATA") || !slices.Contains(probed, "TYPE=vfat") {
		t.Errorf("blkid finds %v", probed)
	}
	want := map[string][]byte{"meta-data": seed.MetaData, "user-data": seed.UserData, "vendor-data": seed.VendorData}
	if len(seed.NetworkConfig) > 0 {
		want["network-config"] = seed.NetworkConfig
	}
	if names := strings.Fields(string(run(t, nil, "mdir", "-b", "-i", volume))); len(names) != len(want) {
		t.Errorf("the seed has %v, want %d files", names, len(want))
	}
	for name, content := range want {
		if !bytes.Equal(run(t, nil, "mcopy", "-i", volume, "::"+name, "-"), content) {
			t.Errorf("the seed's %s differs", name)
		}
	}
}
