//go:build bench

package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	imageMiB  = 3 << 10
	imageData = 500e6
)

// workFolder is a folder for images and disks.
type workFolder struct {
	ctx    context.Context
	folder string
}

// shell runs a script in the folder, with args as $1 and so on.
func (w workFolder) shell(script string, args ...any) string {
	line := []string{"-euo", "pipefail", "-c", script, "bash"}
	for _, arg := range args {
		line = append(line, fmt.Sprint(arg))
	}
	command := exec.CommandContext(w.ctx, "bash", line...)
	command.Dir, command.Stderr = w.folder, os.Stderr
	out, err := command.Output()
	if err != nil {
		must(fmt.Errorf("%s: %w", script, err))
	}
	return strings.TrimSpace(string(out))
}

func (w workFolder) path(name string) string { return filepath.Join(w.folder, name) }

// makeImages fills an ext4 with copies of Go's own tree, whose text and programs pack about as an OS does.
func (w workFolder) makeImages() {
	tree := os.DirFS(w.shell("go env GOROOT"))
	for copies, left := 0, int64(imageData); left > 0; copies++ {
		must(fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || left <= 0 || !entry.Type().IsRegular() {
				return err
			}
			content, to := got(fs.ReadFile(tree, name)), w.path(filepath.Join("tree", strconv.Itoa(copies), name))
			left -= int64(len(content)+4095) &^ 4095
			must(os.MkdirAll(filepath.Dir(to), 0o755))
			return os.WriteFile(to, content, 0o644)
		}))
	}
	w.partition("image.raw", imageMiB)
	w.shell(`mke2fs -q -t ext4 -d tree -E offset=1048576,nodiscard image.raw "$1M" && rm -r tree`, imageMiB-2)
	w.shell(`zstd -q image.raw -o image.zst
		qemu-img convert -O qcow2 image.raw image.qcow2
		qemu-img convert -O qcow2 -c -W image.raw compressed.qcow2`)

	// The large one is a partition table, and then the image ten times over.
	w.partition("large.raw", 10*imageMiB+1)
	w.shell(`{ head -c 1M large.raw | zstd -q; for _ in {1..10}; do cat image.zst; done; } >large.zst`)
}

// partition makes a sparse file with a GPT, one partition, and the first bytes of GRUB's boot code.
func (w workFolder) partition(name string, mib int) {
	w.shell(`truncate -s "$2M" "$1"
		printf 'label: gpt\nstart=1MiB, size=%sMiB\n' $(($2 - 2)) | sfdisk -q "$1"
		printf '\xeb\x63\x90' | dd of="$1" conv=notrunc status=none`, name, mib)
}

func (w workFolder) checksum(name string) string {
	file, digest := got(os.Open(w.path(name))), sha256.New()
	defer file.Close()
	got(io.Copy(digest, file))
	return fmt.Sprintf("sha256:%x", digest.Sum(nil))
}

func (w workFolder) megabytes(name string) float64 {
	return float64(got(os.Stat(w.path(name))).Size()) / 1e6
}

// withDisk makes a loop device.
func (w workFolder) withDisk(mib int, use func(device string)) {
	device := w.shell(`truncate -s "$1M" disk && losetup --find --show disk`, mib)
	// It has to go also when the benchmark is interrupted.
	defer workFolder{context.WithoutCancel(w.ctx), w.folder}.shell(`losetup --detach "$1" && rm disk`, device)
	use(device)
}
