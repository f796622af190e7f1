package run

import (
	"context"
	"fmt"
	"slices"

	"example.com/reeve/boot/agent/disk"
	"example.com/reeve/boot/agent/erase"
	"example.com/reeve/boot/agent/protocol"
)

// eraseRounds bounds the erases of disks that came during the one before.
const eraseRounds = 3

func (s *session) erase(ctx context.Context, job protocol.EraseJob) error {
	pending, err := s.awaitExpected(ctx, job.Expected)
	if err != nil {
		return err
	}
	var seen []protocol.Disk
	var erasures []protocol.Erasure
	for round := 1; round == 1 || len(pending) > 0; round++ {
		if round > eraseRounds {
			return protocol.FailRetryable(protocol.DiskError, "further disks keep appearing, such as %s",
				disk.Describe(pending[0]))
		}
		if seen, err = withinLimit(slices.Concat(seen, pending), nil); err != nil {
			return err
		}
		if err := s.reporter.ask(ctx, protocol.Report{Phase: protocol.Erasing, Disks: seen}); err != nil {
			return err
		}
		for _, next := range pending {
			s.log.Info("Erasing " + disk.Describe(next))
		}
		erasures = append(erasures, erase.All(ctx, s.Disks, pending, s.reporter.progress)...)
		present, err := s.settledDisks(ctx)
		if err != nil {
			return err
		}
		pending = disk.Missing(present, seen)
	}
	for _, erasure := range erasures {
		if erasure.Error != "" {
			s.log.Error(erasure.Disk.Name + " is not erased: " + erasure.Error)
		} else {
			s.log.Info(fmt.Sprintf("%s is erased by %s, and %d marks are gone",
				erasure.Disk.Name, erasure.Method, erasure.Marks))
		}
	}
	return s.reporter.ask(ctx, protocol.Report{
		Phase: protocol.Erased, Percent: 100, Disks: seen, Erasures: erasures, Facts: s.lastFacts(ctx),
	})
}
