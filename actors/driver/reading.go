package driver

// PowerState is a BMC's word on power.
type PowerState string

// The power states. Whatever else a BMC says, PoweringOn and PoweringOff included, is Unknown.
const (
	On           PowerState = "On"
	Off          PowerState = "Off"
	PowerUnknown PowerState = "Unknown"
)

// OtherPower is a BMC's own word for a power state that is neither On nor Off.
type OtherPower string

// The words that the rules tell apart.
const (
	PoweringOff OtherPower = "PoweringOff"
	// PowerPaused is what a DPU without an OS shows.
	PowerPaused OtherPower = "Paused"
)

// BootMode is a BMC's word for how an override boots, such as UEFI or Legacy.
type BootMode string

// BootProgress is how far a machine has come since it was switched on.
type BootProgress string

// The stages that the rules tell apart.
const (
	ProgressUnreported BootProgress = ""
	// ProgressNone is a BMC's word that no boot has begun, which some say throughout.
	ProgressNone BootProgress = "none"
	// ProgressBooting is a stage of a vendor's own, which may be any part of the boot.
	ProgressBooting BootProgress = "booting"
	// ProgressPOST is firmware that is still setting up the hardware.
	ProgressPOST BootProgress = "post"
	// ProgressHardwareReady is the end of POST, from where the firmware goes to a boot device or into its setup.
	ProgressHardwareReady BootProgress = "hardware-ready"
	ProgressSetup         BootProgress = "setup"
	ProgressOSStarting    BootProgress = "os-starting"
	ProgressRunning       BootProgress = "running"
)

// InOS says that the firmware has handed the machine over.
func (p BootProgress) InOS() bool { return p == ProgressOSStarting || p == ProgressRunning }

// PastPOST says that the firmware has found all of the machine's hardware.
func (p BootProgress) PastPOST() bool { return p == ProgressHardwareReady || p.InOS() }

// Reading is one look at a system.
type Reading struct {
	Power PowerState
	// OtherPower is set when Power is Unknown and the BMC has a word for it.
	OtherPower OtherPower
	Progress   BootProgress
	// ProgressName is the BMC's own word for Progress, such as SetupEntered.
	ProgressName string
	BootMode     BootMode
	// Health is the worse of the system's own and that of its parts.
	Health Health
	// Serial is found as in [System]; empty when the system's own resource has none.
	Serial string
}
