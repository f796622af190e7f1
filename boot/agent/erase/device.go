package erase

import (
	"fmt"
	"io"
	"math"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/reeve/boot/agent/blockio"
	"example.com/reeve/boot/agent/disk"
	"example.com/reeve/boot/agent/protocol"
)

// device is an open disk. Its reads and writes bypass the page cache, and take a [blockio.AlignedBuffer].
type device interface {
	io.ReaderAt
	io.WriterAt
	Sync() error
	zeroOut(offset, length int64) error
	otherPaths() []io.ReaderAt
	namespaceID() (uint32, error)
	nvmeAdmin(command nvmeCommand) error
	scsi(command scsiCommand) error
}

// nvmeCommand is an admin command. Its data is read from the drive.
type nvmeCommand struct {
	opcode    uint8
	namespace uint32
	dword10   uint32
	data      []byte
	timeout   time.Duration
}

type scsiCommand struct {
	block   [16]byte
	data    []byte
	reads   bool
	timeout time.Duration
}

type blockDevice struct {
	*os.File
	others []*os.File
}

func openBlockDevice(system disk.System, listed protocol.Disk, otherNames []string) (*blockDevice, error) {
	file, err := system.Open(listed, unix.O_DIRECT)
	if err != nil {
		return nil, err
	}
	opened := &blockDevice{File: file}
	for _, name := range otherNames {
		if other, err := system.OpenToRead(name, unix.O_DIRECT); err == nil {
			opened.others = append(opened.others, other)
		}
	}
	return opened, nil
}

func (d *blockDevice) close() {
	d.Close()
	for _, other := range d.others {
		other.Close()
	}
}

func (d *blockDevice) otherPaths() []io.ReaderAt {
	paths := make([]io.ReaderAt, len(d.others))
	for i, other := range d.others {
		paths[i] = other
	}
	return paths
}

func (d *blockDevice) ioctl(request uintptr, argument unsafe.Pointer) (uintptr, error) {
	result, _, errno := unix.Syscall(unix.SYS_IOCTL, d.Fd(), request, uintptr(argument))
	if errno != 0 {
		return 0, errno
	}
	return result, nil
}

func (d *blockDevice) zeroOut(offset, length int64) error {
	return blockio.ZeroOut(d.File, offset, length)
}

// From linux/nvme_ioctl.h and scsi/sg.h. They are the same on amd64 and arm64.
const (
	nvmeIoctlID    = 0x4e40
	nvmeIoctlAdmin = 0xc0484e41
	sgIO           = 0x2285

	sgNoData, sgToDevice, sgFromDevice = -1, -2, -3
)

// nvmePassthru is struct nvme_passthru_cmd.
type nvmePassthru struct {
	opcode     uint8
	_          [3]byte
	namespace  uint32
	_          [16]byte
	data       *byte
	_          uint32
	dataLength uint32
	dword10    uint32
	_          [5]uint32
	timeout    uint32
	_          uint32
}

// sgHeader is struct sg_io_hdr.
type sgHeader struct {
	interfaceID  int32
	direction    int32
	blockLength  uint8
	senseLength  uint8
	_            uint16
	dataLength   uint32
	data         *byte
	block        *[16]byte
	sense        *[32]byte
	timeout      uint32
	_            [20]byte
	status       uint8
	_            [3]byte
	hostStatus   uint16
	driverStatus uint16
	_            [16]byte
}

func (d *blockDevice) namespaceID() (uint32, error) {
	id, err := d.ioctl(nvmeIoctlID, nil)
	return uint32(id), err
}

func (d *blockDevice) nvmeAdmin(c nvmeCommand) error {
	status, err := d.ioctl(nvmeIoctlAdmin, unsafe.Pointer(&nvmePassthru{
		opcode: c.opcode, namespace: c.namespace, dword10: c.dword10,
		data: unsafe.SliceData(c.data), dataLength: uint32(len(c.data)), timeout: milliseconds(c.timeout),
	}))
	if err == nil && status != 0 {
		return fmt.Errorf("the drive answered with NVMe status %#x", status&0x7ff)
	}
	return err
}

func (d *blockDevice) scsi(c scsiCommand) error {
	var sense [32]byte
	header := sgHeader{
		interfaceID: 'S', direction: sgNoData, timeout: milliseconds(c.timeout),
		block: &c.block, blockLength: uint8(len(c.block)), sense: &sense, senseLength: uint8(len(sense)),
		data: unsafe.SliceData(c.data), dataLength: uint32(len(c.data)),
	}
	if c.reads {
		header.direction = sgFromDevice
	} else if len(c.data) > 0 {
		header.direction = sgToDevice
	}
	if _, err := d.ioctl(sgIO, unsafe.Pointer(&header)); err != nil {
		return err
	}
	if header.status != 0 || header.hostStatus != 0 || header.driverStatus != 0 {
		return fmt.Errorf("the drive answered with SCSI status %#x, host status %#x and sense %x",
			header.status, header.hostStatus, sense[:14])
	}
	return nil
}

func milliseconds(timeout time.Duration) uint32 {
	return uint32(min(timeout.Milliseconds(), math.MaxInt32))
}
