package lifecycle

import (
	"net/netip"

	"example.com/reeve/actors/spec"
)

// CachedBootAnswer is what every boot request of a host gets until its record or the pause changes.
// It does not name the host, so that hosts can share one.
type CachedBootAnswer struct {
	answer BootAnswer
	// restricted is the host's spec, if that limits where requests may come from.
	restricted *spec.Host
	paused     bool
}

// CacheBootAnswer gives nil if a boot request would change the host, or if its answer depends on the time.
func CacheBootAnswer(host *Host, env Env) *CachedBootAnswer {
	if host.attempting() || host.StateProgress.Sequence.running() || host.watchesForBootLoop() {
		return nil
	}
	trial := turn{Host: *host, env: env, now: env.Now}
	answer := trial.answerHost(netip.Addr{})
	if len(trial.events) > 0 || !trial.SameRecord(host) {
		return nil
	}
	cached := &CachedBootAnswer{answer: answer, paused: env.Paused}
	if len(host.Spec.BootAddresses) > 0 {
		cached.restricted = host.Spec
	}
	return cached
}

// Holds says whether there is an answer, and it was made under the same pause.
func (c *CachedBootAnswer) Holds(paused bool) bool { return c != nil && c.paused == paused }

// For gives the answer to one request, unless that needs a turn.
func (c *CachedBootAnswer) For(host string, source netip.Addr, paused bool) (BootAnswer, bool) {
	if !c.Holds(paused) || c.restricted != nil && !c.restricted.BootsFrom(source) {
		return BootAnswer{}, false
	}
	answer := c.answer
	answer.Host = host
	return answer, true
}
