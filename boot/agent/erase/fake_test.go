package erase

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"

	"example.com/reeve/boot/agent/disk"
	"example.com/reeve/boot/agent/protocol"
)

const fakeBytes = 1 << 20

var (
	tenantData = []byte("tenant's secret ")
	errRefused = errors.New("refused")
)

// fakeDisk is a disk in memory, full of a tenant's data. It takes no erase command.
type fakeDisk struct {
	content []byte
	// blocked fails all I/O while it holds.
	blocked func() bool
	// The faults.
	dropsWrites, ignoresZeroOut bool
	others                      []io.ReaderAt
}

func newFakeDisk() *fakeDisk {
	return &fakeDisk{content: bytes.Repeat(tenantData, fakeBytes/len(tenantData)), blocked: func() bool { return false }}
}

func (d *fakeDisk) ReadAt(to []byte, offset int64) (int, error) {
	if d.blocked() {
		return 0, errRefused
	}
	return copy(to, d.content[offset:]), nil
}

func (d *fakeDisk) WriteAt(from []byte, offset int64) (int, error) {
	if d.blocked() {
		return 0, errRefused
	}
	if !d.dropsWrites {
		copy(d.content[offset:][:len(from)], from)
	}
	return len(from), nil
}

func (d *fakeDisk) zeroOut(offset, length int64) error {
	if !d.ignoresZeroOut {
		clear(d.content[offset : offset+length])
	}
	return nil
}

func (d *fakeDisk) Sync() error                  { return nil }
func (d *fakeDisk) otherPaths() []io.ReaderAt    { return d.others }
func (d *fakeDisk) namespaceID() (uint32, error) { return 0, errRefused }
func (d *fakeDisk) nvmeAdmin(nvmeCommand) error  { return errRefused }
func (d *fakeDisk) scsi(scsiCommand) error       { return errRefused }

// scramble is what a drive's own erase leaves, which need not be zeros.
func (d *fakeDisk) scramble() { copy(d.content, bytes.Repeat([]byte{0xa5}, len(d.content))) }

func (d *fakeDisk) hasTenantData() bool { return bytes.Contains(d.content, tenantData) }

func newTarget(d device, bus disk.Bus) *target {
	return &target{device: d, bus: bus, erasure: &protocol.Erasure{Disk: protocol.Disk{Bytes: fakeBytes, SectorSize: 512}}}
}

// fakeNVMe is a drive. Its numbers are written out, and not taken from the code that it tests.
type fakeNVMe struct {
	oacs, sanicap, fna byte
	namespaces         []*fakeNamespace
	// sent has each command that changes something, as "opcode namespace dword10".
	sent []string

	status    uint16
	ends      time.Time
	failsNext int
	// restricted is set by a sanitize that allows no exit from failure mode.
	restricted bool
	// The faults: a sanitize that reports success and erases nothing, and one that never moves.
	pretends, hangs bool
}

type fakeNamespace struct {
	*fakeDisk
	drive      *fakeNVMe
	id         uint32
	flbas, dps byte
}

const fakeSanitizeTime = 100 * time.Second

func (n *fakeNVMe) attach(count int) (targets []*target) {
	for i := range count {
		namespace := &fakeNamespace{fakeDisk: newFakeDisk(), drive: n, id: uint32(i + 1)}
		namespace.blocked = func() bool { return n.status == 2 || n.status == 3 && n.restricted }
		n.namespaces = append(n.namespaces, namespace)
		targets = append(targets, newTarget(namespace, disk.NVMe))
	}
	return targets
}

func (n *fakeNamespace) namespaceID() (uint32, error) { return n.id, nil }

func (n *fakeNamespace) nvmeAdmin(c nvmeCommand) error {
	drive := n.drive
	switch {
	case c.opcode == 0x06 && c.dword10 == 1 && len(c.data) == 4096:
		c.data[256], c.data[328], c.data[524] = drive.oacs, drive.sanicap, drive.fna
	case c.opcode == 0x06 && c.dword10 == 0 && c.namespace == n.id:
		c.data[26], c.data[29] = n.flbas, n.dps
	case c.opcode == 0x02 && c.dword10 == 0x007f0081 && len(c.data) == 512:
		drive.readLog(c.data)
	case drive.status == 2:
		return errRefused
	default:
		drive.sent = append(drive.sent, fmt.Sprintf("%x %x %x", c.opcode, c.namespace, c.dword10))
		return drive.change(c)
	}
	return nil
}

func (n *fakeNVMe) change(c nvmeCommand) error {
	switch {
	case c.opcode == 0x84 && c.dword10 == 1:
		if n.restricted {
			return errRefused
		}
	case c.opcode == 0x84:
		n.status, n.ends, n.restricted = 2, time.Now().Add(fakeSanitizeTime), c.dword10&8 == 0
	case c.opcode == 0x80:
		for _, namespace := range n.namespaces {
			if c.namespace == namespace.id || n.fna&1 != 0 {
				namespace.scramble()
			}
		}
	default:
		return errRefused
	}
	return nil
}

func (n *fakeNVMe) readLog(log []byte) {
	done := 0xffff
	switch left := time.Until(n.ends); {
	case n.status != 2:
	case n.hangs:
		done = 7
	case left > 0:
		done = int(0xffff * (fakeSanitizeTime - left) / fakeSanitizeTime)
	case n.failsNext > 0:
		n.status, n.failsNext = 3, n.failsNext-1
	default:
		n.status = 1
		for _, namespace := range n.namespaces {
			if !n.pretends {
				namespace.scramble()
			}
		}
	}
	binary.LittleEndian.PutUint16(log, uint16(done))
	binary.LittleEndian.PutUint16(log[2:], n.status|0x100)
}

// fakeATA follows the states of ATA security.
type fakeATA struct {
	*fakeDisk
	password                 string
	locked, frozen, enhanced bool
	// The faults.
	failsErase, erasesHalf bool

	last byte
	// sent has each command but IDENTIFY, as its SCSI block and the first 8 bytes of its data.
	sent []string
}

func (a *fakeATA) attach() []*target {
	a.fakeDisk = newFakeDisk()
	a.blocked = func() bool { return a.locked }
	return []*target{newTarget(a, disk.ATA)}
}

func (a *fakeATA) scsi(c scsiCommand) error {
	command, last := c.block[14], a.last
	a.last = command
	if fmt.Sprintf("%x", c.block) == "85080e0000000100000000000040ec00" && c.reads {
		state := byte(1)
		for bit, set := range map[int]bool{1: a.password != "", 2: a.locked, 3: a.frozen, 5: a.enhanced} {
			if set {
				state |= 1 << bit
			}
		}
		c.data[256], c.data[178], c.data[180] = state, 30, 30
		return nil
	}
	a.sent = append(a.sent, fmt.Sprintf("%x %x", c.block, c.data[:min(8, len(c.data))]))
	if command == 0xf3 && !a.frozen {
		return nil
	}
	given := string(bytes.TrimRight(c.data[2:34], "\x00"))
	switch {
	case a.frozen || command != 0xf1 && given != a.password:
		return errRefused
	case command == 0xf1 && !a.locked:
		a.password = given
	case command == 0xf2:
		a.locked = false
	case command == 0xf6 && !a.locked:
		a.password = ""
	case command == 0xf4 && last == 0xf3 && !a.failsErase && c.timeout > 90*time.Minute:
		time.Sleep(90 * time.Minute)
		if a.erasesHalf {
			clear(a.content[:fakeBytes/2])
		} else {
			a.scramble()
		}
		a.password, a.locked = "", false
	default:
		return errRefused
	}
	return nil
}
