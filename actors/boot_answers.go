package actors

import (
	"hash/maphash"
	"sync/atomic"

	"example.com/reeve/actors/lifecycle"
)

// bootAnswers holds recent cached boot answers. A fleet has few kinds, and a shared one stays in the CPU's cache.
type bootAnswers [256]atomic.Pointer[lifecycle.CachedBootAnswer]

// share gives an equal answer that other hosts have, if there is one.
func (s *bootAnswers) share(answer *lifecycle.CachedBootAnswer) *lifecycle.CachedBootAnswer {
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

// shortName is a copy of a host's name that needs no pointer. It is empty if the name does not fit.
type shortName struct {
	length uint8
	bytes  [31]byte
}

func shorten(name string) (short shortName) {
	if len(name) <= len(short.bytes) {
		short.length = uint8(copy(short.bytes[:], name))
	}
	return short
}

// nameAtHand copies the name out of the mailbox, which is quicker than to fetch it from wherever it lies.
func (b *mailbox) nameAtHand() string {
	if b.short.length == 0 {
		return b.name
	}
	return string(b.short.bytes[:b.short.length])
}
