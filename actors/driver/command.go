package driver

// Command is what a BMC write does.
type Command string

// The commands.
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

func (c Command) SetsBootDevice() bool { return c == BootNetwork || c == BootDisk }

// InterruptsFlash says whether the command would cut short firmware that is being written.
func (c Command) InterruptsFlash() bool {
	return c.Goal() == Off || c == WarmRestart || c == RestartBMC
}

// Goal is the reading that shows that a power command has landed.
func (c Command) Goal() PowerState {
	switch c {
	case PowerOn:
		return On
	case GracefulOff, ForceOff:
		return Off
	default:
		return ""
	}
}
