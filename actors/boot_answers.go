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
	slot := &s[maphash.Comparable(answerSeed, *answer)%uint64(len(s))]
	if known := slot.Load(); known != nil && *known == *answer {
		return known
	}
	slot.Store(answer)
	return answer
}

var answerSeed = maphash.MakeSeed()
