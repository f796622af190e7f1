package disk

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/reeve/boot/agent/protocol"
)

// ChooseRoot picks the disk for an image that needs so many bytes, or zero if that is not known. Of the disks that
// match the hints it is the last image's, else the smallest that is large enough. Its error is a [protocol.Failure].
func (s System) ChooseRoot(disks []protocol.Disk, job protocol.ImageJob, needed int64) (protocol.Disk, error) {
	devices, err := s.devices()
	if err != nil {
		return protocol.Disk{}, protocol.FailRetryable(protocol.DiskError, "%v", err)
	}
	var matching []protocol.Disk
	var described []string
	for _, disk := range disks {
		if slices.ContainsFunc(devices, func(d Device) bool { return d.Name == disk.Name && d.ReadOnly }) {
			described = append(described, Describe(disk)+", which is read-only")
			continue
		}
		described = append(described, Describe(disk))
		if Matches(disk, job.RootDisk) {
			matching = append(matching, disk)
		}
	}
	has := "the machine has " + cmp.Or(strings.Join(described, "; "), "no disk that the agent can see")
	if len(matching) == 0 {
		return protocol.Disk{}, protocol.Fail(protocol.NoMatchingDisk, "%s: %s", noMatch(job.RootDisk), has)
	}

	slices.SortFunc(matching, func(a, b protocol.Disk) int {
		return cmp.Or(cmp.Compare(a.Bytes, b.Bytes), cmp.Compare(a.Path, b.Path))
	})
	switch last, found := lastAmong(matching, job.LastDisk); {
	case found && last.Bytes >= needed:
		return last, nil
	case job.LastDisk == nil || job.LastImageErased:
	case found:
		return protocol.Disk{}, protocol.Fail(protocol.DiskTooSmall,
			"the image needs %s, more than %s, where the last image went; name another root disk: %s",
			formatSize(needed), last.Name, has)
	case Matches(*job.LastDisk, job.RootDisk):
		return protocol.Disk{}, protocol.Fail(protocol.NoMatchingDisk,
			"the last image went to %s, which is gone; name another root disk by its serial or WWN: %s",
			Describe(*job.LastDisk), has)
	}
	if i := slices.IndexFunc(matching, func(disk protocol.Disk) bool { return disk.Bytes >= needed }); i >= 0 {
		return matching[i], nil
	}
	return protocol.Disk{}, protocol.Fail(protocol.DiskTooSmall,
		"the image needs %s, more than any disk that could be the root disk: %s", formatSize(needed), has)
}

func lastAmong(disks []protocol.Disk, last *protocol.Disk) (protocol.Disk, bool) {
	for _, same := range []func(a, b protocol.Disk) bool{sameInPlace, Same} {
		for _, disk := range disks {
			if last != nil && same(disk, *last) {
				return disk, true
			}
		}
	}
	return protocol.Disk{}, false
}

// Matches says whether the hints let a disk be the root disk.
func Matches(disk protocol.Disk, hints protocol.RootDiskHints) bool {
	fold := func(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }
	serial, wwn := fold(hints.Serial), fold(hints.WWN)
	return (serial == "" || serial == fold(disk.Serial)) &&
		(wwn == "" || disk.WWN != "" && plainWWN(wwn) == disk.WWN) &&
		strings.Contains(fold(disk.Model), fold(hints.Model)) &&
		disk.Bytes>>30 >= int64(hints.MinGiB) &&
		(hints.Rotational == nil || *hints.Rotational == disk.Rotational) &&
		(!disk.Removable || serial != "" || wwn != "")
}

func noMatch(hints protocol.RootDiskHints) string {
	var said []string
	for _, hint := range [][2]string{{"serial", hints.Serial}, {"wwn", hints.WWN}, {"model", hints.Model}} {
		if hint[1] != "" {
			said = append(said, fmt.Sprintf("%s=%q", hint[0], hint[1]))
		}
	}
	if hints.MinGiB != 0 {
		said = append(said, fmt.Sprintf("minGiB=%d", hints.MinGiB))
	}
	if hints.Rotational != nil {
		said = append(said, fmt.Sprintf("rotational=%t", *hints.Rotational))
	}
	if len(said) == 0 {
		return "there is no fixed disk to write to"
	}
	return "no disk matches the hints " + strings.Join(said, ", ")
}
