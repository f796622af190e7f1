package actors_test

import (
	"testing"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func (b *bubble) countHosts(hosts int, counts func(lifecycle.Host) bool) (count int) {
	for n := range hosts {
		if counts(b.stored(n)) {
			count++
		}
	}
	return count
}

func TestHostsThatComeUpTogetherHaveTheirFactsReadInTurn(t *testing.T) {
	const hosts, perSecond = 200, 10
	inBubble(t, hosts, func(b *bubble) {
		if read := b.countHosts(hosts, func(h lifecycle.Host) bool { return h.FactsRead }); read != hosts {
			b.t.Fatalf("only %d new hosts were read at once", read)
		}
		b.Env().PowerPollInterval, b.Env().BootTimeout = time.Second, 10*time.Second
		on := lifecycle.Configure{HostFields: spec.HostFields{DesiredPower: spec.Some(spec.DesiredOn)}}
		for n := range hosts {
			if _, err := b.Ask(b.t.Context(), actors.Request{Host: hostName(n), Message: on}); err != nil {
				b.t.Fatal(err)
			}
		}
		read := 0
		for range 60 {
			b.pass(time.Second)
			before := read
			read = b.countHosts(hosts, func(h lifecycle.Host) bool { return !h.FactsReadUpAt.IsZero() })
			// A second's worth may have been saved up.
			if read-before > 2*perSecond {
				b.t.Fatalf("%d hosts were read in one second", read-before)
			}
		}
		if read != hosts {
			b.t.Errorf("after a minute, %d of %d hosts have been read", read, hosts)
		}
	})
}
