package agentbuild

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"

	"example.com/reeve/boot/agent/protocol"
	"example.com/reeve/boot/agentfiles"
)

// kernelPackage is an unpacked linux-image package.
type kernelPackage struct {
	arch    protocol.Arch
	version string
	image   []byte
	// modules is the folder with drivers/ in it.
	modules fs.FS
}

// unpack gives the files of a Debian package. No link among them leads outside.
func (b *builder) unpack(ctx context.Context, file, folder string) (fs.FS, error) {
	if _, err := output(exec.CommandContext(ctx, "dpkg-deb", "--extract", "--", file, folder)); err != nil {
		return nil, fmt.Errorf("unpack %s: %w", file, err)
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	b.roots = append(b.roots, root)
	return root.FS(), nil
}

// openKernel unpacks a kernel package, which must be for arch unless that is empty.
func (b *builder) openKernel(ctx context.Context, file string, arch protocol.Arch) (*kernelPackage, error) {
	if _, err := os.Stat(file); err != nil {
		return nil, err
	}
	fields, err := output(exec.CommandContext(ctx, "dpkg-deb", "--show", "--showformat",
		"${Architecture} Depends: ${Depends}", "--", file))
	if errors.Is(err, exec.ErrNotFound) {
		return nil, errors.New("unpacking a kernel package needs dpkg-deb: install your system's dpkg package")
	} else if err != nil {
		return nil, fmt.Errorf("%s is not a Debian package: %w", file, err)
	}
	name, depends, _ := strings.Cut(fields, " ")
	kernel := &kernelPackage{arch: protocol.Arch(name)}
	switch {
	case arch != "" && kernel.arch != arch:
		return nil, fmt.Errorf("%s is for the architecture %s, and --arch is %s", file, name, arch)
	case !slices.Contains(agentfiles.Arches(), kernel.arch):
		return nil, fmt.Errorf("%s is for the architecture %s, and the agent runs on amd64 and arm64", file, name)
	}
	files, err := b.unpack(ctx, file, path.Join(b.work, "kernel"))
	if err != nil {
		return nil, err
	}
	images := find(files, "boot/vmlinuz-*")
	if len(images) == 0 {
		if match := kernelDependency.FindStringSubmatch(depends); match != nil {
			return nil, fmt.Errorf("%s is a meta package, with no kernel in it: give the package %s that it depends on",
				file, match[1])
		}
		return nil, fmt.Errorf("%s has no kernel in /boot: give a linux-image package", file)
	}
	kernel.version = strings.TrimPrefix(images[0], "boot/vmlinuz-")
	folders := find(files, "lib/modules/*/kernel", "usr/lib/modules/*/kernel")
	if len(folders) == 0 {
		return nil, fmt.Errorf("%s has a kernel but no drivers: give a package with both, as Debian's are", file)
	}
	if kernel.image, err = fs.ReadFile(files, images[0]); err != nil {
		return nil, err
	}
	kernel.modules, err = fs.Sub(files, folders[0])
	return kernel, err
}

func find(files fs.FS, patterns ...string) (names []string) {
	for _, pattern := range patterns {
		matches, _ := fs.Glob(files, pattern) // A malformed pattern matches nothing.
		names = append(names, matches...)
	}
	return names
}
