package ipmi

import (
	"context"
	"strings"

	"github.com/bougou/go-ipmi/pkg/command/app"
	"github.com/bougou/go-ipmi/pkg/command/chassis"
	"github.com/bougou/go-ipmi/pkg/types"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

type bootFlags = types.BootOptionParam_BootFlags

var bootDevices = map[driver.Command]types.BootDeviceSelector{
	driver.BootNetwork: types.BootDeviceSelectorForcePXE,
	driver.BootDisk:    types.BootDeviceSelectorForceHardDrive,
}

// supermicroUEFIDisk is the selector by which Supermicro's firmware means a UEFI disk. The usual one is a legacy disk.
const supermicroUEFIDisk = types.BootDeviceSelectorForceRemoteMedia

// SetBoot sets the device of the next boot only.
func (c *Client) SetBoot(
	ctx context.Context, access driver.Access, command driver.Command, mode driver.BootMode,
) (stays bool, err error) {
	device, known := bootDevices[command]
	if !known {
		return false, fail(driver.Unsupported, "%s is not a boot device", command).permanent().asError()
	}
	return callToWrite(ctx, c, access, func(v *conversation) (bool, *failure) {
		before, f := v.bootFlags()
		if f != nil && !f.declined() {
			return false, f
		}
		flags, f := v.chooseBootFlags(device, mode, before)
		if f != nil {
			return false, f
		}
		if f := v.stopBootFlagsExpiring(); f != nil {
			return false, f
		}
		f = v.write(&chassis.SetSystemBootOptionsParamRequest{
			ParamSelector: types.BootOptionParamSelector_BootFlags, ParamData: flags.Pack(),
		})
		if f != nil && (!f.silent || !v.flagsHaveLanded(before, flags)) {
			if f.code == types.CodeParameterNotSupported {
				f.Kind = driver.Unsupported
			}
			return false, f
		}
		return v.confirmBootDevice(device, flags.BootDeviceSelector)
	})
}

func (v *conversation) chooseBootFlags(
	device types.BootDeviceSelector, mode driver.BootMode, present bootFlags,
) (bootFlags, *failure) {
	efi := v.bootsByUEFI(mode, present)
	if efi && device == types.BootDeviceSelectorForceHardDrive {
		var id app.GetDeviceIDResponse
		if f := v.read(&app.GetDeviceIDRequest{}, &id); f != nil && !f.declined() {
			return bootFlags{}, f
		}
		if id.ManufacturerID == types.OEM_SUPERMICRO || id.ManufacturerID == types.OEM_SUPERMICRO_47488 {
			device = supermicroUEFIDisk
		}
	}
	return bootFlags{BootFlagsValid: true, BIOSBootType: types.BIOSBootType(efi), BootDeviceSelector: device}, nil
}

// bootsByUEFI has to choose, since the flags cannot say "as before" and no command reads a machine's mode. Flags that
// are not in force say nothing: a BMC clears them after a boot, and zero means legacy.
func (v *conversation) bootsByUEFI(mode driver.BootMode, present bootFlags) bool {
	switch {
	case v.access.BootMode != "":
		return v.access.BootMode == spec.BootUEFI
	case mode != "":
		return strings.EqualFold(string(mode), "UEFI")
	default:
		return !present.BootFlagsValid || bool(present.BIOSBootType)
	}
}

// stopBootFlagsExpiring keeps the BMC from clearing the flags when no power command follows within 60 s, or when
// an installer reboots. Some BMCs decline, as those of OpenBMC that have no such timer, and are usable all the same.
func (v *conversation) stopBootFlagsExpiring() *failure {
	keep := types.BootOptionParam_BMCBootFlagValidBitClear{
		DontClearOnCommandReceivedTimeout: true, DontClearOnResetPushButtonOrSoftReset: true,
	}
	f := v.read(&chassis.SetSystemBootOptionsParamRequest{
		ParamSelector: types.BootOptionParamSelector_BMCBootFlagValidBitClear, ParamData: keep.Pack(),
	}, noData{})
	if f.declined() {
		v.client.log.Debug("the BMC does not let the expiry of its boot flags be switched off", "bmc", v.access.Address,
			"reason", f.Message)
		return nil
	}
	return f
}

// flagsHaveLanded tells a lost reply from a lost write. Only a change does, since a write that has changed nothing may
// still be on its way.
func (v *conversation) flagsHaveLanded(before, written bootFlags) bool {
	var shown bootFlagsResponse
	return v.session.ask(v.ctx, v.client.timeouts.briefly(), getBootFlags(), &shown) == nil && shown.flags != before &&
		shown.flags.BootDeviceSelector == written.BootDeviceSelector &&
		(shown.flags.BootFlagsValid || before.BootDeviceSelector != written.BootDeviceSelector)
}

// confirmBootDevice compares only the device, since some BMCs do not show the other flags again. Others show no flags
// in force at all, and obey them all the same. If one of those does not, the boot timeout reports it.
func (v *conversation) confirmBootDevice(meant, written types.BootDeviceSelector) (stays bool, f *failure) {
	shown, f := v.bootFlags()
	switch {
	case f.declined():
		return false, nil
	case f != nil:
		f.Kind, f.Unanswered = driver.Temporary, true
		f.Message = "the BMC took the boot device, which then could not be read back: " + f.Message
		return false, f
	case shown.BootFlagsValid && shown.BootDeviceSelector != written && shown.BootDeviceSelector != meant:
		return false, fail(driver.Refused, "the BMC took the boot device %q, and then shows %q", meant,
			shown.BootDeviceSelector)
	}
	return shown.BootFlagsValid && shown.Persist, nil
}

func (v *conversation) bootFlags() (bootFlags, *failure) {
	var shown bootFlagsResponse
	f := v.read(getBootFlags(), &shown)
	return shown.flags, f
}

func getBootFlags() types.Request {
	return &chassis.GetSystemBootOptionsParamRequest{ParamSelector: types.BootOptionParamSelector_BootFlags}
}

type bootFlagsResponse struct{ flags bootFlags }

// Unpack takes flags of any length, of which only the first two bytes matter.
func (r *bootFlagsResponse) Unpack(data []byte) error {
	var parameter chassis.GetSystemBootOptionsParamResponse
	if err := parameter.Unpack(data); err != nil {
		return err
	}
	var flags [5]byte
	copy(flags[:], parameter.ParamData)
	return r.flags.Unpack(flags[:])
}
