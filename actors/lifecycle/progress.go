package lifecycle

import (
	"cmp"
	"time"

	"example.com/reeve/actors/spec"
)

const (
	// MaxPhaseBytes bounds the name of a script's phase.
	MaxPhaseBytes = 64
	// maxStoredPhases is how many of a script's phases are stored in one serve. Later ones are only shown.
	maxStoredPhases = 32
)

// Phase is one of the agent's, or whatever a script has named.
type Phase string

// Progress is how far an attempt has come. Percent is of the phase.
type Progress struct {
	Phase   Phase `json:"phase"`
	Percent int   `json:"percent,omitzero"`
}

func (p Progress) clamped() Progress { return Progress{p.Phase, min(max(p.Percent, 0), 100)} }

// LiveReport is the last word of a served script or agent on its progress.
type LiveReport struct {
	At time.Time
	Progress
}

func (r *LiveReport) heardAt() time.Time {
	if r == nil {
		return time.Time{}
	}
	return r.At
}

// Progress is that of the running attempt; zero if there is none, or its script has told none. A host that was read
// from the store has the phase, and the percent with which that was stored.
func (h *Host) Progress() Progress {
	switch attempt := h.RunningAttempt(); {
	case attempt == nil:
		return Progress{}
	case attempt.bootsAgent() && (!attempt.ServeValid || attempt.Agent.Run == ""):
		return Progress{Phase: PhaseStarting}
	case !attempt.ServeValid:
		return Progress{}
	case h.Live.Report != nil && !(attempt.bootsAgent() && attempt.Installed):
		return h.Live.Report.Progress
	default:
		return attempt.Progress
	}
}

// ScriptProgress is a call to an attempt's progress-url.
type ScriptProgress struct {
	Token spec.Secret
	// Phase stays as it is when it is empty.
	Phase   string
	Percent int
}

// Kind names the message.
func (ScriptProgress) Kind() string { return "progress" }

// apply takes a late call without complaint, since a refusal could end the script that makes it.
func (m ScriptProgress) apply(t *turn) *spec.RequestError {
	purpose, err := t.purposeOfToken(m.Token)
	if err != nil {
		return err
	}
	attempt := purpose.attempt(&t.Host)
	if purpose != t.purpose() || attempt.bootsAgent() || attempt.Serves == 0 {
		return nil
	}
	named := Phase(spec.Printable(machineText(m.Phase, attempt.Token), MaxPhaseBytes))
	progress := Progress{cmp.Or(named, t.Progress().Phase, "running"), m.Percent}.clamped()
	t.Live.Report = &LiveReport{At: t.now, Progress: progress}
	if progress.Phase != attempt.Progress.Phase && attempt.Phases < maxStoredPhases && t.env.CanStore(FormatConditions) {
		attempt.Progress = progress
		attempt.Phases++
		t.emitForTenant(Event{Kind: EventProgress, Message: "the script has reached its phase " + string(progress.Phase)})
	}
	return nil
}
