package agentbuild

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"example.com/reeve/boot/agent/protocol"
)

// firmwarePackages have what servers' network cards and HBAs load. Not every release of Debian has each.
var firmwarePackages = []string{
	"firmware-bnx2", "firmware-bnx2x", "firmware-qlogic", "firmware-realtek", "firmware-misc-nonfree",
	"firmware-intel-misc", "firmware-myricom", "firmware-netxen", "firmware-cavium",
}

// downloadFirmware gives the firmware folders of the packages that it could get, also with an error.
func (b *builder) downloadFirmware(ctx context.Context, arch protocol.Arch) (folders []fs.FS, err error) {
	source, err := b.machinesApt(ctx, arch)
	if err != nil {
		return nil, err
	}
	names, err := source.offered(ctx, firmwarePackages)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		sources, err := source.firmwareSources(ctx)
		if err != nil || sources == "" {
			return nil, errors.Join(errors.New("apt reaches no archive of Debian's"), source.updateErr, err)
		}
		if source, err = newApt(ctx, filepath.Join(b.work, "firmware-apt"), arch, sources); err != nil {
			return nil, err
		}
		if names, err = source.offered(ctx, firmwarePackages); err != nil || len(names) == 0 {
			return nil, errors.Join(errors.New("the mirror does not offer non-free-firmware"), source.updateErr, err)
		}
	}
	b.say("Downloading firmware for network cards and HBAs.")
	var failures []error
	for _, name := range names {
		found, err := b.firmwareOf(ctx, source, name)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
		}
		folders = append(folders, found...)
	}
	return folders, errors.Join(failures...)
}

func (b *builder) firmwareOf(ctx context.Context, source *apt, name string) (folders []fs.FS, err error) {
	file, err := source.download(ctx, name)
	if err != nil {
		return nil, err
	}
	files, err := b.unpack(ctx, file, filepath.Join(b.work, name))
	if err != nil {
		return nil, err
	}
	for _, found := range find(files, "lib/firmware", "usr/lib/firmware") {
		folder, err := fs.Sub(files, found)
		if err != nil {
			return nil, err
		}
		folders = append(folders, folder)
	}
	return folders, nil
}

// pickFirmware gives the files that the drivers name, and the drivers that name some and get none.
func pickFirmware(d *drivers, folders []fs.FS) (files map[string][]byte, without []string) {
	files = map[string][]byte{}
	for _, name := range d.index.Names() {
		wanted, found := d.read[name].firmware, false
		for _, folder := range folders {
			for _, pattern := range wanted {
				for file, source := range firmwareFiles(folder, pattern) {
					// A link may lead into a package that is not here.
					if content, err := fs.ReadFile(folder, source); err == nil {
						files[file], found = content, true
					}
				}
			}
		}
		if len(wanted) > 0 && !found {
			without = append(without, name)
		}
	}
	return files, without
}

// firmwareFiles gives the names that a driver asks for, each with the file that has its content.
func firmwareFiles(folder fs.FS, pattern string) map[string]string {
	files := map[string]string{}
	for _, file := range find(folder, pattern) {
		files[file] = file
	}
	// Debian links Intel's ice.pkg to its versioned file only when the package is installed.
	if versions := find(folder, strings.TrimSuffix(pattern, ".pkg")+"-*.pkg"); len(files) == 0 && len(versions) > 0 {
		files[pattern] = slices.Max(versions)
	}
	return files
}
