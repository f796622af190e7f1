package image

import (
	"context"
	"fmt"
	"os"

	"example.com/reeve/boot/agent/fat"
	"example.com/reeve/boot/agent/layout"
	"example.com/reeve/boot/agent/protocol"
)

// Machine is what is to boot the image.
type Machine struct {
	Arch     protocol.Arch
	Firmware protocol.Firmware
}

// Target is a disk.
type Target struct {
	// File is a block device or a regular file, open for reading and writing.
	File       *os.File
	Bytes      int64
	SectorSize int
}

// Job is what Write needs.
type Job struct {
	Target  Target
	Machine Machine
	Seed    Seed
	// Progress, if set, is called with each new percentage, by one goroutine at a time.
	Progress func(percent int)
	// BeforeBootable, if set, is called when all but the partition tables is on the disk and has been checked. If it
	// fails, the disk stays unbootable and Write returns its error.
	BeforeBootable func(context.Context) error
}

// Result is what has been written.
type Result struct {
	// Loader is set under UEFI.
	Loader *Loader
	// Warnings are sentences for the tenant.
	Warnings []string
}

// Loader is what a UEFI boot entry needs.
type Loader struct {
	// Partition is the ESP's number, from 1.
	Partition int
	// StartLBA and Sectors are the ESP's, in the disk's sectors.
	StartLBA, Sectors uint64
	// GUID is the ESP's own, in the byte order of a GPT and a device path. It is zero on a disk with only an MBR,
	// which is named by its MBRSignature.
	GUID         [16]byte
	MBRSignature uint32
	// Path is such as \EFI\debian\shimx64.efi.
	Path string
	// FoundByDefault says that the disk has a loader at the path that firmware tries without a boot entry.
	FoundByDefault bool
}

// Write puts the image on a disk. It begins with [Image.CheckMachine] and [Image.CheckDisk].
func (i *Image) Write(ctx context.Context, job Job) (Result, error) {
	disk, restore, err := openDevice(job.Target)
	if err != nil {
		return Result{}, err
	}
	defer restore()
	return i.write(ctx, disk, job)
}

func (i *Image) write(ctx context.Context, disk device, job Job) (Result, error) {
	if err := i.CheckMachine(job.Machine); err != nil {
		return Result{}, err
	}
	if err := i.CheckDisk(job.Target.Bytes, job.Target.SectorSize, job.Seed); err != nil {
		return Result{}, err
	}
	if ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	if i.used {
		return Result{}, protocol.Fail(protocol.AgentError, "the image must be opened again to be written again")
	}
	i.used = true
	defer i.stream.endWith(ctx)()
	progress := percentages(job.Progress)
	progress(0, 1)
	diskSize := job.Target.Bytes - job.Target.Bytes%i.table.SectorSize
	seedStart := i.table.SeedStart(diskSize, job.Seed.size())

	if err := destroyTables(disk, diskSize, i.table.SectorSize); err != nil {
		return Result{}, err
	}
	contents, err := i.copyAndCheck(ctx, disk, seedStart, job.Machine, progress)
	if err != nil {
		return Result{}, err
	}
	early, last, err := contents.WithSeed(diskSize, job.Seed.size())
	if err != nil {
		return Result{}, err
	}
	seed := layout.Patch{Offset: seedStart, Data: fat.Make(layout.SeedLabel, job.Target.SectorSize, job.Seed.files())}
	if err := apply(disk, append(early, seed)...); err != nil {
		return Result{}, err
	}
	progress(1, 1)
	if job.BeforeBootable != nil {
		if err := job.BeforeBootable(ctx); err != nil {
			return Result{}, err
		}
	}
	if ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	for _, patch := range last {
		if err := apply(disk, patch); err != nil {
			return Result{}, err
		}
	}
	return i.result(contents, job), nil
}

// destroyTables takes the backup GPT's header first, since firmware would recover from it. Until the first sectors
// are gone too, the old OS is whole.
func destroyTables(disk device, diskSize, sectorSize int64) error {
	for _, span := range []struct{ offset, length int64 }{
		{diskSize - sectorSize, sectorSize},
		{0, 2 * sectorSize},
		// RAID and ZFS keep labels at the end, by which the new OS would take the disk for a member.
		{diskSize - layout.Margin, layout.Margin},
	} {
		if err := apply(disk, layout.Patch{Offset: span.offset, Data: make([]byte, span.length)}); err != nil {
			return err
		}
	}
	return nil
}

// copyAndCheck makes the checks that need the whole image.
func (i *Image) copyAndCheck(
	ctx context.Context, disk device, limit int64, machine Machine, progress func(done, total int64),
) (*layout.Contents, error) {
	size, err := i.copyTo(ctx, disk, limit, progress)
	if err != nil {
		return nil, err
	}
	if err := i.stream.finish(); err != nil {
		return nil, err
	}
	if err := i.checkWhole(size); err != nil {
		return nil, err
	}
	i.size, i.sizeKnown = size, true
	contents, err := i.table.ReadContents(disk)
	if err != nil {
		return nil, err
	}
	return contents, contents.CheckMachine(machine.Arch, machine.Firmware)
}

// apply writes and flushes.
func apply(disk device, patches ...layout.Patch) error {
	for _, patch := range patches {
		if err := disk.write(patch.Data, patch.Offset); err != nil {
			return err
		}
	}
	return disk.flush()
}

func (i *Image) result(contents *layout.Contents, job Job) (result Result) {
	if loader, byDefault := contents.Loader(job.Machine.Arch); job.Machine.Firmware == protocol.UEFI {
		esp, sectorSize := loader.Partition, i.table.SectorSize
		result.Loader = &Loader{
			Partition: esp.Number, StartLBA: uint64(esp.Start / sectorSize), Sectors: uint64(esp.Size / sectorSize),
			GUID: esp.GUID, MBRSignature: i.table.MBRSignature(), Path: loader.Path, FoundByDefault: byDefault,
		}
	}
	for _, old := range contents.OldSeeds {
		warning := "The image's own CIDATA partition, number %d, was removed, so that cloud-init reads this instance's seed."
		if contents.BootsFrom(old) {
			warning = "The image boots from partition %d, which is labelled CIDATA, so cloud-init may take it for the seed."
		}
		result.Warnings = append(result.Warnings, fmt.Sprintf(warning, old.Number))
	}
	if reach := i.table.Reach(); job.Target.Bytes > reach {
		result.Warnings = append(result.Warnings, fmt.Sprintf(
			"The image has an MBR, which reaches only the first %d GiB of the disk's %d GiB. An image with a GPT uses all.",
			roundUp(reach, 1<<30)>>30, job.Target.Bytes>>30))
	}
	return result
}
