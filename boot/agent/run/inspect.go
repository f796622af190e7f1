package run

import (
	"context"
	"fmt"
	"strings"
	"time"

	"example.com/reeve/boot/agent/protocol"
)

// inspectTimeout is how long an inspection waits for its reading.
const inspectTimeout = time.Minute

func (s *session) inspect(ctx context.Context, job protocol.InspectJob) error {
	if err := s.reporter.ask(ctx, protocol.Report{Phase: protocol.Inspecting}); err != nil {
		return err
	}
	listenTime := time.Duration(job.ListenMillis) * time.Millisecond
	listenUntil := time.Now().Add(listenTime)
	// Disks that cannot be listed are an unknown fact, and no failure.
	if _, err := s.awaitExpected(ctx, job.Expected); err != nil {
		s.log.Warn("The disks cannot be listed", "error", err)
	}
	s.log.Info(fmt.Sprintf("Listening up to %s for the switches", listenTime))
	unheard, settled := s.Switches.Unheard()
	for (len(unheard) > 0 || !settled) && time.Now().Before(listenUntil) {
		s.reporter.progress(int(100 - 100*time.Until(listenUntil)/listenTime))
		if err := sleep(ctx, time.Second); err != nil {
			return err
		}
		unheard, settled = s.Switches.Unheard()
	}
	facts := s.freshFacts(ctx, inspectTimeout)
	if facts == nil {
		return protocol.FailRetryable(protocol.AgentError, "the agent could not read the hardware; a driver may hang")
	}
	if len(unheard) > 0 {
		facts.Unread = append(facts.Unread, fmt.Sprintf("no switch was heard on %s in %s: "+
			"the switch sends no LLDP, or the card's firmware keeps it", strings.Join(unheard, ", "), listenTime))
	}
	for _, sentence := range facts.Unread {
		s.log.Warn("Unknown, since " + sentence)
	}
	disks, _ := withinLimit(s.Disks.List()) // The facts say why there are none.
	s.log.Info("The machine is inspected")
	return s.reporter.ask(ctx, protocol.Report{Phase: protocol.Inspected, Percent: 100, Disks: disks, Facts: facts})
}
