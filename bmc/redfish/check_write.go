package redfish

import (
	"context"
	"fmt"
	"time"

	"example.com/reeve/actors/driver"
)

// checkWrite tries a boot override as the rules would, and puts back what was there.
func (v *conversation) checkWrite(report *Report, announce func(before string)) {
	s, holders, f := v.overrideHolders()
	if f != nil {
		report.Block("no boot override was tried: %s", f.Message)
		return
	}
	if len(holders) == 0 || len(holders[0].Boot.offered(driver.BootNetwork)) == 0 {
		report.Warn("no write was tried, since the system has no boot override to the network")
		return
	}
	if progress, name := s.progress(); progress == driver.ProgressPOST && s.power() != driver.Off {
		report.Block("no boot override was tried, since the host is in POST (%s) and would boot by it; "+
			"check again when it is up or off", v.word(name))
		return
	}
	write := &driver.WriteReport{Before: v.describeHeld(holders[0])}
	report.Write = write
	if announce != nil {
		announce(write.Before)
	}
	// A write that was abandoned could land after the one that undoes it. Every wait from here on has its own limit.
	v.ctx = context.WithoutCancel(v.ctx)

	action := driver.BootNetwork
	if now := holders[0].Boot.current(); !now.off() && now.toNetwork() {
		// Reading back what is there already would prove nothing.
		action = driver.BootDisk
	}
	began := time.Now()
	set, failed := v.setBoot(action, "")
	if failed == nil {
		write.Taken, write.Stays, write.Shown, write.TookMs = true, set.stays, v.describeHeld(set.on),
			time.Since(began).Milliseconds()
	}
	if set.stays {
		report.Warn("the override read back as %s, so Reeve must undo each network boot afterwards", write.Shown)
	}
	mayLand := failed != nil && (failed.Unanswered || failed.valuesTaken())
	v.undoWrite(report, holders, mayLand)
	if failed != nil {
		report.Block("the boot override failed: %s", failed.Message)
	}
	if mayLand {
		report.Warn("the override may yet take effect; check again in a few minutes that it still reads %s", write.Before)
	}
}

func (v *conversation) undoWrite(report *Report, before []*system, mayLand bool) {
	write := report.Write
	wrong, now, f := v.restoreOverrides(before, mayLand)
	if f == nil {
		write.Restored, write.After = true, v.describeHeld(now)
		if write.After != write.Before {
			report.Warn("the override read %s, and now reads %s; under both, the host's own boot order decides", write.Before,
				write.After)
		}
		return
	}
	left := "may still be changed"
	if now != nil {
		write.After = v.describeHeld(now)
		left = "was left as " + write.After
	}
	write.Left = fmt.Sprintf("the boot override %s; before the host next boots, set it back to %s in the BMC's "+
		"own interface, "+
		"or send PATCH %s with %s. It could not be restored because %s",
		left, v.describeHeld(wrong), v.quote(wrong.path), v.quote(string(wrong.Boot.asPatch().request(wrong).body)),
		f.Message)
	report.Block("%s", write.Left)
}

func (v *conversation) describeHeld(s *system) string {
	return v.describeBoot(s.Boot.current(), s.Boot.mode())
}
