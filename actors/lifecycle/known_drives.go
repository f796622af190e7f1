package lifecycle

import (
	"slices"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// KnownDrives is every drive that a host's BMC has ever listed. The host is clean only when all are erased.
type KnownDrives struct {
	List []KnownDrive `json:"list"`
	// AfterPOST says that one of the lists was taken when the host had found all of its hardware.
	AfterPOST bool `json:"afterPost,omitzero"`
}

// KnownDrive is a drive as it was last listed.
type KnownDrive struct {
	driver.Drive
	// Missing says that the BMC's erase has waited for it in vain.
	Missing bool `json:"missing,omitzero"`
	// ForAgent says whether the agent's last erase has covered it.
	ForAgent Reach `json:"forAgent,omitzero"`
}

func (k *KnownDrives) list() []KnownDrive {
	if k == nil {
		return nil
	}
	return k.List
}

func (k *KnownDrives) complete() bool { return k != nil && k.AfterPOST }

// with keeps the pointer if nothing changes, so that the turn needs no commit.
func (k *KnownDrives) with(list []KnownDrive, afterPOST bool) *KnownDrives {
	switch afterPOST = afterPOST || k.complete(); {
	case len(list) == 0:
		return nil
	case slices.Equal(list, k.list()) && afterPOST == k.complete():
		return k
	}
	return &KnownDrives{List: list, AfterPOST: afterPOST}
}

// sameDrive goes by serials where both have one, since a BMC may number its drives afresh at each boot.
func sameDrive(a, b driver.Drive) bool {
	if a.Serial != "" && b.Serial != "" {
		return a.Serial == b.Serial
	}
	return a.URI == b.URI
}

func hasDrive(drives []driver.Drive, drive driver.Drive) bool {
	return slices.ContainsFunc(drives, func(other driver.Drive) bool { return sameDrive(other, drive) })
}

// cleanDrives makes a BMC's list fit to be stored. A serial that two drives share tells neither from the other.
func cleanDrives(listed []driver.Drive) []driver.Drive {
	serials := map[string]int{}
	for _, drive := range listed {
		serials[drive.Serial]++
	}
	drives := slices.Clone(listed)
	for i := range drives {
		drive := &drives[i]
		drive.Name = spec.Printable(drive.Name, spec.MaxLabelValueLength)
		if serials[drive.Serial] > 1 {
			drive.Serial = ""
		}
	}
	return drives
}

// drivesAreDue has a poll list the drives at moments when a tenant cannot have hidden one yet, or may have added one.
func (t *turn) drivesAreDue() bool {
	resting := t.State == Ready || t.State == AssignedReady
	counted := t.env.ReleaseErase == EraseRedfish || t.env.ReleaseErase == EraseAgent ||
		t.EraseAsked == EraseAgent
	return counted && !t.speaksIPMI() && !t.Live.DrivesListed && !t.StateProgress.Sequence.running() &&
		(resting || t.serving() && t.RunningAttempt().ServeValid)
}

// rememberDrives adds what this turn's reading lists, unless that may be another machine's.
func (t *turn) rememberDrives() {
	t.Live.DrivesListed = true
	if t.identityDoubt() != "" {
		return
	}
	known := slices.Clone(t.Drives.list())
	for _, drive := range t.seen.Drives {
		switch i := slices.IndexFunc(known, func(k KnownDrive) bool { return sameDrive(k.Drive, drive) }); {
		case i < 0:
			known = append(known, KnownDrive{Drive: drive})
		case drive.Serial == "" && known[i].Serial != "":
			known[i].Missing = false
		default:
			known[i].Drive, known[i].Missing = drive, false
		}
	}
	// An installer that has finished restarts the machine, which may be in POST again.
	served := t.serving() && t.RunningAttempt().ServeValid && !t.RunningAttempt().Installed && !t.BootProgress.inFirmware()
	afterPOST := t.seen.power() == driver.On && (served || t.BootProgress.Stage.InOS())
	// The MACs that a BMC shows only now tell whose drives these are.
	macsRead := t.seen.BMCs[spec.HostTarget].System != nil || len(t.Hardware.Of(spec.HostTarget).MACs) > 0
	t.Drives = t.Drives.with(known, afterPOST && macsRead)
	t.noteHardwareConditions()
}

// knownDrivesNotIn gives the known drives that a list lacks.
func (h *Host) knownDrivesNotIn(drives []driver.Drive) []KnownDrive {
	return slices.DeleteFunc(slices.Clone(h.Drives.list()), func(k KnownDrive) bool { return hasDrive(drives, k.Drive) })
}
