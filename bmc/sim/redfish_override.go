package sim

import (
	"cmp"
	"net/http"
	"slices"
	"time"
)

const (
	overrideDisabled   = "Disabled"
	overrideOnce       = "Once"
	overrideContinuous = "Continuous"
)

type override struct {
	Target  string `json:"BootSourceOverrideTarget"`
	Enabled string `json:"BootSourceOverrideEnabled"`
}

var noOverride = override{targetNone, overrideDisabled}

// The values of BootSourceOverrideMode.
const (
	modeLegacy = "Legacy"
	modeUEFI   = "UEFI"
)

func (b *BMC) overrideMode() string {
	if b.m.config.UEFI != b.otherMode {
		return modeUEFI
	}
	return modeLegacy
}

// currentOverride is the override in force. Under OverrideStays there always is one, for every boot.
func (b *BMC) currentOverride() override {
	b.expireBootFlags()
	switch {
	case !b.faults.has(OverrideStays):
		return b.override
	case b.override.Target == targetNone:
		return override{targetDisk, overrideContinuous}
	default:
		return override{b.override.Target, overrideContinuous}
	}
}

// consumeOverride gives the target of the boot that is starting.
func (b *BMC) consumeOverride() string {
	if b.pendingOverride != noOverride {
		b.override, b.pendingOverride = b.pendingOverride, noOverride
	}
	current := b.currentOverride()
	b.bootOptions.flagsExpireAt = time.Time{}
	if current.Enabled == overrideDisabled {
		return targetNone
	}
	if current.Enabled == overrideOnce {
		b.etag++
		b.override = noOverride
		if b.faults.has(OnceVsContinuous) {
			b.override.Target = current.Target
		}
	}
	return current.Target
}

func (b *BMC) overrideValues() (targets, enabled []string) {
	if b.faults.has(OverrideStays) {
		return []string{targetNetwork, targetDisk}, nil
	}
	targets, enabled = []string{targetNone, targetNetwork, targetSetup}, []string{overrideDisabled, overrideOnce}
	if !b.faults.has(BlueFieldDialect) {
		targets = append(targets, targetDisk)
	}
	if !b.faults.has(OnceVsContinuous) {
		enabled = append(enabled, overrideContinuous)
	}
	return targets, enabled
}

func (b *BMC) bootProperty(o override) object {
	targets, enabled := b.overrideValues()
	boot := object{
		"BootSourceOverrideTarget": o.Target, "BootSourceOverrideTarget@Redfish.AllowableValues": targets,
		"BootSourceOverrideEnabled": o.Enabled, "BootSourceOverrideMode": b.overrideMode(),
	}
	if enabled != nil {
		boot["BootSourceOverrideEnabled@Redfish.AllowableValues"] = enabled
	}
	return boot
}

func (b *BMC) hasSettings() bool {
	return b.faults.has(SettingsRequired) || b.faults.has(SettingsDecoy)
}

func notWritable() reply {
	return refusal(http.StatusBadRequest, "PropertyNotWritable",
		"The property Boot is read-only and cannot be assigned a value.")
}

func (b *BMC) patchSystem(c call) reply {
	if b.faults.has(SettingsRequired) {
		return refusal(http.StatusBadRequest, "Ami.1.0.OperationSupportedInFutureStateURI",
			"Support of this operation for Boot is moved to the future state URI.")
	}
	return b.patchOverride(c, &b.override)
}

func (b *BMC) serveSettings(c call) reply {
	body := resource(c.path, "ComputerSystem.v1_20_0", nil)
	switch required := b.faults.has(SettingsRequired); {
	case c.Method == http.MethodPatch && required:
		return b.patchOverride(c, &b.pendingOverride)
	case c.Method == http.MethodPatch:
		return notWritable()
	case required:
		body["Boot"] = b.bootProperty(b.pendingOverride)
	default:
		body["Boot"] = object{"BootOrder": []string{"Boot0001", "Boot0002"}}
	}
	return b.tagged(c, body)
}

func (b *BMC) patchOverride(c call, stored *override) reply {
	var patch struct {
		Boot struct {
			override
			Mode string `json:"BootSourceOverrideMode"`
		}
	}
	return c.act(http.MethodPatch, &patch, func() reply {
		next := override{cmp.Or(patch.Boot.Target, stored.Target), cmp.Or(patch.Boot.Enabled, stored.Enabled)}
		if patch.Boot.Enabled == "" && b.faults.has(OnceVsContinuous) {
			next.Enabled = overrideOnce
		}
		targets, enabled := b.overrideValues()
		known := slices.Contains(targets, next.Target) && slices.Contains(enabled, next.Enabled)
		if b.faults.has(OverrideStays) {
			// Only the target and the mode are looked at, and one of them must be there.
			known = slices.Contains(targets, patch.Boot.Target) || patch.Boot.Target == "" && patch.Boot.Mode != ""
		}
		mode := cmp.Or(patch.Boot.Mode, b.overrideMode())
		if patch.Boot.Mode == "" && b.faults.has(LegacyFallback) {
			mode = modeLegacy
		}
		switch answer, failed := b.failsPrecondition(c); {
		case b.faults.has(NoBootOverride):
			return notWritable()
		case failed:
			return answer
		case b.m.status.Stage == StagePOST && b.faults.has(RefusedDuringPOST):
			return refusal(http.StatusBadRequest, "iLO.2.15.UnableToModifyDuringSystemPOST",
				"The property cannot be changed while the system is in POST.")
		case !known || mode != modeLegacy && mode != modeUEFI:
			return refusal(http.StatusBadRequest, "PropertyValueNotInList",
				"A value of Boot is not in the list of acceptable values.")
		}
		*stored, b.otherMode = next, (mode == modeUEFI) != b.m.config.UEFI
		b.bootOptions.flagsExpireAt = time.Time{}
		b.etag++
		return noContent
	})
}
