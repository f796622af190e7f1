package erase

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"example.com/reeve/boot/agent/blockio"
	"example.com/reeve/boot/agent/protocol"
)

// The actions of Sanitize.
const (
	exitFailureMode = 1
	sanitizeBlocks  = 2
	sanitizeCrypto  = 4
	// Without this, a drive whose sanitize fails refuses all I/O until another succeeds.
	allowUnrestrictedExit = 1 << 3
)

// sanitizeStatus is from the drive's sanitize log.
type sanitizeStatus uint16

const (
	sanitized            sanitizeStatus = 1
	sanitizing           sanitizeStatus = 2
	sanitizeFailed       sanitizeStatus = 3
	sanitizedDeallocated sanitizeStatus = 4
)

const (
	sanitizePoll = time.Second
	// sanitizeStall is how long a sanitize may show no progress.
	sanitizeStall = 2 * time.Hour
	logRetries    = 30
)

// sanitizer sanitizes a whole drive, through any of its namespaces.
type sanitizer struct{ device }

func (s sanitizer) send(action uint32) error {
	return s.nvmeAdmin(nvmeCommand{opcode: opSanitize, dword10: action, timeout: commandTimeout})
}

func (s sanitizer) method(name string, action uint32) method {
	run := func(ctx context.Context, _ []*target, report func(float64)) error {
		if err := s.send(action | allowUnrestrictedExit); err != nil {
			return err
		}
		status, err := s.wait(ctx, report)
		if err == nil && status != sanitized && status != sanitizedDeallocated {
			return fmt.Errorf("the drive's log shows sanitize status %d", status)
		}
		return err
	}
	return method{kind: protocol.NVMeSanitize, name: name, run: run}
}

// makeWritable waits for a sanitize that is running, as one does again after a power cut, and leaves the failure mode
// of one that has failed. Such a sanitize does not count, since no marks are known from before it.
func (s sanitizer) makeWritable(ctx context.Context, report func(float64)) error {
	status, err := s.wait(ctx, report)
	if errors.Is(err, errNoLog) {
		// Whether the drive can be written shows when it is given its marks.
		return nil
	}
	if err != nil || status != sanitizeFailed || s.send(exitFailureMode) == nil {
		return err
	}
	// Someone else's sanitize did not allow that exit, so the only way out is one that succeeds.
	for _, action := range []uint32{sanitizeCrypto, sanitizeBlocks} {
		if s.send(action) == nil {
			if status, err = s.wait(ctx, report); err != nil || status != sanitizeFailed {
				return err
			}
		}
	}
	return nil
}

var errNoLog = errors.New("the drive's sanitize log cannot be read")

// wait polls until no sanitize is running. The drive goes on with one whether or not anybody waits.
func (s sanitizer) wait(ctx context.Context, report func(float64)) (sanitizeStatus, error) {
	const logID, logBytes = 0x81, 512
	log := blockio.AlignedBuffer(logBytes)
	var last uint16
	lastMoved, failures := time.Now(), 0
	for {
		err := s.nvmeAdmin(nvmeCommand{
			opcode: opGetLogPage, namespace: allNamespaces, dword10: logID | (logBytes/4-1)<<16,
			data: log, timeout: commandTimeout,
		})
		done, status := binary.LittleEndian.Uint16(log), sanitizeStatus(binary.LittleEndian.Uint16(log[2:])&7)
		switch {
		case err != nil:
			if failures++; failures == logRetries {
				return 0, fmt.Errorf("%w: %w", errNoLog, err)
			}
		case status != sanitizing:
			return status, nil
		case done != last:
			last, lastMoved, failures = done, time.Now(), 0
			report(float64(done) / (1 << 16))
		case time.Since(lastMoved) > sanitizeStall:
			return 0, fmt.Errorf("the drive's sanitize has made no progress for %.0f hours", sanitizeStall.Hours())
		}
		select {
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		case <-time.After(sanitizePoll):
		}
	}
}
