package layout

import (
	"bytes"
	"slices"

	"example.com/reeve/boot/agent/protocol"
)

// rootArchs has the types of root and /usr partitions from the Discoverable Partitions Specification.
var rootArchs = map[string]protocol.Arch{
	"4f68bce3-e8cd-4db1-96e7-fbcaf984b709": protocol.AMD64,
	"8484680c-9521-48c6-9c11-b0720656f69e": protocol.AMD64,
	"b921b045-1df0-41c3-af44-4c6f280d3fae": protocol.ARM64,
	"b0e01050-ee5f-4390-949a-9101b17104e9": protocol.ARM64,
	"44479540-f297-41b2-9af7-d131d5f0458a": x86,
	"69dad710-2ce4-4e3c-b16c-21a1d49abed3": "arm",
	"72ec70a6-cf74-40e6-bd49-4bda08e8f224": "riscv64",
	"c31c45e6-3f39-412e-80fb-4809c4980599": "ppc64el",
	"5eead9a9-fe09-4a1e-a1d7-520d00531306": "s390x",
	"77055800-792c-4f94-b39a-98c91b762bb6": "loong64",
	// PowerPC's PReP boot partition is left out: images for several architectures share one layout that has it.
}

// partedCode begins what parted puts into every new MBR, on any architecture. It starts the active partition.
const partedCode = "\xfa\xb8\x00\x10\x8e\xd0\xbc\x00\xb0"

// CheckMachine refuses an image that cannot boot on the machine, as far as it has been seen.
func (c *Contents) CheckMachine(arch protocol.Arch, firmware protocol.Firmware) error {
	runs := func(a protocol.Arch) bool { return a == arch || (a == x86 && firmware == protocol.BIOS) }
	if archs := c.archs(); len(archs) > 0 && !slices.ContainsFunc(archs, runs) {
		return wrongArch(archs[0], arch)
	}
	code := c.table.firstSector[:mbrCodeSize]
	ownCode := len(bytes.Trim(code, "\x00")) > 0 && !has(code, 0, partedCode)
	if firmware == protocol.BIOS {
		entries := mbrEntries(c.table.firstSector)
		if ownCode || (has(code, 0, partedCode) && slices.ContainsFunc(entries[:], mbrEntry.active)) {
			return nil
		}
		return protocol.Fail(protocol.WrongBootMode, "the host boots by BIOS, and the image has no boot code in its "+
			"first sector; use an image that boots by BIOS, or a host that boots by UEFI")
	}
	if loader, _ := c.Loader(arch); loader != nil || c.unseenLoaders {
		return nil
	}
	if ownCode && arch != protocol.AMD64 {
		return wrongArch("x86", arch)
	}
	lack := "no EFI system partition"
	if slices.ContainsFunc(c.table.Partitions, func(p Partition) bool { return slices.Contains(espKinds, p.kind) }) {
		lack = "no boot loader in its EFI system partition"
	}
	return protocol.Fail(protocol.WrongBootMode,
		"the host boots by UEFI, and the image has %s; use an image that boots by UEFI, or a host that boots by BIOS", lack)
}

// archs is what the image is made for. Loaders are what runs, so they outrank the types of partitions.
func (c *Contents) archs() (archs []protocol.Arch) {
	for _, loader := range c.loaders {
		archs = append(archs, loader.arch)
	}
	if len(archs) > 0 && !c.unseenLoaders {
		slices.Sort(archs)
		return archs
	}
	var roots []protocol.Arch
	for _, p := range c.table.Partitions {
		if arch, ok := rootArchs[p.kind]; ok {
			roots = append(roots, arch)
		}
	}
	if len(roots) == 0 {
		return nil
	}
	return append(roots, archs...)
}

func wrongArch(image, host protocol.Arch) error {
	return protocol.Fail(protocol.WrongArch, "the image is for %s, and the host is %s; use the image for %[2]s",
		image, host)
}
