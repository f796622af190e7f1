package bmc

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/lifecycle"
)

// Some BMCs show an override only a moment after they have accepted it.
const (
	readBacks     = 3
	readBackPause = 250 * time.Millisecond
)

// override always carries both fields, since BMCs reset the one that is left out.
type override struct {
	Target  schemas.BootSource                `json:"BootSourceOverrideTarget"`
	Enabled schemas.BootSourceOverrideEnabled `json:"BootSourceOverrideEnabled"`
}

type bootSettings struct {
	// Target is raw so that null, an override that is not set, differs from none at all.
	Target    json.RawMessage                     `json:"BootSourceOverrideTarget"`
	Enabled   schemas.BootSourceOverrideEnabled   `json:"BootSourceOverrideEnabled"`
	Mode      string                              `json:"BootSourceOverrideMode"`
	Targets   []schemas.BootSource                `json:"BootSourceOverrideTarget@Redfish.AllowableValues"`
	Durations []schemas.BootSourceOverrideEnabled `json:"BootSourceOverrideEnabled@Redfish.AllowableValues"`
}

var bootSources = map[lifecycle.Action][]schemas.BootSource{
	lifecycle.BootNetwork: {schemas.PxeBootSource, schemas.UefiHTTPBootSource},
	lifecycle.BootDisk:    {schemas.HddBootSource},
}

func (b *bootSettings) hasOverride() bool {
	return b != nil && (b.Target != nil || b.Enabled != "" || len(b.Targets) > 0)
}

// choose gives the zero override when the BMC offers none for the action.
func (b *bootSettings) choose(action lifecycle.Action) override {
	if !b.hasOverride() {
		return override{}
	}
	target := firstAllowed(bootSources[action], b.Targets)
	enabled := firstAllowed([]schemas.BootSourceOverrideEnabled{schemas.OnceBootSourceOverrideEnabled, schemas.ContinuousBootSourceOverrideEnabled}, b.Durations)
	if target == "" || enabled == "" {
		return override{}
	}
	return override{target, enabled}
}

// firstAllowed takes an empty list to allow anything.
func firstAllowed[T ~string](wanted, allowed []T) T {
	for _, value := range wanted {
		if len(allowed) == 0 || slices.Contains(allowed, value) {
			return value
		}
	}
	return ""
}

func (b *bootSettings) current() override {
	if b == nil {
		return override{}
	}
	shown := override{Enabled: b.Enabled}
	_ = json.Unmarshal(b.Target, &shown.Target) // Anything but a string is no target.
	return shown
}

// shows allows for firmware that turns a kind of device into one of its UEFI boot entries.
func (b *bootSettings) shows(wanted override) bool {
	shown := b.current()
	return shown.Enabled == wanted.Enabled &&
		(shown.Target == wanted.Target || shown.Target == schemas.UefiTargetBootSource || shown.Target == schemas.UefiBootNextBootSource)
}

// overrideResource gives the system, or its settings resource if only that has the override.
func (v *conversation) overrideResource(s *system) (*system, *failure) {
	if s.Boot.hasOverride() {
		return s, nil
	}
	settings, f := v.settingsOf(s)
	if settings == nil {
		return s, f
	}
	return settings, nil
}

// settingsOf gives neither a resource nor a failure if the system has no settings to be had.
func (v *conversation) settingsOf(s *system) (*system, *failure) {
	if s.Settings.SettingsObject.URI == "" {
		return nil, nil
	}
	settings, f := v.readSystem(s.Settings.SettingsObject.URI)
	if f != nil && (f.status == http.StatusNotFound || f.Kind != lifecycle.Temporary) {
		return nil, nil
	}
	return settings, f
}

// SetBoot sets a one-time override, BootNetwork or BootDisk, and confirms it by reading.
func (c *Client) SetBoot(ctx context.Context, access lifecycle.Access, action lifecycle.Action) error {
	_, err := call(ctx, c, access, func(v *conversation) (struct{}, *failure) { return struct{}{}, v.setBoot(action) })
	return err
}

func (v *conversation) setBoot(action lifecycle.Action) *failure {
	s, f := v.ownSystem()
	if f != nil {
		return f
	}
	first, f := v.overrideResource(s)
	if f != nil {
		return f
	}
	wanted := first.Boot.choose(action)
	if wanted == (override{}) {
		return fail(lifecycle.Unsupported, "the BMC offers no boot override to %s, so the host's own boot order decides", join(bootSources[action]))
	}
	refused := v.writeOverride(first, wanted)
	if refused != nil && refused.final() && first == s {
		settings, f := v.settingsOf(s)
		if settings != nil {
			f = v.writeOverride(settings, wanted)
		}
		// What a settings resource without an override says explains nothing.
		if settings != nil && (f == nil || settings.Boot.hasOverride()) || f != nil && !f.final() {
			refused = f
		}
	}
	if refused != nil && refused.Kind == lifecycle.Unsupported && action == lifecycle.BootNetwork {
		// The override was advertised. Going on without it would boot whatever is on the disk.
		refused.Kind = lifecycle.Refused
	}
	return refused
}

// patchOverride repeats the present boot mode only to a BMC that demands it, since others refuse it.
func (v *conversation) patchOverride(s *system, wanted override) *failure {
	var patch struct {
		Boot struct {
			override
			Mode string `json:"BootSourceOverrideMode,omitempty"`
		}
	}
	patch.Boot.override = wanted
	f := v.sendWithETag(s, jsonRequest(http.MethodPatch, s.path, patch))
	if f == nil || !f.final() || !f.mentions("bootsourceoverridemode") || s.Boot == nil || s.Boot.Mode == "" {
		return f
	}
	patch.Boot.Mode = s.Boot.Mode
	return v.sendWithETag(s, jsonRequest(http.MethodPatch, s.path, patch))
}

func (v *conversation) writeOverride(s *system, wanted override) *failure {
	if f := v.patchOverride(s, wanted); f != nil {
		return f
	}
	for try := 1; ; try++ {
		after, f := v.readSystem(s.path)
		if f != nil {
			f.Message = "the BMC accepted the boot override, which could not be read back: " + f.Message
			return f
		}
		if after.Boot.shows(wanted) {
			return nil
		}
		// A change to the system may be held in its settings until the next boot, and one to the
		// settings may be applied at once.
		other := after.Settings.SettingsObject.URI
		if s.path != v.access.SystemURI {
			other = v.access.SystemURI
		}
		if twin, f := v.readSystem(other); f == nil && twin.Boot.shows(wanted) {
			return nil
		}
		if try == readBacks || !v.pause(readBackPause) {
			shown := after.Boot.current()
			f = fail(lifecycle.Refused, "the BMC accepted the boot override %s/%s, but shows %s/%s; look for a pending job or a locked boot order on it",
				wanted.Target, wanted.Enabled, v.quote(string(shown.Target)), v.quote(string(shown.Enabled)))
			f.status = http.StatusOK
			return f
		}
	}
}

func (v *conversation) pause(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-v.ctx.Done():
		return false
	}
}
