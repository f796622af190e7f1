package sim

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

const (
	driveModel = "Simulated NVMe SSD"
	eraseMarks = 16
)

// disks lists the drives that the agent sees. Their kernel names change with each boot, as real ones may.
func (a *agent) disks(withoutLast bool) []agentDisk {
	m := a.m
	m.mu.Lock()
	defer m.mu.Unlock()
	drives := m.present(DrivePart)
	if withoutLast || m.bmc.faults.has(DriveUnseen) {
		drives = m.withoutLast(DrivePart, drives)
	}
	disks := []agentDisk{}
	for _, drive := range drives {
		disk := agentDisk{
			Name: fmt.Sprintf("nvme%dn1", (drive+m.status.Boots)%len(m.disk.drives)), drive: drive,
			Path: fmt.Sprintf("pci-0000:%02x:00.0-nvme-1", drive+1), Model: driveModel,
			Bytes: m.driveBytes(drive), SectorSize: 512,
		}
		if !m.bmc.faults.has(DrivesWithoutSerials) {
			disk.Serial, disk.WWN = m.driveSerial(drive), m.driveWWN(drive)
		}
		disks = append(disks, disk)
	}
	return disks
}

func (d agentDisk) sameAs(other agentDisk) bool {
	if d.Serial == "" && d.WWN == "" {
		return d.Path == other.Path
	}
	return d.Serial == other.Serial && d.WWN == other.WWN
}

func (h diskHints) match(d agentDisk) bool {
	plain := func(text string) string { return strings.ToLower(strings.TrimSpace(text)) }
	wwn := strings.NewReplacer("0x", "", "naa.", "", "eui.", "").Replace(plain(h.WWN))
	return (h.Serial == "" || plain(h.Serial) == plain(d.Serial)) && (wwn == "" || wwn == d.WWN) &&
		strings.Contains(plain(d.Model), plain(h.Model)) && d.Bytes>>30 >= h.MinGiB &&
		(h.Rotational == nil || !*h.Rotational)
}

// chooseRoot takes, of the disks that match and have room, that of the last image or else the smallest.
func chooseRoot(disks []agentDisk, job imageJob, size int64) (agentDisk, error) {
	fitting := slices.DeleteFunc(slices.Clone(disks), func(d agentDisk) bool { return !job.RootDisk.match(d) })
	if last := job.LastDisk; last != nil && job.RootDisk.match(*last) {
		at := slices.IndexFunc(fitting, last.sameAs)
		switch {
		case at >= 0 && fitting[at].Bytes >= size:
			return fitting[at], nil
		case job.LastImageErased:
		case at >= 0:
			return agentDisk{}, failForGood("disk-too-small", "the last image's disk has no room for %d bytes", size)
		default:
			// The other disks may hold data that a reinstall is meant to keep.
			return agentDisk{}, failForGood("no-matching-disk", "the last image's disk has gone")
		}
	}
	if len(fitting) == 0 {
		return agentDisk{}, failForGood("no-matching-disk", "none of the %d disks matches the hints", len(disks))
	}
	if fitting = slices.DeleteFunc(fitting, func(d agentDisk) bool { return d.Bytes < size }); len(fitting) == 0 {
		return agentDisk{}, failForGood("disk-too-small", "no disk has room for the image's %d bytes", size)
	}
	return slices.MinFunc(fitting, func(a, b agentDisk) int { return cmp.Compare(a.Bytes, b.Bytes) }), nil
}

func (a *agent) erase(ctx context.Context, job eraseJob) error {
	m := a.m
	disks := a.disks(m.has(DriveSlow))
	if slices.ContainsFunc(job.Expected, func(d agentDisk) bool { return !slices.ContainsFunc(disks, d.sameAs) }) {
		a.print(ctx, "waiting for a disk")
		sleep(ctx, m.config.Timing.Glitch)
	}
	disks = a.disks(false)
	if err := a.announce(ctx, agentReport{Phase: phaseErasing, Disks: disks}); err != nil {
		return err
	}
	a.print(ctx, "erasing every disk")
	m.do(ctx, func() {
		// The marks spoil every OS, long before the data is gone.
		for _, disk := range disks {
			m.disk.drives[disk.drive].os = nil
		}
	})
	if err := a.advance(ctx, func(int) error { return nil }); err != nil {
		return err
	}
	var erasures []erasure
	m.do(ctx, func() {
		for i, disk := range disks {
			done := erasure{Disk: disk, Method: "nvme-sanitize"}
			if i == len(disks)-1 && m.bmc.faults.strikes(EraseFails) {
				done.Error = "a mark is still there after the erase"
			} else {
				done.Marks = eraseMarks
				m.disk.erase(disk.drive)
			}
			erasures = append(erasures, done)
		}
	})
	return a.finish(ctx, agentReport{
		Phase: phaseErased, Percent: 100, Disks: disks, Erasures: erasures, Facts: a.facts(disks),
	})
}
