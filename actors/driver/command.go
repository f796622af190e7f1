package driver

// Command is what a BMC write does.
type Command string

// The actions.
const (
	PowerOn     Command = "on"
	GracefulOff Command = "graceful-off"
	ForceOff    Command = "force-off"
	WarmRestart Command = "restart"
	BootNetwork Command = "boot-network"
	BootDisk    Command = "boot-disk"
	StartUpdate Command = "update-firmware"
	EraseDrive  Command = "erase-drive"
	RestartBMC  Command = "restart-bmc"
)

func (a Command) SetsBootDevice() bool { return a == BootNetwork || a == BootDisk }

// InterruptsFlash says whether the command would cut short firmware that is being written.
func (a Command) InterruptsFlash() bool {
	return a.Goal() == Off || a == WarmRestart || a == RestartBMC
}

// Goal is the reading that shows that a power command has landed.
func (a Command) Goal() PowerState {
	switch a {
	case PowerOn:
		return On
	case GracefulOff, ForceOff:
		return Off
	default:
		return ""
	}
}
