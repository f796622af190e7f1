//go:build bench

// Writer is the agent's image writer in a process of its own, for the benchmark. It takes a URL, a checksum and a loop
// device, and prints its peak resident memory in KiB.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"

	"example.com/reeve/boot/agent/image"
	"example.com/reeve/boot/agent/protocol"
)

func main() {
	if err := write(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "writer:", err)
		os.Exit(1)
	}
}

func write(ctx context.Context, args []string) error {
	if len(args) != 3 || !strings.HasPrefix(args[2], "/dev/loop") {
		return errors.New("give a URL, a checksum and a loop device")
	}
	disk, err := os.OpenFile(args[2], os.O_RDWR|os.O_EXCL, 0)
	if err != nil {
		return err
	}
	defer disk.Close()
	size, err := disk.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	source := image.Source{URL: args[0], Checksum: args[1], Client: &http.Client{}, MemoryLimit: 2 << 30}
	opened, err := image.Open(ctx, source)
	if err != nil {
		return err
	}
	defer opened.Close()
	_, err = opened.Write(ctx, image.Job{
		Target:  image.Target{File: disk, Bytes: size, SectorSize: 512},
		Machine: image.Machine{Arch: protocol.AMD64, Firmware: protocol.BIOS},
		Seed:    image.Seed{MetaData: []byte("instance-id: bench\n")},
	})
	if err != nil {
		return err
	}
	// The peak in a child's rusage would include that of the process which started it.
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return err
	}
	_, err = os.Stdout.Write(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1])
	return err
}
