//go:build bench

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"example.com/reeve/boot/agent/protocol"
	"example.com/reeve/boot/agentfiles"
	"example.com/reeve/e2e/rig"
)

const (
	imageRounds = 3
	// spareMiB is room for the seed.
	spareMiB = 64
)

// imageBench times the agent's writer, which fetches over HTTP, against others' tools, which read a local file.
type imageBench struct {
	workFolder
	url string
	// peakMiB is the writer's largest resident memory for each file.
	peakMiB map[string]float64
}

func benchImage(ctx context.Context) {
	if os.Geteuid() != 0 {
		must(errors.New("the benchmark image makes loop devices, so it must run as root"))
	}
	b := &imageBench{workFolder: workFolder{ctx, got(os.MkdirTemp("", "reeve-bench-"))}, peakMiB: map[string]float64{}}
	defer os.RemoveAll(b.folder)
	server := httptest.NewServer(http.FileServer(http.Dir(b.folder)))
	defer server.Close()
	b.url = server.URL
	b.shell(`CGO_ENABLED=0 go build -C "$1" -tags bench -o "$PWD" ./e2e/bench/writer`, got(rig.Checkout()))
	b.makeImages()

	for _, part := range chosenParts([]string{"qcow2", "raw", "memory"}) {
		switch part {
		case "qcow2":
			b.withDisk(imageMiB+spareMiB, func(device string) {
				b.qcow2("qcow2", "image.qcow2", device)
				b.qcow2("qcow2 with zlib clusters", "compressed.qcow2", device)
			})
		case "raw":
			b.withDisk(imageMiB+spareMiB, b.raw)
		case "memory":
			b.memory("image.zst", imageMiB)
			b.memory("large.zst", 10*imageMiB)
		}
	}
}

func (b *imageBench) qcow2(what, file, device string) {
	memory := got(os.MkdirTemp("/dev/shm", "reeve-bench-"))
	defer os.RemoveAll(memory)
	took := b.medians(device, b.writer(file, device), func() {
		b.shell(`cp "$1" "$2/image" && sha256sum "$2/image"
			qemu-img convert -f qcow2 -O host_device -t directsync -S 0 -W "$2/image" "$3"
			rm "$2/image"`, file, memory, device)
	})
	atLeast(what+", times as fast as Ironic's method", took[1].Seconds()/took[0].Seconds(), 1.5,
		"%s against %s, for a file of %.0f MB", took[0], took[1], b.megabytes(file))
}

func (b *imageBench) raw(device string) {
	const file = "image.zst"
	dataMiB := int(b.megabytes("image.qcow2") * 1e6 / (1 << 20))
	took := b.medians(device, b.writer(file, device),
		func() { b.shell(`zstd -dc "$1" | dd of="$2" bs=4M conv=fsync status=none`, file, device) },
		func() {
			b.shell(`dd if=image.qcow2 of="$1" bs=1M count="$2" oflag=direct status=none
				blkdiscard -f -z -o "$2MiB" -l "$3MiB" "$1" 2>/dev/null && sync "$1"`, device, dataMiB, imageMiB-dataMiB)
		})
	atLeast("raw under zstd, times as fast as zstd -dc | dd", took[1].Seconds()/took[0].Seconds(), 3,
		"%s against %s, for a file of %.0f MB", took[0], took[1], b.megabytes(file))

	alone := func(work func()) time.Duration {
		return quantile(numbered(imageRounds, func(int) time.Duration { return timed(work) }), 0.5)
	}
	unpacking, hashing := alone(func() { b.shell(`zstd -dc "$1" >/dev/null`, file) }), alone(func() { b.checksum(file) })
	fmt.Printf("       raw under zstd takes %.3g times as long as the slowest step alone; "+
		"unpacking %s, hashing %s, writing the data and zeroing the rest %s\n",
		took[0].Seconds()/max(unpacking, hashing, took[2]).Seconds(), unpacking, hashing, took[2])
}

func (b *imageBench) memory(file string, mib int) {
	b.withDisk(mib+spareMiB, func(device string) {
		took := timed(b.writer(file, device))
		atMost(fmt.Sprintf("the writer's memory for a raw image of %d GiB, in MiB", mib>>10), b.peakMiB[file], 128,
			"written to an empty disk in %s", took)
	})
}

func (b *imageBench) writer(file, device string) func() {
	checksum := b.checksum(file)
	return func() {
		kib := got(strconv.ParseFloat(b.shell(`./writer "$@"`, b.url+"/"+file, checksum, device), 64))
		b.peakMiB[file] = max(b.peakMiB[file], kib/1024)
	}
}

// medians has the writer and its baselines take turns, each on a disk that has just been filled, as a used one is.
func (b *imageBench) medians(device string, writer func(), baselines ...func()) []time.Duration {
	methods := append([]func(){writer}, baselines...)
	took := make([][]time.Duration, len(methods))
	for round := range imageRounds {
		for i, method := range methods {
			b.fill(device)
			took[i] = append(took[i], timed(method))
			if i == 0 && round == 0 {
				b.shell(`cmp -i 1M -n "$2M" image.raw "$1"`, device, imageMiB-2)
			}
		}
	}
	return numbered(len(took), func(i int) time.Duration { return quantile(took[i], 0.5) })
}

func (b *imageBench) fill(device string) {
	disk, noise := got(os.OpenFile(b.path("disk"), os.O_WRONLY, 0)), []byte(filled("", 1<<20))
	defer disk.Close()
	for range imageMiB {
		got(disk.Write(noise))
	}
	must(disk.Sync())
	b.shell(`blockdev --flushbufs "$1"`, device)
}

func benchBootFiles(ctx context.Context) {
	w := workFolder{ctx, got(os.MkdirTemp("", "reeve-bench-"))}
	defer os.RemoveAll(w.folder)
	w.shell(`"$1" agent build --agent-dir "$2" --arch "$3" >&2`, got(rig.Binary()), w.folder, protocol.AMD64)
	size := func(name string) float64 { return w.megabytes(filepath.Join(string(protocol.AMD64), name)) }
	kernel, initramfs := size(agentfiles.Kernel), size(agentfiles.Initramfs)
	atMost("the agent's boot files for amd64, in MB", kernel+initramfs, 80,
		"a kernel of %.1f MB and an initramfs of %.1f MB", kernel, initramfs)
}
