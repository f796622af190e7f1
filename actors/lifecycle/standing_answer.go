package lifecycle

import "net/netip"

// StandingAnswer is what every boot request of a host gets until its record or the pause changes.
// It does not name the host, so that hosts can share one.
type StandingAnswer struct {
	answer BootAnswer
	// restricted is the host's spec, if that limits where requests may come from.
	restricted *Spec
	paused     bool
}

// Standing gives nil if a boot request would change the host, or if its answer depends on the time.
func Standing(host *Host, env Env) *StandingAnswer {
	if host.attempting() || host.Work.Sequence.running() {
		return nil
	}
	trial := turn{Host: *host, env: env, now: env.Now}
	answer := trial.answerHost(netip.Addr{})
	if len(trial.events) > 0 || !trial.SameRecord(host) {
		return nil
	}
	standing := &StandingAnswer{answer: answer, paused: env.Paused}
	if len(host.Spec.BootAddresses) > 0 {
		standing.restricted = host.Spec
	}
	return standing
}

// Holds says whether there is an answer, and it was made under the same pause.
func (s *StandingAnswer) Holds(paused bool) bool { return s != nil && s.paused == paused }

// For gives the answer to one request, unless that needs a turn.
func (s *StandingAnswer) For(host string, source netip.Addr, paused bool) (BootAnswer, bool) {
	if !s.Holds(paused) || s.restricted != nil && !s.restricted.bootsFrom(source) {
		return BootAnswer{}, false
	}
	answer := s.answer
	answer.Host = host
	return answer, true
}
