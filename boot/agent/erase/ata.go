package erase

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"example.com/reeve/boot/agent/blockio"
	"example.com/reeve/boot/agent/protocol"
)

// The ATA commands.
const (
	ataIdentify        = 0xec
	ataSetPassword     = 0xf1
	ataUnlock          = 0xf2
	ataErasePrepare    = 0xf3
	ataEraseUnit       = 0xf4
	ataDisablePassword = 0xf6
)

// ataPassword must be set for an erase, which removes it. It is no secret, and never changes: a drive that loses
// power in between comes back locked with it.
const ataPassword = "reeve"

// security is what IDENTIFY DEVICE says of the security feature set.
type security struct {
	supported, hasPassword, locked, frozen, enhanced bool
	// The times are zero if the drive does not say.
	eraseTime, enhancedTime time.Duration
}

type ataDrive struct {
	device
	bytes int64
}

func ataCapabilities(t *target) capabilities {
	drive := ataDrive{t.device, t.erasure.Disk.Bytes}
	s, err := drive.security()
	switch {
	case err != nil:
		return capabilities{notes: []string{err.Error()}}
	case !s.supported:
		return capabilities{notes: []string{"the drive has no ATA secure erase"}}
	case s.frozen:
		return capabilities{notes: []string{"the machine's firmware has frozen the drive's ATA security"}}
	}
	can := capabilities{makeWritable: func(context.Context, func(float64)) error { return drive.removePassword() }}
	if s.enhanced {
		can.methods = append(can.methods, drive.method("ATA enhanced secure erase", true, s.enhancedTime))
	} else {
		can.methods = append(can.methods, drive.method("ATA secure erase", false, s.eraseTime))
	}
	return can
}

func (d ataDrive) method(name string, enhanced bool, estimate time.Duration) method {
	// A command that times out has the kernel reset the drive in mid-erase, so the limit is generous.
	const slowBytesPerSecond = 30 << 20
	slow := time.Duration(d.bytes/slowBytesPerSecond+1) * time.Second
	if estimate == 0 {
		estimate = slow / 5
	}
	timeout := max(2*estimate, slow) + 30*time.Minute
	run := func(_ context.Context, _ []*target, report func(float64)) error {
		err := d.send(ataSetPassword, passwordBlock(false), commandTimeout)
		if err == nil {
			err = d.send(ataErasePrepare, nil, commandTimeout)
		}
		if err == nil {
			err = withEstimatedProgress(estimate, report, func() error {
				return d.send(ataEraseUnit, passwordBlock(enhanced), timeout)
			})
		}
		return cmp.Or(d.removePassword(), err)
	}
	return method{kind: protocol.ATASecureErase, name: name, run: run}
}

// removePassword leaves the drive with none, or says that it has one.
func (d ataDrive) removePassword() error {
	s, err := d.security()
	if err != nil || !s.hasPassword {
		return err
	}
	// Whether these have worked is read from the drive.
	if s.locked {
		_ = d.send(ataUnlock, passwordBlock(false), commandTimeout)
	}
	_ = d.send(ataDisablePassword, passwordBlock(false), commandTimeout)
	if s, err = d.security(); err != nil || !s.hasPassword {
		return err
	}
	return errors.New("the drive has an ATA password that Reeve's own, \"" + ataPassword + "\", does not remove")
}

func (d ataDrive) security() (security, error) {
	data := blockio.AlignedBuffer(512)
	if err := d.send(ataIdentify, data, commandTimeout); err != nil {
		return security{}, fmt.Errorf("the drive did not answer ATA IDENTIFY: %w", err)
	}
	word := func(n int) uint16 { return binary.LittleEndian.Uint16(data[2*n:]) }
	state := word(128)
	return security{
		supported: state&1 != 0, hasPassword: state&2 != 0, locked: state&4 != 0, frozen: state&8 != 0,
		enhanced: state&0x20 != 0, eraseTime: eraseTime(word(89)), enhancedTime: eraseTime(word(90)),
	}, nil
}

// eraseTime reads a count of two minutes, in 8 bits or, if the top bit is set, in 15. All ones means "longer".
func eraseTime(word uint16) time.Duration {
	mask := uint16(0xff)
	if word&0x8000 != 0 {
		mask = 0x7fff
	}
	if word&mask == mask {
		return 0
	}
	return time.Duration(word&mask) * 2 * time.Minute
}

// passwordBlock has the user password.
func passwordBlock(enhancedErase bool) []byte {
	block := blockio.AlignedBuffer(512)
	if enhancedErase {
		block[0] = 2
	}
	copy(block[2:], ataPassword)
	return block
}

// send wraps a command, with no data or one sector, in SCSI's ATA PASS-THROUGH (16).
func (d ataDrive) send(command byte, data []byte, timeout time.Duration) error {
	const (
		passThrough              = 0x85
		noData, dataIn, dataOut  = 3 << 1, 4 << 1, 5 << 1
		lengthInSectors, fromATA = 0x06, 0x08
		lbaMode                  = 0x40
	)
	c := scsiCommand{
		block: [16]byte{0: passThrough, 1: noData, 13: lbaMode, 14: command},
		data:  data, reads: command == ataIdentify, timeout: timeout,
	}
	if c.reads {
		c.block[1], c.block[2], c.block[6] = dataIn, lengthInSectors|fromATA, 1
	} else if data != nil {
		c.block[1], c.block[2], c.block[6] = dataOut, lengthInSectors, 1
	}
	return d.scsi(c)
}
