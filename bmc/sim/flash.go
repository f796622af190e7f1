package sim

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
)

func (b *BMC) updateStyle() taskStyle {
	switch {
	case b.faults.has(UpdateJobFails), b.faults.has(UpdateInJob):
		return movedToJob
	case b.faults.has(UpdateScheduled) && !b.isDPU():
		return atNextBoot
	case b.faults.has(UpdateWithoutTask):
		return inUpdateService
	case b.faults.has(UpdateUnseen):
		return shownNowhere
	default:
		return plainTask
	}
}

func (b *BMC) startUpdate(transfer func(context.Context) ([]byte, error)) reply {
	switch {
	case slices.ContainsFunc(b.tasks, func(t *task) bool { return t.kind == updateTask && t.phase != ended }):
		return refusal(http.StatusServiceUnavailable, "Update.1.0.UpdateInProgress", "An update is already in progress.")
	case b.isDPU() && b.m.status.Power != On:
		return refusal(http.StatusConflict, "ResourceInStandby", "The DPU has no power.")
	}
	t := &task{kind: updateTask, style: b.updateStyle(), machine: b.m}
	fails := b.faults.strikes(UpdateJobFails) || b.faults.strikes(UpdateFails)
	hangs, reboots := b.faults.strikes(UpdateHangs), b.faults.strikes(BMCReboots)
	known := slices.Clone(b.firmware)
	return b.startTask(t, func(ctx context.Context) (func(), error) {
		image, err := transfer(ctx)
		if err != nil {
			return nil, fmt.Errorf("the transfer of the image failed: %w", err)
		}
		versions, err := parseFirmwareImage(image, known)
		if err != nil {
			return nil, err
		}
		inImage := func(c component) bool { _, found := versions[c.id]; return found }
		// A BMC writes its own firmware at once, even where the host's must wait for a boot.
		duringBoot := t.style == atNextBoot && slices.ContainsFunc(known, func(c component) bool {
			return inImage(c) && !c.ofBMC()
		})
		t.flash(ctx, duringBoot)
		if hangs {
			<-ctx.Done()
		}
		if fails {
			return nil, errors.New("writing the flash failed")
		}
		return func() {
			b.stageFirmware(versions)
			t.needsBMCReset = slices.ContainsFunc(known, func(c component) bool { return inImage(c) && b.waitsForBMCReset(c) })
			if duringBoot {
				b.activateFirmware(func(c component) bool { return !b.waitsForBMCReset(c) })
			}
			if reboots {
				b.goAway()
			}
		}, nil
	})
}

// flash takes the time from an image's arrival to its last byte. The lock must not be held.
func (t *task) flash(ctx context.Context, duringBoot bool) {
	timing := t.machine.config.Timing
	sleep(ctx, timing.Update)
	if t.style == plainTask {
		return
	}
	if duringBoot {
		t.machine.do(ctx, func() { t.phase = scheduled })
		t.awaitBoot(ctx)
	} else {
		t.machine.do(ctx, func() { t.phase, t.hasJob = writing, t.hasJob || t.style == movedToJob })
	}
	sleep(ctx, timing.LongWrite)
}
