// Package blockio has what both the image's writer and the erase need of a block device.
package blockio

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// alignment suits direct I/O with any sector size.
const alignment = 4096

// AlignedBuffer gives zeroed memory that direct I/O can use.
func AlignedBuffer(size int) []byte {
	buffer := make([]byte, size+alignment)
	return buffer[(alignment-misalignment(buffer))%alignment:][:size]
}

// IsAligned says whether direct I/O can use some memory.
func IsAligned(p []byte) bool { return misalignment(p) == 0 }

func misalignment(p []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(p))) % alignment }

// ZeroOut zeroes whole sectors of a block device. Where a disk has no command for it, the kernel writes the zeros.
func ZeroOut(device *os.File, offset, length int64) error {
	span := [2]int64{offset, length}
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, device.Fd(), unix.BLKZEROOUT, uintptr(unsafe.Pointer(&span)))
	if errno != 0 {
		return errno
	}
	return nil
}
