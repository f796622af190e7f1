package image

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/reeve/boot/agent/protocol"
)

const (
	mib = 1 << 20
	// testHead lets a small image be too long to be seen whole before the write.
	testHead = 4 * mib
)

const (
	amd64Root = "4f68bce3-e8cd-4db1-96e7-fbcaf984b709"
	arm64Root = "b921b045-1df0-41c3-af44-4c6f280d3fae"
	biosBoot  = "21686148-6449-6e6f-744e-656564454649"
	// grubCode is how GRUB's first sector begins.
	grubCode   = "\xeb\x63\x90"
	defaultX64 = "EFI/BOOT/BOOTX64.EFI"
)

var (
	bios    = Machine{protocol.AMD64, protocol.BIOS}
	uefi    = Machine{protocol.AMD64, protocol.UEFI}
	armUEFI = Machine{protocol.ARM64, protocol.UEFI}

	testSeed = Seed{
		MetaData: []byte("instance-id: web-1\n"), UserData: []byte("#cloud-config\n"),
		NetworkConfig: []byte("version: 2\n"),
	}
)

func TestMain(m *testing.M) {
	// Debian keeps the disk tools off an ordinary user's path.
	os.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin:/sbin")
	os.Setenv("MTOOLS_SKIP_CHECK", "1")
	m.Run()
}

// recipe is an image that others' tools make.
type recipe struct {
	mib        int64
	label      string
	sectorSize int64
	code       string
	parts      []part
}

// part is filled with noise and holes, unless it has mkfs.vfat's options.
type part struct {
	number        int
	startMiB, mib int64
	kind          string
	fat           string
	files         []string
}

// debian has the order of Debian's and Ubuntu's partitions.
func debian() recipe {
	return recipe{mib: 9, label: "gpt", sectorSize: 512, code: grubCode, parts: []part{
		{number: 1, startMiB: 3, mib: 5, kind: amd64Root},
		{number: 14, startMiB: 1, mib: 1, kind: biosBoot},
		{number: 15, startMiB: 2, mib: 1, kind: "uefi", fat: "-F12", files: []string{defaultX64}},
	}}
}

// oldStyle has an MBR and one partition.
func oldStyle() recipe {
	return recipe{mib: 6, label: "dos", sectorSize: 512, code: grubCode, parts: []part{
		{number: 1, startMiB: 1, mib: 5, kind: "83,bootable"},
	}}
}

func (r recipe) with(change func(*recipe)) recipe {
	change(&r)
	return r
}

// gapStart is the end of the table, after which a boot loader may keep its code.
func (r recipe) gapStart() int64 {
	if r.label == "dos" {
		return r.sectorSize
	}
	return 2*r.sectorSize + 16<<10
}

func (r recipe) make(t *testing.T) []byte {
	t.Helper()
	image := make([]byte, r.mib*mib)
	script := fmt.Sprintf("label: %s\nfirst-lba: %d\n", r.label, r.gapStart()/r.sectorSize)
	noise := rand.NewChaCha8([32]byte{})
	for _, p := range r.parts {
		script += fmt.Sprintf("image%d: start=%d, size=%d, type=%s\n",
			p.number, p.startMiB*mib/r.sectorSize, p.mib*mib/r.sectorSize, p.kind)
		content := image[p.startMiB*mib:][:p.mib*mib]
		if p.fat != "" {
			copy(content, makeFAT(t, p.mib, fmt.Sprint(p.fat, " -S", r.sectorSize), p.files...))
			continue
		}
		for offset := 0; offset < len(content); offset += 5 * mib {
			_, _ = noise.Read(content[offset:][:70_000])
		}
		_, _ = noise.Read(content[len(content)-100:])
	}
	file := tempFile(t, image)
	// Only fdisk can be told the sector size of a file.
	run(t, []byte("I\n"+tempFile(t, []byte(script))+"\nw\n"), "fdisk", "-b", fmt.Sprint(r.sectorSize), "-W", "never", file)
	image = readFile(t, file)
	copy(image, r.code)
	_, _ = noise.Read(image[r.gapStart():][:30_000])
	return image
}

func makeFAT(t *testing.T, size int64, options string, files ...string) []byte {
	t.Helper()
	volume, tree := filepath.Join(t.TempDir(), "volume"), t.TempDir()
	run(t, nil, "mkfs.vfat", append(strings.Fields(options), "-C", volume, fmt.Sprint(size<<10))...)
	for _, file := range files {
		must(t, os.MkdirAll(filepath.Join(tree, path.Dir(file)), 0o755))
		must(t, os.WriteFile(filepath.Join(tree, file), []byte("MZ"), 0o644))
	}
	if top, _ := filepath.Glob(tree + "/*"); len(top) > 0 {
		run(t, nil, "mcopy", append(append([]string{"-s", "-i", volume}, top...), "::")...)
	}
	return readFile(t, volume)
}

// convert has qemu-img make a file of another format.
func convert(t *testing.T, raw []byte, options ...string) []byte {
	t.Helper()
	out := filepath.Join(t.TempDir(), "converted")
	run(t, nil, "qemu-img", append(append([]string{"convert", "-f", "raw"}, options...), tempFile(t, raw), out)...)
	return readFile(t, out)
}

func run(t *testing.T, input []byte, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), program, args...)
	command.Stdin, command.Stderr = bytes.NewReader(input), &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s%.2000s", program, args, err, &stderr, out)
	}
	return out
}

func tempFile(t *testing.T, content []byte) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "image")
	must(t, os.WriteFile(name, content, 0o600))
	return name
}

func readFile(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(name)
	must(t, err)
	return content
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t *testing.T, file []byte) Source {
	return serveBy(t, file, func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(file))
	})
}

// serveUnsized sends no Content-Length.
func serveUnsized(t *testing.T, file []byte) Source {
	return serveBy(t, file, func(w http.ResponseWriter, _ *http.Request) {
		w.(http.Flusher).Flush()
		_, _ = w.Write(file)
	})
}

func serveBy(t *testing.T, file []byte, handler http.HandlerFunc) Source {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return Source{
		URL: server.URL + "/image", Checksum: fmt.Sprintf("sha256:%x", sha256.Sum256(file)),
		Client: server.Client(), MemoryLimit: 1 << 30,
	}
}

// usedDisk has no zeros in its first 12 MiB, so that a hole which was skipped shows.
func usedDisk(t *testing.T, size int64, sectorSize int) Target {
	t.Helper()
	file, err := os.OpenFile(tempFile(t, bytes.Repeat([]byte{0xa5}, int(min(size, 12*mib)))), os.O_RDWR, 0)
	must(t, err)
	t.Cleanup(func() { file.Close() })
	must(t, file.Truncate(size))
	return Target{File: file, Bytes: size, SectorSize: sectorSize}
}

func (d Target) read(t *testing.T, offset, length int64) []byte {
	t.Helper()
	content, err := io.ReadAll(io.NewSectionReader(d.File, offset, length))
	must(t, err)
	return content
}

func install(t *testing.T, source Source, disk Target, machine Machine) (Result, error) {
	image, err := open(t.Context(), source, testHead)
	if err != nil {
		return Result{}, err
	}
	defer image.Close()
	return image.Write(t.Context(), Job{Target: disk, Machine: machine, Seed: testSeed})
}

func wantFailure(t *testing.T, err error, cause protocol.Cause, words string) {
	t.Helper()
	failure, ok := errors.AsType[*protocol.Failure](err)
	if !ok || failure.Cause != cause || failure.Retryable || !strings.Contains(failure.Message, words) {
		t.Fatalf("got %#v, want a lasting %s that says %q", err, cause, words)
	}
}
