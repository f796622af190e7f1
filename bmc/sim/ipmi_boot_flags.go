package sim

import (
	"time"

	"github.com/bougou/go-ipmi/pkg/types"
)

// The parameters of Set and Get System Boot Options.
const (
	parameterMask        = 0x7f
	parameterInProgress  = 0
	parameterClearing    = 3
	parameterAcknowledge = 4
	parameterFlags       = 5
)

const (
	// keepOnTimeout is the bit of parameterClearing that stops boot flags from expiring.
	keepOnTimeout = 0x08
	// These are in the first byte of parameterFlags. The second has the device in bits 2 to 5.
	flagsValid, flagsPersistent, flagsEFI = 0x80, 0x40, 0x20
	flagsLength                           = 5
)

var bootDeviceTargets = map[byte]string{0: targetNone, 1: targetNetwork, 2: targetDisk, 6: targetSetup}

// bootOptions are what IPMI knows beside the override itself.
type bootOptions struct {
	inProgress, clearing, acknowledge byte
	efi                               bool
	// flagsExpireAt is zero unless the override was set through IPMI.
	flagsExpireAt time.Time
}

// overrideOf gives an empty target for a device that the machine lacks.
func overrideOf(flags []byte) override {
	target := bootDeviceTargets[flags[1]>>2&0x0f]
	switch {
	case flags[0]&flagsValid == 0 || target == targetNone:
		return noOverride
	case flags[0]&flagsPersistent != 0:
		return override{target, overrideContinuous}
	default:
		return override{target, overrideOnce}
	}
}

func (b *BMC) setBootOption(data []byte) ([]byte, types.CompletionCode) {
	if b.faults.has(NoBootOverride) {
		return nil, codeUnknownCommand
	}
	if len(data) < 2 {
		return nil, codeBadLength
	}
	switch parameter, value := data[0]&parameterMask, data[1:]; {
	case parameter == parameterInProgress:
		b.bootOptions.inProgress = value[0] & 1
	case parameter == parameterClearing && !b.faults.has(BootFlagsAlwaysExpire):
		b.bootOptions.clearing = value[0]
	case parameter == parameterAcknowledge && len(value) == 2:
		b.bootOptions.acknowledge = b.bootOptions.acknowledge&^value[0] | value[1]&value[0]
	case parameter == parameterFlags:
		return nil, b.setBootFlags(value)
	default:
		return nil, codeBadParameter
	}
	return nil, codeOK
}

func (b *BMC) setBootFlags(flags []byte) types.CompletionCode {
	switch {
	case len(flags) != flagsLength:
		return codeBadLength
	case overrideOf(flags).Target == "":
		return codeBadField
	case b.m.status.Stage == StagePOST && b.faults.has(RefusedDuringPOST):
		return codeNotInThisState
	}
	b.override, b.bootOptions.efi = overrideOf(flags), flags[0]&flagsEFI != 0
	obeyed := b.faults.has(EFIFlagObeyed) || b.faults.has(LegacyFallback)
	b.otherMode = obeyed && b.bootOptions.efi != b.m.config.UEFI
	b.bootOptions.flagsExpireAt = time.Now().Add(b.m.config.Timing.BootFlags)
	b.etag++
	return codeOK
}

func (b *BMC) bootOption(data []byte) ([]byte, types.CompletionCode) {
	if b.faults.has(NoBootOverride) {
		return nil, codeUnknownCommand
	}
	if len(data) == 0 {
		return nil, codeBadLength
	}
	const version = 1
	switch parameter := data[0] & parameterMask; {
	case parameter == parameterInProgress:
		return []byte{version, parameter, b.bootOptions.inProgress}, codeOK
	case parameter == parameterClearing && !b.faults.has(BootFlagsAlwaysExpire):
		return []byte{version, parameter, b.bootOptions.clearing}, codeOK
	case parameter == parameterAcknowledge:
		return []byte{version, parameter, 0, b.bootOptions.acknowledge}, codeOK
	case parameter == parameterFlags:
		return append([]byte{version, parameter}, b.bootFlags()...), codeOK
	default:
		return nil, codeBadParameter
	}
}

func (b *BMC) bootFlags() []byte {
	flags, current := make([]byte, flagsLength), b.currentOverride()
	if current.Enabled == overrideDisabled {
		return flags
	}
	flags[0] = flagsValid
	if current.Enabled == overrideContinuous {
		flags[0] |= flagsPersistent
	}
	if b.bootOptions.efi {
		flags[0] |= flagsEFI
	}
	for device, target := range bootDeviceTargets {
		if target == current.Target {
			flags[1] = device << 2
		}
	}
	return flags
}

// expireBootFlags drops an override that no power command has followed in time, as the specification asks.
func (b *BMC) expireBootFlags() {
	options := &b.bootOptions
	if options.flagsExpireAt.IsZero() || time.Now().Before(options.flagsExpireAt) {
		return
	}
	options.flagsExpireAt = time.Time{}
	if options.clearing&keepOnTimeout == 0 || b.faults.has(BootFlagsAlwaysExpire) {
		b.override = noOverride
		b.etag++
	}
}

func (b *BMC) restartFlagsCountdown() {
	if !b.bootOptions.flagsExpireAt.IsZero() {
		b.bootOptions.flagsExpireAt = time.Now().Add(b.m.config.Timing.BootFlags)
	}
}
