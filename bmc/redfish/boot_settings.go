package redfish

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/driver"
)

const (
	once       = schemas.OnceBootSourceOverrideEnabled
	continuous = schemas.ContinuousBootSourceOverrideEnabled
	disabled   = schemas.DisabledBootSourceOverrideEnabled
)

var bootSources = map[driver.Command][]schemas.BootSource{
	driver.BootNetwork: {schemas.PxeBootSource, schemas.UefiHTTPBootSource},
	driver.BootDisk:    {schemas.HddBootSource},
}

// override is always written with both fields, since BMCs reset the one that is left out.
type override struct {
	Target  schemas.BootSource                `json:"BootSourceOverrideTarget"`
	Enabled schemas.BootSourceOverrideEnabled `json:"BootSourceOverrideEnabled"`
}

func (o override) String() string {
	return string(cmp.Or(o.Target, "null")) + "/" + string(cmp.Or(o.Enabled, "null"))
}

// off says that the host's own boot order decides.
func (o override) off() bool {
	return o.Enabled == disabled || o.Target == "" || o.Target == schemas.NoneBootSource
}

// namesEntry is true of an override to one of the firmware's boot entries, which may be of any device.
func (o override) namesEntry() bool {
	return o.Target == schemas.UefiTargetBootSource || o.Target == schemas.UefiBootNextBootSource
}

func (o override) toNetwork() bool {
	return slices.Contains(bootSources[driver.BootNetwork], o.Target)
}

// bootEntry says which entry an override of the targets UefiTarget and UefiBootNext is to.
type bootEntry struct {
	Path string `json:"UefiTargetBootSourceOverride,omitempty"`
	Next string `json:"BootNext,omitempty"`
}

// bootSettings is the Boot of a system. Its methods take nil for a system that has none.
type bootSettings struct {
	// Target is raw so that null, an override that is not set, differs from none at all.
	Target    json.RawMessage                     `json:"BootSourceOverrideTarget"`
	Enabled   schemas.BootSourceOverrideEnabled   `json:"BootSourceOverrideEnabled"`
	Mode      driver.BootMode                     `json:"BootSourceOverrideMode"`
	Targets   []schemas.BootSource                `json:"BootSourceOverrideTarget@Redfish.AllowableValues"`
	Durations []schemas.BootSourceOverrideEnabled `json:"BootSourceOverrideEnabled@Redfish.AllowableValues"`
	bootEntry
}

func (b *bootSettings) hasOverride() bool {
	return b != nil && (b.Target != nil || b.Enabled != "" || len(b.Targets) > 0)
}

// offered lists the overrides that the BMC may take for an action, best first.
func (b *bootSettings) offered(action driver.Command) []override {
	if !b.hasOverride() {
		return nil
	}
	target := firstAllowed(bootSources[action], b.Targets)
	var overrides []override
	for _, enabled := range []schemas.BootSourceOverrideEnabled{once, continuous} {
		if target != "" && allows(b.Durations, enabled) {
			overrides = append(overrides, override{target, enabled})
		}
	}
	return overrides
}

// waysOff lists the writes that may switch the present override off, best first.
func (b *bootSettings) waysOff() []override {
	now := b.current()
	ways := []override{{schemas.NoneBootSource, disabled}, {now.Target, disabled}, {schemas.NoneBootSource, now.Enabled}}
	offered := slices.DeleteFunc(slices.Clone(ways), func(o override) bool {
		return o.Target == "" || o.Enabled == "" || !allows(b.Targets, o.Target) || !allows(b.Durations, o.Enabled)
	})
	if len(offered) == 0 {
		// BMCs take more than they list.
		return ways[:1]
	}
	return slices.Compact(offered)
}

// allows takes an empty list to allow anything.
func allows[T ~string](list []T, value T) bool { return len(list) == 0 || slices.Contains(list, value) }

func firstAllowed[T ~string](wanted, list []T) T {
	for _, value := range wanted {
		if allows(list, value) {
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
	shown.Enabled = spelledAs(shown.Enabled, once, continuous, disabled)
	shown.Target = spelledAs(shown.Target, schemas.PxeBootSource, schemas.UefiHTTPBootSource, schemas.HddBootSource,
		schemas.NoneBootSource)
	return shown
}

// spelledAs gives the schema's spelling of a value that a BMC shows in another case.
func spelledAs[T ~string](value T, spellings ...T) T {
	for _, spelling := range spellings {
		if strings.EqualFold(string(value), string(spelling)) {
			return spelling
		}
	}
	return value
}

func (b *bootSettings) mode() driver.BootMode {
	if b == nil {
		return ""
	}
	return b.Mode
}

// entry leaves out the field that the target does not use, in which BMCs keep old values.
func (b *bootSettings) entry() bootEntry {
	switch b.current().Target {
	case schemas.UefiTargetBootSource:
		return bootEntry{Path: b.Path}
	case schemas.UefiBootNextBootSource:
		return bootEntry{Next: b.Next}
	default:
		return bootEntry{}
	}
}

// inOtherMode is false where either mode is unknown.
func (b *bootSettings) inOtherMode(mode driver.BootMode) bool {
	return mode != "" && b.mode() != "" && !strings.EqualFold(string(b.mode()), string(mode))
}

// shows says whether a written override has arrived. BMCs change Once to Continuous and back, and a
// kind of device to one of its boot entries. With both changed, what is shown could be any older
// override, so it counts only if it is new.
func (b *bootSettings) shows(written override, before *bootSettings) bool {
	shown := b.current()
	switch {
	case written.off() || shown.off():
		return written.off() && shown.off() && b.hasOverride()
	case shown.Target == written.Target:
		return true
	case shown.namesEntry(), shown.toNetwork() && written.toNetwork():
		return shown.Enabled == written.Enabled || shown != before.current() || b.entry() != before.entry()
	}
	return false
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
	if f != nil && (f.status == http.StatusNotFound || f.Kind != driver.Temporary) {
		return nil, nil
	}
	return settings, f
}
