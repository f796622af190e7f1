package image

import (
	"io"
	"os"

	"golang.org/x/sys/unix"

	"example.com/reeve/boot/agent/blockio"
	"example.com/reeve/boot/agent/protocol"
)

// device is a disk. What is written and zeroed is whole sectors, and may be lost, in any order, until the next flush.
type device interface {
	io.ReaderAt
	write(data []byte, offset int64) error
	zero(offset, length int64) error
	flush() error
}

// fileDevice is a block device, or a file in its place.
type fileDevice struct {
	file       *os.File
	block      bool
	sectorSize int64
}

// openDevice has a block device bypass the page cache, until restore is called.
func openDevice(target Target) (d *fileDevice, restore func(), err error) {
	info, err := target.File.Stat()
	if err != nil {
		return nil, nil, diskError("open", err)
	}
	d = &fileDevice{file: target.File, block: info.Mode()&os.ModeDevice != 0, sectorSize: int64(target.SectorSize)}
	if !d.block {
		return d, func() {}, nil
	}
	flags, err := unix.FcntlInt(d.file.Fd(), unix.F_GETFL, 0)
	if err == nil {
		_, err = unix.FcntlInt(d.file.Fd(), unix.F_SETFL, flags|unix.O_DIRECT)
	}
	return d, func() { _, _ = unix.FcntlInt(d.file.Fd(), unix.F_SETFL, flags) }, diskError("open", err)
}

func (d *fileDevice) ReadAt(p []byte, offset int64) (int, error) {
	skip := offset % d.sectorSize
	sectors := blockio.AlignedBuffer(int(roundUp(skip+int64(len(p)), d.sectorSize)))
	if _, err := d.file.ReadAt(sectors, offset-skip); err != nil {
		return 0, diskError("read", err)
	}
	return copy(p, sectors[skip:]), nil
}

func (d *fileDevice) write(data []byte, offset int64) error {
	if !blockio.IsAligned(data) {
		data = append(blockio.AlignedBuffer(len(data))[:0], data...)
	}
	_, err := d.file.WriteAt(data, offset)
	return diskError("write to", err)
}

func (d *fileDevice) zero(offset, length int64) error {
	if !d.block {
		const mode = unix.FALLOC_FL_PUNCH_HOLE | unix.FALLOC_FL_KEEP_SIZE
		return diskError("zero", unix.Fallocate(int(d.file.Fd()), mode, offset, length))
	}
	return diskError("zero", blockio.ZeroOut(d.file, offset, length))
}

func (d *fileDevice) flush() error { return diskError("flush", d.file.Sync()) }

func diskError(action string, err error) error {
	if err == nil {
		return nil
	}
	return protocol.Fail(protocol.DiskError,
		"cannot %s the root disk: %v; choose another root disk or host, and tell the operator", action, err)
}

func roundUp(n, to int64) int64 { return (n + to - 1) / to * to }
