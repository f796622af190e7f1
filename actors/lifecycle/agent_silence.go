package lifecycle

import (
	"fmt"
	"time"
)

const (
	maxAgentSilence     = 2 * time.Minute
	heartbeatsInSilence = 12
)

// WaitAgent is the wait for the agent's next word.
const WaitAgent WaitCode = "agent"

// agentSilence is how long a running agent may say nothing.
func (s *Settings) agentSilence() time.Duration { return min(maxAgentSilence, s.BootTimeout) }

// hearAgent notes a sign of life, which outweighs any doubt about the serve.
func (t *turn) hearAgent(attempt *Attempt, progress Progress) {
	t.Live.Report = &LiveReport{At: t.now, Progress: progress.clamped()}
	if !attempt.ServeValid {
		attempt.ServeValid, attempt.AwaitingSince = true, time.Time{}
		t.emitForTenant(Event{Kind: EventProgress, Message: "the agent is running after all, so the serve counts again"})
	}
}

// watchAgent voids the serve of an agent that has gone silent. Its power is cut only after a further boot timeout,
// in which a machine that has crashed comes back by itself, and one that has lost its network may be heard again.
func (t *turn) watchAgent() decision {
	attempt := t.RunningAttempt()
	switch {
	case attempt.Installed && attempt.Completion == CompletionNone:
		attempt.Armed = false
		return t.purpose().succeed(t, EvidenceNone)
	case attempt.Installed || !attempt.ServeValid:
		return keepWaiting()
	}
	heard := latest(attempt.LastServedAt, t.Live.Report.heardAt(), t.listeningSince())
	wait := Wait{
		Code: WaitAgent, Audience: Everyone, Until: heard.Add(t.env.agentSilence()),
		For:  "the agent's next report",
		Then: "take the agent to have crashed, and have it booted again",
	}
	if attempt.Agent.Run == "" {
		wait.Until, wait.For = heard.Add(t.env.BootTimeout), "the agent to boot, and ask for its job"
	}
	if t.now.Before(wait.Until) {
		t.wait(wait)
		return keepWaiting()
	}
	if attempt.Agent.Run != "" {
		attempt.LastError = fmt.Sprintf("the agent went silent in its phase %s", attempt.Progress.Phase)
		t.voidServe(attempt.LastError)
		return keepWaiting()
	}
	attempt.LastError = "the agent never asked for its job; it may lack a driver or firmware for the network card, " +
		"or get no address by DHCP, and says which on the machine's console"
	t.voidServe("the agent did not call")
	return t.restartAttempt(fmt.Sprintf("the agent did not call within %s", t.env.BootTimeout))
}
