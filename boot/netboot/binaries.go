package netboot

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// firmware is a kind of boot firmware, and the iPXE builds that it can run.
type firmware struct {
	name string
	// files is in order of preference. Builds that use the firmware's own
	// network driver come first, because they work with every card.
	files []string
}

var (
	bios      = &firmware{"BIOS", []string{"undionly.kpxe"}}
	uefiAMD64 = &firmware{
		"UEFI x86-64", []string{"snponly.efi", "ipxe-snponly-x86_64.efi", "ipxe.efi", "ipxe-x86_64.efi", "ipxe-amd64.efi"},
	}
	uefiARM64 = &firmware{
		"UEFI arm64", []string{"snponly-arm64.efi", "arm64-efi/snponly.efi", "ipxe-arm64.efi", "arm64-efi/ipxe.efi"},
	}
	firmwares = []*firmware{bios, uefiAMD64, uefiARM64}
)

// systemFolders are where the ipxe packages of Debian and Fedora put their builds.
var systemFolders = []string{"/usr/lib/ipxe", "/usr/share/ipxe"}

// Binaries is a folder of iPXE builds. The empty one is the system's ipxe package.
type Binaries string

// Open opens an iPXE build. Only the known names of builds exist, so no
// request can name another file.
func (b Binaries) Open(name string) (*os.File, error) {
	if slices.ContainsFunc(firmwares, func(f *firmware) bool { return slices.Contains(f.files, name) }) {
		if path := b.find(name); path != "" {
			return os.Open(path)
		}
	}
	return nil, fs.ErrNotExist
}

// OutOfFiles says that a file could not be opened only because too many are open now.
func OutOfFiles(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}

// fileFor names the best build that is present, or is empty.
func (b Binaries) fileFor(f *firmware) string {
	for _, name := range f.files {
		if b.find(name) != "" {
			return name
		}
	}
	return ""
}

func (b Binaries) find(name string) string {
	for _, folder := range b.folders() {
		path := filepath.Join(folder, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path
		}
	}
	return ""
}

func (b Binaries) folders() []string {
	if b == "" {
		return systemFolders
	}
	return []string{string(b)}
}
