package erase

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"example.com/reeve/boot/agent/disk"
	"example.com/reeve/boot/agent/protocol"
)

// All erases the disks, and says what became of each, in their order. It calls report, from one goroutine at a time,
// whenever the percent rises.
//
// When ctx ends it begins nothing more. It still waits for an ATA erase or an NVMe format, which cannot be stopped.
func All(ctx context.Context, system disk.System, disks []protocol.Disk, report func(percent int)) []protocol.Erasure {
	erasures := make([]protocol.Erasure, len(disks))
	drives := map[string][]*target{}
	for i, listed := range disks {
		erasures[i].Disk = listed
		found, err := system.Find(listed)
		if err != nil {
			erasures[i].Error = err.Error()
			continue
		}
		opened, err := openBlockDevice(system, listed, found.OtherNames)
		if err != nil {
			erasures[i].Error = err.Error()
			continue
		}
		defer opened.close()
		drives[found.Drive] = append(drives[found.Drive], &target{device: opened, bus: found.Bus, erasure: &erasures[i]})
	}

	progress, meters := &progress{report: report}, map[string]*meter{}
	for drive := range drives {
		meters[drive] = progress.newMeter()
	}
	var running sync.WaitGroup
	for drive, targets := range drives {
		running.Go(func() { eraseDrive(ctx, targets, meters[drive]) })
	}
	running.Wait()
	return erasures
}

// target is one disk on its way to being erased.
type target struct {
	device
	bus     disk.Bus
	erasure *protocol.Erasure
	marks   marks
}

// method is one way to erase the disks of a drive.
type method struct {
	kind protocol.EraseMethod
	name string
	// run reports the part of its work that is done, from 0 to 1.
	run func(ctx context.Context, targets []*target, report func(done float64)) error
}

// capabilities are what a drive's own firmware can do.
type capabilities struct {
	// methods has the best first.
	methods []method
	// notes says why there are none better.
	notes []string
	// makeWritable brings the drive back to where it can be written, after a cut or a failure. It may be nil.
	makeWritable func(ctx context.Context, report func(done float64)) error
}

func capabilitiesOf(targets []*target) capabilities {
	switch targets[0].bus {
	case disk.NVMe:
		return nvmeCapabilities(targets)
	case disk.ATA:
		return ataCapabilities(targets[0])
	default:
		return capabilities{notes: []string{"the disk takes neither NVMe nor ATA commands"}}
	}
}

// eraseDrive erases one disk, or all namespaces of one NVMe drive, whose commands may reach them all.
func eraseDrive(ctx context.Context, all []*target, meter *meter) {
	defer meter.finish()
	can, targets := capabilitiesOf(all), slices.Clone(all)
	for _, t := range targets {
		t.note(can.notes...)
	}
	for _, method := range append(can.methods, overwrite) {
		err := context.Cause(ctx)
		if err == nil && can.makeWritable != nil {
			err = can.makeWritable(ctx, meter.firmware)
		}
		targets = slices.DeleteFunc(targets, func(t *target) bool { return !t.prepare(err) })
		if len(targets) == 0 {
			return
		}
		report := meter.firmware
		if method.kind == protocol.Overwrite {
			report = meter.rest()
		}
		err = method.run(ctx, targets, report)
		targets = slices.DeleteFunc(targets, func(t *target) bool { return t.conclude(method, err) })
		if len(targets) == 0 {
			return
		}
	}
}

// prepare writes fresh marks, unless err is already set. A disk that fails here is given up, since no method
// could be checked on it.
func (t *target) prepare(err error) bool {
	if err == nil {
		t.marks, err = writeMarks(t.device, t.erasure.Disk)
	}
	if err != nil {
		t.erasure.Error = err.Error()
	}
	return err == nil
}

// conclude checks a method that has run, records the outcome, and says whether the disk is erased.
func (t *target) conclude(method method, err error) bool {
	last := method.kind == protocol.Overwrite
	if err != nil {
		err = fmt.Errorf("%s failed: %w", method.name, err)
	} else if err = t.marks.checkGone(t.device, last); err != nil {
		err = fmt.Errorf("%s failed its check: %w", method.name, err)
	}
	switch {
	case err == nil:
		t.erasure.Method, t.erasure.Marks = method.kind, len(t.marks)
	case last:
		t.erasure.Method, t.erasure.Error = method.kind, err.Error()
	default:
		t.note(err.Error())
	}
	return err == nil
}

func (t *target) note(notes ...string) {
	if t.erasure.Note != "" {
		notes = append([]string{t.erasure.Note}, notes...)
	}
	t.erasure.Note = strings.Join(notes, "; ")
}
