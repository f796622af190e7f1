package ipmi

import (
	"context"
	"fmt"
	"time"

	"github.com/bougou/go-ipmi/pkg/command/chassis"
	"github.com/bougou/go-ipmi/pkg/types"

	"example.com/reeve/actors/driver"
)

// bootOptions is what an override changes.
type bootOptions struct {
	flags bootFlags
	// clearing says what the BMC must not clear the flags for. It is nil if the BMC does not show that.
	clearing []byte
}

// checkWrite tries a boot override as the rules would, and puts back what was there.
func (c *Client) checkWrite(ctx context.Context, access driver.Access, report *Report, announce func(string)) {
	before, err := callToWrite(ctx, c, access, (*conversation).bootOptions)
	if err != nil {
		report.Block("no boot override was tried: %v", err)
		return
	}
	write := &driver.WriteReport{Before: describeFlags(before.flags)}
	if report.Write = write; announce != nil {
		announce(write.Before)
	}
	command := driver.BootNetwork
	if before.flags.BootDeviceSelector == bootDevices[command] {
		// Reading back what is there already would prove nothing.
		command = driver.BootDisk
	}
	began := time.Now()
	var failed error
	if write.Stays, failed = c.SetBoot(ctx, access, command, ""); failed == nil {
		write.Taken, write.TookMs = true, time.Since(began).Milliseconds()
		shown, err := callToWrite(ctx, c, access, (*conversation).bootOptions)
		write.Shown = describeFlags(shown.flags)
		switch {
		case err != nil:
			write.Shown = flagsNotShown
		case shown.flags.BootDeviceSelector == before.flags.BootDeviceSelector:
			report.Warn("the BMC took the boot override and does not show it, so only an " +
				"install will tell whether the host obeys")
		case shown.clearing == nil:
			report.Warn("the BMC may drop a boot override after a minute. Reeve sets one " +
				"before each start, but a host that restarts itself follows its own boot order")
		}
	}
	// An override that is left behind is the first thing that the operator must read.
	c.undoWrite(ctx, access, report, before)
	if failed != nil {
		report.Block("the boot override failed: %v", failed)
	}
}

func (c *Client) undoWrite(ctx context.Context, access driver.Access, report *Report, before bootOptions) {
	write := report.Write
	after, err := callToWrite(ctx, c, access, func(v *conversation) (bootFlags, *failure) { return v.restore(before) })
	if err == nil {
		write.After = describeFlags(after)
	}
	bothVoid := err == nil && !before.flags.BootFlagsValid &&
		after.BootDeviceSelector == types.BootDeviceSelectorNoOverride
	if write.Restored = write.After == write.Before || bothVoid; write.Restored {
		return
	}
	left := "was left as " + write.After
	if err != nil {
		left = fmt.Sprintf("may still be changed (%v)", err)
	}
	write.Left = fmt.Sprintf("the boot override %s; before the host next boots, set it back to %s, "+
		"as with: ipmitool chassis bootdev", left, write.Before)
	report.Block("%s", write.Left)
}

func (v *conversation) bootOptions() (options bootOptions, f *failure) {
	var clearing chassis.GetSystemBootOptionsParamResponse
	f = v.read(&chassis.GetSystemBootOptionsParamRequest{
		ParamSelector: types.BootOptionParamSelector_BMCBootFlagValidBitClear,
	}, &clearing)
	if f != nil && !f.declined() {
		return options, f
	}
	if len(clearing.ParamData) > 0 {
		options.clearing = clearing.ParamData[:1]
	}
	options.flags, f = v.bootFlags()
	return options, f
}

// restore gives the flags as they then read. That judges it, since a BMC that has refused the try refuses this too.
func (v *conversation) restore(before bootOptions) (bootFlags, *failure) {
	set := func(parameter types.BootOptionParamSelector, data []byte) {
		_ = v.read(&chassis.SetSystemBootOptionsParamRequest{ParamSelector: parameter, ParamData: data}, noData{})
	}
	set(types.BootOptionParamSelector_BootFlags, before.flags.Pack())
	if before.clearing != nil {
		set(types.BootOptionParamSelector_BMCBootFlagValidBitClear, before.clearing)
	}
	return v.bootFlags()
}

// describeFlags gives a text such as "Force PXE, once, in UEFI mode".
func describeFlags(flags bootFlags) string {
	if flags.BootDeviceSelector == types.BootDeviceSelectorNoOverride {
		return "none"
	}
	if !flags.BootFlagsValid {
		// Some BMCs never show that bit, and obey the device all the same.
		return flags.BootDeviceSelector.String() + ", not marked valid"
	}
	span := "once"
	if flags.Persist {
		span = "for every boot"
	}
	return fmt.Sprintf("%s, %s, in %s mode", flags.BootDeviceSelector, span, modeOf(flags))
}

func modeOf(flags bootFlags) string {
	if flags.BIOSBootType {
		return "UEFI"
	}
	return "BIOS"
}
