package redfish

import (
	"cmp"
	"context"
	"net/http"

	"example.com/reeve/actors/driver"
)

// SetBoot sets an override, BootNetwork or BootDisk, and confirms it by reading. The override is for
// one boot where the BMC allows that; otherwise it stays. It is left in the given mode, or without
// one in the mode that the BMC shows now. After a fault, any override may be in force.
func (c *Client) SetBoot(
	ctx context.Context, access driver.Access, action driver.Command, mode driver.BootMode,
) (stays bool, err error) {
	return callToWrite(ctx, c, access, func(v *conversation) (bool, *failure) {
		set, f := v.setBoot(action, mode)
		return set.stays, f
	})
}

// confirmed is an override that was written and read back.
type confirmed struct {
	// on is the resource that shows it.
	on    *system
	stays bool
}

func (v *conversation) setBoot(action driver.Command, mode driver.BootMode) (confirmed, *failure) {
	s, f := v.ownSystem()
	if f != nil {
		return confirmed{}, f
	}
	first, f := v.overrideResource(s)
	if f != nil {
		return confirmed{}, f
	}
	mode = cmp.Or(mode, s.Boot.mode(), first.Boot.mode())
	set, f := v.setFirstTaken(first, first.Boot.offered(action), mode)
	switch {
	case f == nil && set.on != nil:
		return set, nil
	case f == nil:
		f = fail(driver.Unsupported, "the BMC offers no boot override to %s, so the host's own boot order decides",
			join(bootSources[action]))
	case !f.final():
		return confirmed{}, f
	case action == driver.BootNetwork:
		// The override was advertised. Going on without it would boot whatever is on the disk.
		f.Kind = driver.Refused
	}
	if action == driver.BootDisk && !f.valuesTaken() {
		return v.leaveNetwork(first, mode, f)
	}
	return confirmed{}, f
}

// leaveNetwork switches off an override to the network, for a BMC that takes none to the disk.
func (v *conversation) leaveNetwork(s *system, mode driver.BootMode, noDisk *failure) (confirmed, *failure) {
	stands := func(s *system) bool {
		shown := s.Boot.current()
		return !shown.off() && (shown.toNetwork() || shown.namesEntry())
	}
	if !stands(s) {
		settings, f := v.settingsOf(s)
		if settings == nil || !stands(settings) {
			return confirmed{}, cmp.Or(f, noDisk)
		}
		s = settings
	}
	set, f := v.setFirstTaken(s, s.Boot.waysOff(), mode)
	if f != nil && f.final() {
		// Going on would boot from the network again.
		f.Kind, f.Message = driver.Refused, "the boot override to the network could not be switched off: "+f.Message
	}
	return set, f
}

// setFirstTaken goes on to the next choice only after a refusal that may be of the values. Of several
// refusals it gives the first.
func (v *conversation) setFirstTaken(s *system, choices []override, mode driver.BootMode) (confirmed, *failure) {
	var refused *failure
	for _, choice := range choices {
		set, f := v.setOverride(s, bootPatch{override: choice}, mode)
		if f == nil || !f.final() || f.valuesTaken() {
			return set, f
		}
		refused = cmp.Or(refused, f)
		if f.Permanent || f.mentions("notwritable", "read-only", "read only") {
			break
		}
	}
	return confirmed{}, refused
}

// setOverride writes to a resource, and after a refusal to its settings resource.
func (v *conversation) setOverride(s *system, patch bootPatch, mode driver.BootMode) (confirmed, *failure) {
	set, refused := v.writeInMode(s, patch, mode)
	if refused == nil || !refused.final() {
		return set, refused
	}
	settings, f := v.settingsOf(s)
	if settings == nil || settings.path == s.path {
		return confirmed{}, cmp.Or(f, refused)
	}
	set, f = v.writeInMode(settings, patch, mode)
	// A settings resource that is not for overrides explains nothing by refusing one.
	if f != nil && f.final() && (!settings.Boot.hasOverride() || f.mentions("notwritable")) {
		return confirmed{}, refused
	}
	return set, f
}

// writeInMode names the mode only to a BMC that demands it or loses it, since others refuse it.
func (v *conversation) writeInMode(s *system, patch bootPatch, mode driver.BootMode) (confirmed, *failure) {
	if s.Boot.inOtherMode(mode) {
		return v.restoreMode(s, patch, mode)
	}
	if v.service.losesMode.Load() && mode != "" {
		// Left to the read-back, the loss would be missed where the same override shows already and the BMC lags.
		named := patch
		named.Mode = mode
		if set, f := v.writeOverride(s, named); f == nil || !f.final() || f.valuesTaken() {
			return set, f
		}
	}
	set, f := v.writeOverride(s, patch)
	switch {
	case f != nil && f.final() && f.mentions("bootsourceoverridemode") && mode != "":
		patch.Mode = mode
		return v.writeOverride(s, patch)
	case f == nil && set.on.Boot.inOtherMode(mode):
		v.service.losesMode.Store(true)
		if set.on.path == s.path {
			// It has the newer ETag.
			s = set.on
		}
		second, f := v.restoreMode(s, patch, mode)
		if f != nil && f.final() {
			// The override itself was taken, so other values for it would not help.
			f.status = http.StatusOK
		}
		return second, f
	}
	return set, f
}

func (v *conversation) restoreMode(s *system, patch bootPatch, mode driver.BootMode) (confirmed, *failure) {
	patch.Mode = mode
	set, f := v.writeOverride(s, patch)
	if f != nil && f.final() {
		f.Kind, f.Message = driver.Refused, "the boot mode has changed, and could not be put back to "+v.word(string(mode))+
			": "+f.Message
	}
	return set, f
}
