package disk

import "slices"

// FixedDrives gives the drives that are not removable, in the order of their paths. An NVMe drive with several
// namespaces has the name of the first, the size of all, and no WWN, since each namespace has its own.
func (s System) FixedDrives() ([]Device, error) {
	devices, err := s.devices()
	var drives []Device
	for _, device := range devices {
		i := slices.IndexFunc(drives, func(drive Device) bool { return drive.Drive == device.Drive })
		switch {
		case device.Removable:
		case device.Bus == NVMe && i >= 0:
			drives[i].Bytes += device.Bytes
			drives[i].WWN = ""
		default:
			drives = append(drives, device)
		}
	}
	return drives, err
}
