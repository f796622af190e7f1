package lifecycle

import (
	"cmp"
	"fmt"
	"strings"

	"example.com/reeve/actors/spec"
)

// Erasure is what the agent has done to one disk.
type Erasure struct {
	Disk   Disk
	Method string
	// Marks were written before the erase, and found gone after it.
	Marks       int
	Error, Note string
}

func (e Erasure) checked() bool { return e.Error == "" && e.Method != "" && e.Marks > 0 }

func (e Erasure) describe() string {
	const maxText = 200
	disk := e.Disk.clean().describe()
	if !e.checked() {
		return disk + " was not erased: " + spec.Printable(cmp.Or(e.Error, "nothing was checked"), maxText)
	}
	text := fmt.Sprintf("%s by %s, checked by %d marks", disk, spec.Printable(e.Method, maxBMCWordBytes), e.Marks)
	if e.Note != "" {
		text += " (" + spec.Printable(e.Note, maxText) + ")"
	}
	return text
}

// eraseStallDeadlines is how many provisioning deadlines an erase may at least stay at the same percent. On a large
// disk a percent can take more than an hour.
const eraseStallDeadlines = 3

// noteErasing moves the deadline for as long as the erase advances, since a large disk can take days. Each move needs
// a higher percent than the last, or a further disk, so they end.
func (t *turn) noteErasing(attempt *Attempt, m AgentReport) {
	limit, progress, percent := t.env.ProvisioningDeadline, &t.StateProgress, m.clamped().Percent
	advanced := percent > attempt.Progress.Percent
	if len(m.Disks) > attempt.Agent.Erasing {
		// The percent starts again for a disk that has come late.
		advanced, attempt.Agent.Erasing, attempt.Progress.Percent = true, len(m.Disks), 0
		t.rememberDisks(cleanDisks(m.Disks))
		// A BMC may learn of a drive some time after its host has.
		t.Live.DrivesListed, t.Live.Eager = false, true
		t.emitForOperator(Event{Kind: EventProgress, Message: "the agent is erasing " + countOf(len(m.Disks), "disk")})
	}
	if advanced && progress.HeldAt.IsZero() && progress.Deadline.Sub(t.now) < eraseStallDeadlines*limit {
		attempt.Progress.Percent = percent
		progress.Deadline, progress.DeadlineExtended = t.now.Add((eraseStallDeadlines+1)*limit), false
	}
}

// judgeErase calls the host clean only if every disk that it has ever shown is erased.
func (t *turn) judgeErase(m AgentReport) decision {
	var erased, listed []Disk
	var lines, failed []string
	for _, erasure := range m.Erasures {
		listed, lines = append(listed, erasure.Disk.clean()), append(lines, erasure.describe())
		if erasure.checked() {
			erased = append(erased, erasure.Disk.clean())
		} else {
			failed = append(failed, erasure.describe())
		}
	}
	for _, skipped := range disksNotIn(cleanDisks(m.Disks), listed) {
		listed, failed = append(listed, skipped), append(failed, Erasure{Disk: skipped}.describe())
	}
	t.rememberDisks(listed)
	t.markAfterAgentErase(listed)
	summary := strings.Join(lines, "; ")
	var why string
	switch {
	case len(failed) > 0:
		why = spec.Printable(strings.Join(failed, "; "), spec.MaxMessageBytes)
	case t.missingDrives() != "":
		why = t.missingDrivesMessage()
	case len(erased) == 0:
		why = "the agent sees no disk; if the host has none, mark it clean"
	default:
		return t.erased("the agent has erased " + countOf(len(erased), "disk") + ": " + summary)
	}
	if summary != "" {
		t.emitForOperator(Event{Kind: EventProgress, Message: "the agent's erase has ended: " + summary})
	}
	return fail(ReasonErase, "the disks could not all be erased", why)
}
