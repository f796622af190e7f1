package redfish

import (
	"slices"
	"time"

	"example.com/reeve/actors/driver"
)

// A restore is tried several times, since a BMC is often busy just after a write.
const (
	restoreTries = 4
	restorePause = 5 * time.Second
)

// overrideHolders reads the system, and gives those of it and its settings that have an override.
func (v *conversation) overrideHolders() (s *system, holders []*system, f *failure) {
	if s, f = v.ownSystem(); f != nil {
		return nil, nil, f
	}
	settings, f := v.settingsOf(s)
	holders = slices.DeleteFunc([]*system{s, settings}, func(s *system) bool { return s == nil || !s.Boot.hasOverride() })
	return s, holders, f
}

// asPatch is the write that brings these settings back.
func (b *bootSettings) asPatch() bootPatch {
	patch := bootPatch{override: b.current(), Mode: b.mode()}
	switch {
	case patch.Target == "" || patch.Enabled == "" && patch.off():
		// A null cannot be written.
		patch.override = b.waysOff()[0]
	case patch.Enabled == "":
		patch.Enabled = once
	case !patch.off():
		patch.bootEntry = b.entry()
	}
	return patch
}

func (b *bootSettings) sameAs(before *bootSettings) bool {
	return b.current() == before.current() && b.entry() == before.entry() && !b.inOtherMode(before.mode())
}

// bootsAs allows for the several ways in which a BMC can show that there is no override.
func (b *bootSettings) bootsAs(before *bootSettings) bool {
	return b.sameAs(before) || b.hasOverride() && b.current().off() && before.current().off() &&
		!b.inOtherMode(before.mode())
}

// restoreOverrides brings resources back to what they showed before. On success it gives what the first
// shows now. On failure it gives the one that is not restored, and what that shows if it can be read.
// With mayLand it writes even though nothing has changed, to overtake a write that has not shown yet.
func (v *conversation) restoreOverrides(before []*system, mayLand bool) (wrong, now *system, f *failure) {
	// The settings go first, because a BMC may apply them to the system at once.
	for i, was := range slices.Backward(before) {
		for try := 1; ; try++ {
			if now, f = v.restoreOverride(was, mayLand && i == 0); f == nil {
				break
			}
			if f.Kind != driver.Temporary || try == restoreTries || !v.pause(max(restorePause, f.RetryAfter)) {
				return was, now, f
			}
		}
	}
	return nil, now, nil
}

func (v *conversation) restoreOverride(was *system, mayLand bool) (*system, *failure) {
	now, f := v.readSystem(was.path)
	if f != nil || now.Boot.sameAs(was.Boot) && !mayLand {
		return now, f
	}
	// As in any write, the mode goes only to a BMC that needs it.
	patch := was.Boot.asPatch()
	patch.Mode = ""
	_, refused := v.setOverride(now, patch, was.Boot.mode())
	if refused != nil && refused.final() && patch.off() && now.Boot.hasOverride() {
		// A BMC need not take its own way of showing that there is no override.
		others := slices.DeleteFunc(now.Boot.waysOff(), func(o override) bool { return o == patch.override })
		_, _ = v.setFirstTaken(now, others, was.Boot.mode()) // The reading below tells.
	}
	switch now, f = v.readSystem(was.path); {
	case f != nil:
		return nil, f
	case now.Boot.bootsAs(was.Boot):
		return now, nil
	case refused != nil:
		return now, refused
	}
	// It may yet come to show exactly what was written, so this is worth another try.
	return now, fail(driver.Temporary, "the BMC takes the write, and then shows something else")
}
