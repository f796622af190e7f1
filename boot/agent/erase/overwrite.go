package erase

import (
	"context"
	"fmt"

	"example.com/reeve/boot/agent/blockio"
	"example.com/reeve/boot/agent/protocol"
)

const (
	// stepBytes is zeroed between two looks at the context.
	stepBytes  = 128 << 20
	writeBytes = 4 << 20
)

var overwrite = method{kind: protocol.Overwrite, name: "overwriting", run: overwriteAll}

func overwriteAll(ctx context.Context, targets []*target, report func(done float64)) error {
	var total, done int64
	for _, t := range targets {
		total += t.erasure.Disk.Bytes
	}
	zeros := blockio.AlignedBuffer(writeBytes)
	for _, t := range targets {
		size, offload := t.erasure.Disk.Bytes, true
		for offset := int64(0); offset < size; offset += stepBytes {
			if err := context.Cause(ctx); err != nil {
				return err
			}
			length := min(stepBytes, size-offset)
			// Some adapters accept the command to write zeros and do nothing. The first step has a mark to show that.
			offload = offload && t.zeroOut(offset, length) == nil &&
				t.marks.within(offset, length).checkGone(t.device, true) == nil
			for at := offset; !offload && at < offset+length; at += writeBytes {
				if _, err := t.WriteAt(zeros[:min(writeBytes, size-at)], at); err != nil {
					return fmt.Errorf("at byte %d: %w", at, err)
				}
			}
			done += length
			report(float64(done) / float64(total))
		}
		if err := t.Sync(); err != nil {
			return err
		}
	}
	return nil
}
