package lifecycle

import (
	"fmt"
	"slices"
	"strings"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// Reach is how one way of erasing stands with a disk that the other has shown. The two may never agree: behind a RAID
// controller the BMC lists the drives, and the agent sees volumes.
type Reach string

// It is empty while nothing speaks against the disk being reached.
const (
	// NotReached is a disk that the last erase had no match for.
	NotReached Reach = "not-reached"
	// Excused is one of those that an operator has accepted, and that no longer fails such an erase.
	Excused Reach = "excused"
)

func (r Reach) after(reached bool) Reach {
	switch {
	case r == Excused:
		return Excused
	case reached:
		return ""
	}
	return NotReached
}

// sameSerial allows for the BMCs and controllers that cut a long serial short.
func sameSerial(a, b string) bool {
	const shortestCut = 8
	n := min(len(a), len(b))
	return n > 0 && strings.EqualFold(a[:n], b[:n]) && (len(a) == len(b) || n >= shortestCut)
}

// reachedBySerial says of each wanted serial whether it is among the erased ones. Where either side has no serial,
// only their numbers can be compared.
func reachedBySerial(wanted, erased []string) []bool {
	reached := make([]bool, len(wanted))
	among := func(serials []string) func(string) bool {
		return func(serial string) bool {
			return slices.ContainsFunc(serials, func(other string) bool { return sameSerial(serial, other) })
		}
	}
	spare := slices.DeleteFunc(slices.Clone(erased), among(wanted))
	// The namespaces of one drive stand in for one.
	slices.Sort(spare)
	spare = slices.CompactFunc(spare, sameSerial)
	for i, serial := range wanted {
		if serial == "" {
			continue
		}
		if reached[i] = among(erased)(serial); !reached[i] && len(spare) > 0 && spare[0] == "" {
			reached[i], spare = true, spare[1:]
		}
	}
	for i, serial := range wanted {
		if serial == "" && len(spare) > 0 {
			reached[i], spare = true, spare[1:]
		}
	}
	return reached
}

// accountForAgentsErase marks what the host has ever shown, and is not among the disks that the agent has had.
func (t *turn) accountForAgentsErase(had []Disk) {
	disks := slices.Clone(t.Disks.List())
	for i, pair := range pairDisks(t.Disks.disks(), had) {
		disks[i].Missing, disks[i].ForBMC = pair < 0, disks[i].ForBMC.after(true)
	}
	var wanted, erased []string
	drives := slices.Clone(t.Drives.list())
	for _, drive := range drives {
		wanted = append(wanted, drive.Serial)
	}
	for _, disk := range had {
		if !disk.Removable || slices.Contains(wanted, disk.Serial) && disk.Serial != "" {
			erased = append(erased, disk.Serial)
		}
	}
	for i, reached := range reachedBySerial(wanted, erased) {
		drives[i].Missing, drives[i].ForAgent = false, drives[i].ForAgent.after(reached)
	}
	t.Disks, t.Drives = replaced(t.Disks, disks), t.Drives.with(drives, false)
	t.noteLimits()
}

// accountForBMCsErase gives the host's drives and disks, with those marked that the BMC has not erased.
func (h *Host) accountForBMCsErase(erased []driver.Drive) (*KnownDrives, *KnownDisks) {
	drives, disks := slices.Clone(h.Drives.list()), slices.Clone(h.Disks.List())
	for i := range drives {
		drives[i].Missing, drives[i].ForAgent = !hasDrive(erased, drives[i].Drive), drives[i].ForAgent.after(true)
	}
	var wanted, serials []string
	for _, disk := range disks {
		wanted = append(wanted, disk.Serial)
	}
	for _, drive := range erased {
		serials = append(serials, drive.Serial)
	}
	for i, reached := range reachedBySerial(wanted, serials) {
		disks[i].Missing, disks[i].ForBMC = false, disks[i].ForBMC.after(reached)
	}
	return h.Drives.with(drives, false), replaced(h.Disks, disks)
}

// missingDrives says which the last erase has lacked; it is empty when none is missing.
func (s *Status) missingDrives() string {
	var unlisted, unseen []string
	for _, drive := range s.Drives.list() {
		seenByBoth := slices.ContainsFunc(s.Disks.List(), func(disk KnownDisk) bool {
			return disk.Missing && sameSerial(disk.Serial, drive.Serial)
		})
		if drive.Missing {
			unlisted = append(unlisted, drive.Name)
		} else if drive.ForAgent == NotReached && !seenByBoth {
			unseen = append(unseen, "the BMC's drive "+drive.Name)
		}
	}
	var parts []string
	for _, disk := range s.Disks.List() {
		if disk.Missing {
			unseen = append(unseen, disk.describe())
		} else if disk.ForBMC == NotReached {
			parts = append(parts, "the BMC does not list the agent's "+disk.describe())
		}
	}
	if len(unlisted) > 0 {
		parts = slices.Insert(parts, 0, "the BMC no longer lists "+strings.Join(unlisted, ", "))
	}
	if len(unseen) > 0 {
		parts = append(parts, "the agent does not see "+strings.Join(unseen, ", "))
	}
	return spec.Printable(strings.Join(parts, ", and "), spec.MaxMessageBytes)
}

func (h *Host) missingDrivesMessage() string {
	return fmt.Sprintf("%s, which may hold a tenant's data; put it back, "+
		"or if it is gone for good, run: reeve host accept-hardware %s", h.missingDrives(), h.Name)
}

// forgetMissingDrives is an operator's word that they have left the host, or need no erase of their own.
func (t *turn) forgetMissingDrives() {
	missing := t.missingDrives()
	if missing == "" {
		return
	}
	drives := slices.DeleteFunc(slices.Clone(t.Drives.list()), func(k KnownDrive) bool { return k.Missing })
	for i := range drives {
		drives[i].ForAgent.excuse()
	}
	disks := slices.DeleteFunc(slices.Clone(t.Disks.List()), func(k KnownDisk) bool { return k.Missing })
	for i := range disks {
		disks[i].ForBMC.excuse()
	}
	t.Drives, t.Disks = t.Drives.with(drives, false), replaced(t.Disks, disks)
	t.emitForOperator(Event{Kind: EventConfigured, Message: "accepted that " + missing})
	t.noteLimits()
}

func (r *Reach) excuse() {
	if *r == NotReached {
		*r = Excused
	}
}
