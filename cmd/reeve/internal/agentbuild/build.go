package agentbuild

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"example.com/reeve/boot/agent/protocol"
	"example.com/reeve/boot/agentfiles"
)

// maxBytes is the most that a machine should have to fetch with iPXE.
const maxBytes = 80_000_000

// Options say what to build.
type Options struct {
	// Arch is by default that of KernelPackage, or else this machine's.
	Arch protocol.Arch
	// KernelPackage is a .deb file. Without one, Debian's current kernel is downloaded.
	KernelPackage string
	// NoFirmware leaves out the firmware and the names of PCI devices, and with them the last downloads.
	NoFirmware bool
	// Progress is told of each step, and of what is left out.
	Progress io.Writer
}

type builder struct {
	Options
	work  string
	roots []*os.Root
	apt   *apt
}

// Build makes one architecture's boot files.
func Build(ctx context.Context, options Options) (agentfiles.Build, error) {
	work, err := os.MkdirTemp("", "reeve-agent-")
	if err != nil {
		return agentfiles.Build{}, fmt.Errorf("making the build's folder (TMPDIR says where): %w", err)
	}
	b := &builder{Options: options, work: work}
	defer b.close()
	// Root's apt downloads as another user.
	if err := os.Chmod(work, 0o755); err != nil {
		return agentfiles.Build{}, err
	}
	return b.build(ctx, b.program)
}

func (b *builder) close() {
	for _, root := range b.roots {
		_ = root.Close()
	}
	_ = os.RemoveAll(b.work)
}

func (b *builder) say(format string, args ...any) {
	_, _ = fmt.Fprintf(b.Progress, format+"\n", args...)
}

func (b *builder) build(
	ctx context.Context, program func(context.Context, protocol.Arch) ([]byte, error),
) (none agentfiles.Build, err error) {
	kernel, err := b.kernel(ctx)
	if err != nil {
		return none, err
	}
	content := initramfs{certificates: b.certificates()}
	if content.drivers, err = pickDrivers(kernel.modules); err != nil {
		return none, err
	}
	if slices.ContainsFunc(serverDrivers, func(name string) bool { return content.drivers.paths[name] == "" }) {
		b.say("Warning: Linux %s has not all of the modules %s. "+
			"A kernel for clouds finds no disks or network in most servers.",
			kernel.version, strings.Join(serverDrivers, ", "))
	}
	if content.program, err = program(ctx, kernel.arch); err != nil {
		return none, err
	}
	content.firmware = b.firmware(ctx, kernel.arch, content.drivers)
	content.pciNames = b.pciNames(ctx, kernel.arch)
	if err := ctx.Err(); err != nil {
		return none, err
	}
	b.say("Packing %d modules and %d firmware files.", len(content.drivers.index), len(content.firmware))
	packed, err := content.pack()
	if err != nil {
		return none, err
	}
	if size := len(kernel.image) + len(packed); size > maxBytes {
		return none, fmt.Errorf("the boot files would take %d MB, and the limit is %d MB: "+
			"give a kernel package without debug symbols, or --no-firmware", size/1e6, maxBytes/1_000_000)
	}
	return agentfiles.Build{Arch: kernel.arch, KernelVersion: kernel.version, Kernel: kernel.image, Initramfs: packed}, nil
}

func (b *builder) kernel(ctx context.Context) (*kernelPackage, error) {
	if b.KernelPackage != "" {
		return b.openKernel(ctx, b.KernelPackage, b.Arch)
	}
	arch := cmp.Or(b.Arch, protocol.Arch(runtime.GOARCH))
	file, err := b.downloadKernel(ctx, arch)
	if err != nil {
		return nil, fmt.Errorf("%w\nMend that, or give one of Debian's linux-image packages as --kernel-package", err)
	}
	return b.openKernel(ctx, file, arch)
}

func (b *builder) downloadKernel(ctx context.Context, arch protocol.Arch) (string, error) {
	source, err := b.machinesApt(ctx, arch)
	if err != nil {
		return "", err
	}
	name, err := source.currentKernel(ctx, arch)
	if err != nil {
		return "", err
	}
	b.say("Downloading %s.", name)
	return source.download(ctx, name)
}

// machinesApt has the machine's own sources.
func (b *builder) machinesApt(ctx context.Context, arch protocol.Arch) (_ *apt, err error) {
	if b.apt == nil {
		b.say("Fetching the package lists for %s.", arch)
		b.apt, err = newApt(ctx, filepath.Join(b.work, "apt"), arch, "")
	}
	return b.apt, err
}

// firmware does without what cannot be had, since most cards need none.
func (b *builder) firmware(ctx context.Context, arch protocol.Arch, d *drivers) map[string][]byte {
	var folders []fs.FS
	if !b.NoFirmware {
		var err error
		if folders, err = b.downloadFirmware(ctx, arch); err != nil {
			b.say("Warning: firmware is left out: %v", err)
		}
	}
	files, without := pickFirmware(d, folders)
	if len(without) > 0 {
		b.say("These drivers have none of their firmware, which some of their cards need: %s.", strings.Join(without, ", "))
	}
	return files
}

// certificates are those that this machine trusts, so that a site's own CA works.
func (b *builder) certificates() []byte {
	for _, file := range []string{
		os.Getenv("SSL_CERT_FILE"), "/" + certificatesFile, "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
	} {
		if text, err := os.ReadFile(file); err == nil && x509.NewCertPool().AppendCertsFromPEM(text) {
			return onlyCertificates(text)
		}
	}
	b.say("Warning: this machine has no CA certificates, so the agent cannot fetch images over HTTPS. " +
		"Install ca-certificates, and build again.")
	return nil
}

// onlyCertificates leaves out any key in the same file, since the boot files are served to anyone.
func onlyCertificates(text []byte) (kept []byte) {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			kept = append(kept, pem.EncodeToMemory(block)...)
		}
	}
	return kept
}
