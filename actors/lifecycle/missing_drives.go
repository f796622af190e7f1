package lifecycle

import (
	"fmt"
	"slices"
	"strings"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// Reach says whether the agent's erase has covered a drive that the BMC has shown, or the reverse. The two may never
// agree: behind a RAID controller the BMC lists the drives, and the agent sees volumes.
type Reach string

// It is empty while nothing speaks against the disk being reached.
const (
	// NotReached is a disk that the last erase had no match for.
	NotReached Reach = "not-reached"
	// MaybeReached is the same, where the erase had a disk that may stand for it, as a volume does for its drives.
	MaybeReached Reach = "maybe-reached"
	// Excused is one of the latter that an operator has accepted. It passes for as long as erases have such a disk.
	Excused Reach = "excused"
)

func (r Reach) failsErase() bool { return r == NotReached || r == MaybeReached }

// withoutFailure is what remains once the erase that failed is no longer the last.
func (r Reach) withoutFailure() Reach {
	if r.failsErase() {
		return ""
	}
	return r
}

func (r Reach) after(reached, mayBeCovered bool) Reach {
	switch {
	case reached:
		return ""
	case !mayBeCovered:
		return NotReached
	case r == Excused:
		return Excused
	}
	return MaybeReached
}

// markAfterAgentErase marks what the host has ever shown, and is not among the disks that the agent has had.
func (t *turn) markAfterAgentErase(had []Disk) {
	disks := slices.Clone(t.Disks.List())
	for i, pair := range pairDisks(t.Disks.disks(), had) {
		disks[i].Missing, disks[i].ForBMC = pair < 0, disks[i].ForBMC.withoutFailure()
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
	reached, unexplained := matchSerials(wanted, erased)
	for i := range drives {
		drives[i].Missing, drives[i].ForAgent = false, drives[i].ForAgent.after(reached[i], unexplained)
	}
	t.Disks, t.Drives = replaced(t.Disks, disks), t.Drives.with(drives, false)
	t.noteHardwareConditions()
}

// markedAfterBMCErase gives the host's drives and disks, with those marked that the BMC has not erased.
func (h *Host) markedAfterBMCErase(erased []driver.Drive) (*KnownDrives, *KnownDisks) {
	drives, disks := slices.Clone(h.Drives.list()), slices.Clone(h.Disks.List())
	for i := range drives {
		drives[i].Missing, drives[i].ForAgent = !hasDrive(erased, drives[i].Drive), drives[i].ForAgent.withoutFailure()
	}
	var wanted, serials []string
	for _, disk := range disks {
		wanted = append(wanted, disk.Serial)
	}
	for _, drive := range erased {
		serials = append(serials, drive.Serial)
	}
	reached, unexplained := matchSerials(wanted, serials)
	for i := range disks {
		disks[i].Missing, disks[i].ForBMC = false, disks[i].ForBMC.after(reached[i], unexplained)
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
		} else if drive.ForAgent.failsErase() && !seenByBoth {
			unseen = append(unseen, "the BMC's drive "+drive.Name)
		}
	}
	var parts []string
	for _, disk := range s.Disks.List() {
		if disk.Missing {
			unseen = append(unseen, disk.describe())
		} else if disk.ForBMC.failsErase() {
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

// forgetMissingDrives is an operator's word that they have left the host, or are clean this once. One that shows
// again counts again.
func (t *turn) forgetMissingDrives() {
	t.Drives = t.Drives.with(slices.DeleteFunc(slices.Clone(t.Drives.list()), func(k KnownDrive) bool {
		return k.Missing || k.ForAgent.failsErase()
	}), false)
	t.Disks = replaced(t.Disks, slices.DeleteFunc(slices.Clone(t.Disks.List()), func(k KnownDisk) bool {
		return k.Missing || k.ForBMC.failsErase()
	}))
	t.noteHardwareConditions()
}

// acceptMissingDrives also takes the operator's word that erasing a volume will do for the drives behind it.
func (t *turn) acceptMissingDrives() {
	missing := t.missingDrives()
	if missing == "" {
		return
	}
	drives, disks := slices.Clone(t.Drives.list()), slices.Clone(t.Disks.List())
	for i := range drives {
		drives[i].ForAgent.excuse()
	}
	for i := range disks {
		disks[i].ForBMC.excuse()
	}
	t.Drives, t.Disks = t.Drives.with(drives, false), replaced(t.Disks, disks)
	t.forgetMissingDrives()
	t.emitForOperator(Event{Kind: EventConfigured, Message: "accepted that " + missing})
}

func (r *Reach) excuse() {
	if *r == MaybeReached {
		*r = Excused
	}
}
