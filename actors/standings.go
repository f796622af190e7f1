package actors

import (
	"hash/maphash"
	"sync/atomic"

	"example.com/reeve/actors/lifecycle"
)

// standings holds recent standing answers. A fleet has few kinds, and a shared one stays in the CPU's cache.
type standings [256]atomic.Pointer[lifecycle.StandingAnswer]

// share gives an equal answer that other hosts have, if there is one.
func (s *standings) share(answer *lifecycle.StandingAnswer) *lifecycle.StandingAnswer {
	if answer == nil {
		return nil
	}
	slot := &s[maphash.Comparable(hostSeed, *answer)%uint64(len(s))]
	if known := slot.Load(); known != nil && *known == *answer {
		return known
	}
	slot.Store(answer)
	return answer
}
