package run

import (
	"context"
	"slices"
	"strings"
	"time"

	"example.com/reeve/boot/agent/disk"
	"example.com/reeve/boot/agent/protocol"
)

const (
	// settleTime is how long the list of disks must stay the same. A controller shows its disks one by one.
	settleTime = 2 * time.Second
	// diskTimeout is how long a disk that should be there is waited for.
	diskTimeout = time.Minute
)

// settledDisks gives the disks once none comes or goes, or as they are after diskTimeout.
func (s *session) settledDisks(ctx context.Context) ([]protocol.Disk, error) {
	deadline := time.Now().Add(diskTimeout)
	disks, err := s.Disks.List()
	for time.Now().Before(deadline) {
		if err := sleep(ctx, settleTime); err != nil {
			return nil, err
		}
		last := disks
		if disks, err = s.Disks.List(); err == nil && slices.Equal(disks, last) {
			break
		}
	}
	return withinLimit(disks, err)
}

// awaitDisks gives the disks once awaited names nothing more, or as they are after diskTimeout.
func (s *session) awaitDisks(ctx context.Context, awaited func([]protocol.Disk) string) ([]protocol.Disk, error) {
	disks, err := withinLimit(s.Disks.List())
	if err != nil || awaited(disks) == "" {
		return disks, err
	}
	s.log.Info("Waiting up to a minute for " + awaited(disks))
	for deadline := time.Now().Add(diskTimeout); err == nil && awaited(disks) != "" && time.Now().Before(deadline); {
		disks, err = s.settledDisks(ctx)
	}
	return disks, err
}

// awaitExpected gives the disks once none of the expected is missing, or as they are after diskTimeout.
func (s *session) awaitExpected(ctx context.Context, expected []protocol.Disk) ([]protocol.Disk, error) {
	return s.awaitDisks(ctx, func(present []protocol.Disk) string {
		var names []string
		for _, missing := range disk.Missing(expected, present) {
			names = append(names, disk.Describe(missing))
		}
		return strings.Join(names, "; ")
	})
}

// diskMayCome is for a job that does not wait for the expected disks.
func (s *session) diskMayCome(expected []protocol.Disk) bool {
	present, _ := s.Disks.List() // All are then missing.
	return time.Since(s.began) < diskTimeout && len(disk.Missing(expected, present)) > 0
}

func withinLimit(disks []protocol.Disk, err error) ([]protocol.Disk, error) {
	switch {
	case err != nil:
		return nil, protocol.FailRetryable(protocol.DiskError, "%v", err)
	case len(disks) > protocol.MaxDisks:
		return nil, protocol.Fail(protocol.DiskError, "the machine has %d disks, and the limit is %d",
			len(disks), protocol.MaxDisks)
	}
	return disks, nil
}
