package run

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"example.com/reeve/boot/agent/protocol"
)

// factsTimeout is how long the end of an install or an erase waits for a reading, which takes milliseconds unless a
// driver hangs.
const factsTimeout = time.Second

// Switches is what has been heard by LLDP, as lldp.Listener has it.
type Switches interface {
	StartAllPorts()
	Heard() map[string]protocol.SwitchPort
	Unheard() (ports []string, settled bool)
}

// readFacts reads in the background. The channel is closed without facts if the reading has crashed.
func (s *session) readFacts() <-chan *protocol.Facts {
	read := make(chan *protocol.Facts, 1)
	go func() {
		defer close(read)
		defer func() {
			if cause := recover(); cause != nil {
				s.log.Warn("The hardware cannot be read", "error", cause)
			}
		}()
		read <- new(s.Facts())
	}()
	return read
}

// freshFacts gives nil if the reading fails or times out.
func (s *session) freshFacts(ctx context.Context, timeout time.Duration) *protocol.Facts {
	select {
	case facts := <-s.readFacts():
		return s.withSwitches(facts)
	case <-time.After(timeout):
	case <-ctx.Done():
	}
	return nil
}

// earlyFacts gives the reading that began at the start, if it has ended. A slow controller may not have shown all its
// disks by then, and they must not be taken for lost.
func (s *session) earlyFacts() *protocol.Facts {
	select {
	case facts, ended := <-s.firstReading:
		if ended {
			facts.Disks, s.firstFacts = nil, facts
		}
	default:
	}
	return s.withSwitches(s.firstFacts)
}

// lastFacts is for the report that ends an install or an erase.
func (s *session) lastFacts(ctx context.Context) *protocol.Facts {
	if facts := s.freshFacts(ctx, factsTimeout); facts != nil {
		return facts
	}
	return s.earlyFacts()
}

// withSwitches gives a copy.
func (s *session) withSwitches(facts *protocol.Facts) *protocol.Facts {
	if facts == nil {
		return nil
	}
	whole, heard := *facts, s.Switches.Heard()
	whole.NICs = slices.Clone(facts.NICs)
	for i, nic := range whole.NICs {
		whole.NICs[i].Switch = heard[nic.Name]
	}
	return &whole
}

// fitFacts takes parts out of a request's facts, the least needed first, until Reeve would take the request.
func fitFacts[Request protocol.Hello | protocol.Report](request *Request, facts **protocol.Facts) {
	for _, part := range []struct {
		name string
		drop func(*protocol.Facts)
	}{
		{"firmware versions", func(f *protocol.Facts) { f.Firmware = nil }},
		{"network ports", func(f *protocol.Facts) { f.NICs = nil }},
		{"disks", func(f *protocol.Facts) { f.Disks = nil }},
	} {
		if *facts == nil || fits(request) {
			return
		}
		part.drop(*facts)
		(*facts).Unread = append(slices.Clip((*facts).Unread), "the agent's report has no room for the "+part.name)
	}
	if !fits(request) {
		*facts = nil
	}
}

func fits[Request protocol.Hello | protocol.Report](request *Request) bool {
	body, err := json.Marshal(request)
	return err == nil && protocol.WithinLimits(body)
}
