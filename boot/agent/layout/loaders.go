package layout

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"example.com/reeve/boot/agent/fat"
	"example.com/reeve/boot/agent/protocol"
)

// x86 is the 32-bit architecture, which an amd64 machine runs under a BIOS.
const x86 protocol.Arch = "i386"

// loaderArchs gives the architecture by the end of a loader's name.
var loaderArchs = map[string]protocol.Arch{
	"x64.efi": protocol.AMD64, "aa64.efi": protocol.ARM64,
	"ia32.efi": x86, "arm.efi": "arm", "riscv64.efi": "riscv64", "loongarch64.efi": "loong64",
}

// vendorLoaders are the beginnings of the loaders' names in a distribution's own directory, best first.
var vendorLoaders = []string{"shim", "systemd-boot", "grub", "refind_", "boot"}

// maxVendors bounds the work on an ESP with very many directories.
const maxVendors = 64

// Loader is a program that UEFI firmware can start.
type Loader struct {
	Partition Partition
	// Path is such as \EFI\debian\shimx64.efi.
	Path string

	arch protocol.Arch
	// rank is lower for a better one.
	rank int
	// atDefaultPath is set if firmware starts it without a boot entry.
	atDefaultPath bool
}

// findLoaders returns what it has found, best first, also with an error.
func findLoaders(p Partition, partition io.ReaderAt) (loaders []Loader, err error) {
	volume, err := fat.Open(partition)
	if err != nil {
		return nil, err
	}
	root, err := volume.List(fat.Entry{})
	efi := slices.IndexFunc(root, func(e fat.Entry) bool { return e.IsDir && strings.EqualFold(e.Name, "EFI") })
	if err != nil || efi < 0 {
		return nil, err
	}
	vendors, err := volume.List(root[efi])
	for _, vendor := range vendors[:min(len(vendors), maxVendors)] {
		if vendor.IsDir {
			files, listErr := volume.List(vendor)
			err = cmp.Or(err, listErr)
			loaders = append(loaders, loadersAmong(p, vendor.Name, files)...)
		}
	}
	slices.SortStableFunc(loaders, func(a, b Loader) int { return cmp.Compare(a.rank, b.rank) })
	return loaders, err
}

func loadersAmong(p Partition, directory string, files []fat.Entry) (loaders []Loader) {
	named := func(name string) int {
		return slices.IndexFunc(files, func(e fat.Entry) bool { return !e.IsDir && strings.EqualFold(e.Name, name) })
	}
	for suffix, arch := range loaderArchs {
		for rank, prefix := range vendorLoaders {
			i := named(prefix + suffix)
			if i < 0 {
				continue
			}
			loader := Loader{Partition: p, Path: `\EFI\` + directory + `\` + files[i].Name, arch: arch, rank: 2 * rank}
			if strings.EqualFold(directory, "BOOT") {
				if prefix != "boot" {
					continue
				}
				// The default is what the image's maker has tested. But with shim's fallback beside it, it adds a boot
				// entry ahead of the network's, so there it yields to the shim that this entry would start.
				loader.atDefaultPath, loader.rank = true, -1
				if named("fb"+suffix) >= 0 {
					loader.rank = 1
				}
			}
			loaders = append(loaders, loader)
		}
	}
	return loaders
}

// Loader returns the best one for an architecture, and whether firmware would find one without a boot entry.
func (c *Contents) Loader(arch protocol.Arch) (best *Loader, foundByDefault bool) {
	for _, loader := range c.loaders {
		if loader.arch == arch {
			best = cmp.Or(best, &loader)
			foundByDefault = foundByDefault || loader.atDefaultPath
		}
	}
	return best, foundByDefault
}
