package facts

import (
	"slices"

	"golang.org/x/sys/unix"

	"example.com/reeve/boot/agent/disk"
	"example.com/reeve/boot/agent/protocol"
)

// firmware gives the versions that the kernel has at hand.
func (s System) firmware(drives []disk.Device, nics []protocol.NIC) []protocol.Component {
	dmi := s.path("sys/class/dmi/id")
	components := []protocol.Component{
		{ID: "BIOS", Name: text(dmi, "bios_vendor"), Version: text(dmi, "bios_version")},
		{ID: "microcode", Version: s.cpuinfo("microcode")},
	}
	for _, drive := range drives {
		components = append(components, protocol.Component{ID: drive.Name, Name: drive.Model, Version: drive.Firmware})
	}
	for _, nic := range nics {
		version := oneLine(s.CardFirmware(nic.Name))
		components = append(components, protocol.Component{ID: nic.Name, Name: nic.Model, Version: version})
	}
	return slices.DeleteFunc(components, func(c protocol.Component) bool { return slices.Contains(noText, c.Version) })
}

// CardFirmware asks the running kernel, as `ethtool -i` does.
func CardFirmware(port string) string {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(socket)
	info, err := unix.IoctlGetEthtoolDrvinfo(socket, port)
	if err != nil {
		return ""
	}
	return unix.ByteSliceToString(info.Fw_version[:])
}
