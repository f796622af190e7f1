package lifecycle

import (
	"cmp"
	"slices"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// The phases of the agent's jobs. PhaseStarting is the time before the agent has called.
const (
	PhaseStarting    Phase = "starting"
	PhasePreparing   Phase = "preparing"
	PhaseDownloading Phase = "downloading"
	PhaseWriting     Phase = "writing"
	PhaseFinishing   Phase = "finishing"
	PhaseInstalled   Phase = "installed"
	PhaseErasing     Phase = "erasing"
	PhaseErased      Phase = "erased"
	PhaseInspecting  Phase = "inspecting"
	PhaseInspected   Phase = "inspected"
	PhaseFailed      Phase = "failed"
)

// phases gives those that the agent reports in a job, in their order.
func (j AgentJob) phases() []Phase {
	switch j {
	case ImageJob:
		return []Phase{PhasePreparing, PhaseDownloading, PhaseWriting, PhaseFinishing, PhaseInstalled, PhaseFailed}
	case InspectJob:
		return []Phase{PhasePreparing, PhaseInspecting, PhaseInspected, PhaseFailed}
	default:
		return []Phase{PhasePreparing, PhaseErasing, PhaseErased, PhaseFailed}
	}
}

// needsPermission is true of a phase that begins a change to a disk, which a pause or a lock holds back.
func (p Phase) needsPermission() bool {
	return p == PhaseWriting || p == PhaseFinishing || p == PhaseErasing
}

func (p Phase) endsRun() bool {
	return p == PhaseInstalled || p == PhaseErased || p == PhaseInspected || p == PhaseFailed
}

// follows is the phase that must have been stored before this one; empty if any earlier one will do.
func (p Phase) follows() Phase {
	return map[Phase]Phase{PhaseFinishing: PhaseWriting, PhaseInstalled: PhaseFinishing, PhaseErased: PhaseErasing}[p]
}

// AgentReport is the agent saying where it is. Its texts are a machine's, and may hold anything.
type AgentReport struct {
	Token spec.Secret
	Run   string
	Progress

	Disks     []Disk
	RootDisk  Disk
	BIOSDrive int
	Warnings  []string
	Erasures  []Erasure
	Failure   AgentFailure
	// ImageBytes is for the metrics alone.
	ImageBytes int64
	// Facts comes with the phase that ends a job well, and has the switch ports that were heard of by then.
	Facts *driver.Facts
}

// AgentFailure is why the agent has given up.
type AgentFailure struct {
	Reason       Reason
	Message, Log string
	Retryable    bool
}

// Kind names the message.
func (AgentReport) Kind() string { return "agent-report" }

func (m AgentReport) apply(t *turn) *spec.RequestError {
	attempt, err := t.agentsAttempt(m.Token)
	if err != nil {
		return err
	}
	stored, ownRun := attempt.Progress.Phase, m.Run != "" && m.Run == attempt.Agent.Run
	// The agent's restart is Reeve's doing, so it waits for a lock to be lifted.
	t.agent.Hold = m.Phase.needsPermission() && t.held() || m.Phase.endsRun() && t.Lock != nil
	switch repeated := ownRun && stored.endsRun() && m.Phase == stored; {
	case repeated && (stored != PhaseFailed || t.jobStands(attempt)):
		t.Live.Report = &LiveReport{At: t.now, Progress: attempt.Progress}
		return nil
	case !t.jobStands(attempt):
		t.dismissReporter()
		return nil
	}
	phases := attempt.Agent.Job.phases()
	switch step := slices.Index(phases, m.Phase) - slices.Index(phases, stored); {
	case !ownRun || attempt.Reports > 0:
		return wrongState("this boot of the agent is no longer the attempt's")
	case !slices.Contains(phases, m.Phase), step > 0 && cmp.Or(m.Phase.follows(), stored) != stored:
		return wrongState("the phase " + spec.Quoted(string(m.Phase)) + " cannot follow " + string(stored))
	case step < 0 || stored.endsRun():
		// A report that another has overtaken permits nothing.
		t.agent.Hold = true
	case step == 0:
		t.hearAgent(attempt, m.Progress)
		if m.Phase == PhaseErasing {
			t.noteErasing(attempt, m)
		}
	case m.Phase.needsPermission() && t.held():
		t.hearAgent(attempt, t.Progress())
	default:
		t.hearAgent(attempt, m.Progress)
		if stored == PhaseFinishing && m.Phase == PhaseFailed {
			attempt.Agent.RootDisk = RootDiskOverwritten
		}
		attempt.Progress = Progress{Phase: m.Phase}
		t.beginAgentPhase(attempt, m)
	}
	return nil
}

// dismissReporter keeps an agent that is to restart the machine waiting for as long as the host is locked.
func (t *turn) dismissReporter() {
	if t.Lock != nil && t.instanceIsAtRest() {
		t.agent = AgentAnswer{Hold: true}
		return
	}
	t.dismissAgent(jobHasEnded)
}

func (t *turn) beginAgentPhase(attempt *Attempt, m AgentReport) {
	if m.Phase.endsRun() && m.Phase != PhaseFailed {
		t.takeAgentFacts(m.Facts, true)
	}
	switch m.Phase {
	case PhaseDownloading:
		t.emitForTenant(Event{Kind: EventProgress, Message: "the agent is downloading the image"})
	case PhaseWriting:
		t.rememberDisks(cleanDisks(m.Disks))
		t.beginWriting(m.RootDisk.clean())
	case PhaseFinishing:
		attempt.Agent.RootDisk = RootDiskWritten
		t.emitForTenant(Event{Kind: EventProgress, Message: "the image is written, and has the right digest"})
	case PhaseInstalled:
		t.imageInstalled(m)
	case PhaseErasing:
		t.noteErasing(attempt, m)
	case PhaseErased:
		t.carryOut(t.judgeErase(m))
	case PhaseInspected:
		t.carryOut(t.purpose().succeed(t, EvidenceNone))
	case PhaseFailed:
		t.agentFailed(attempt, m.Failure)
	default:
	}
}

// agentFailed leaves a failure that another boot may mend to the serve budget. Any other ends the attempt.
func (t *turn) agentFailed(attempt *Attempt, failure AgentFailure) {
	message := cmp.Or(machineText(failure.Message, attempt.Token), "the agent reported a failure")
	attempt.Reports++
	attempt.LastError = message
	t.emitForTenant(Event{Kind: EventFailureReported, Message: message, Log: logTail(failure.Log, attempt.Token)})
	if failure.Retryable && attempt.Serves < t.env.MaxServes {
		t.voidServe("a failure was reported")
		return
	}
	reason := failure.Reason
	if !slices.Contains(AgentReasons(), reason) {
		reason = ReasonAgentError
	}
	t.carryOut(t.failAttempt(reason, message, ""))
	t.dismissReporter()
}

// The reasons of an agent's failures that the rules give themselves.
const (
	ReasonAgentVersion Reason = "agent-version"
	ReasonWrongMachine Reason = "wrong-machine"
	ReasonAgentError   Reason = "agent-error"
)

// The reasons that the agent names, by what the tenant would have to correct.
var (
	imageReasons = []Reason{
		"image-not-found", "image-unreachable", "download-cut", "wrong-digest",
		"corrupt-image", "not-a-disk-image", "iso-image", "partition-image", "backing-file", "image-exceeds-memory",
		"wrong-architecture", "wrong-boot-mode", "wrong-sector-size", "no-room-for-seed",
	}
	rootDiskReasons = []Reason{"image-exceeds-disk", "no-matching-disk", "disk-too-small", "disk-error"}
)

// AgentReasons gives the reasons with which the agent can end an attempt. They are few, since metrics count by them.
func AgentReasons() []Reason {
	return slices.Concat([]Reason{ReasonAgentVersion, ReasonWrongMachine, ReasonAgentError}, imageReasons, rootDiskReasons)
}
