package lifecycle

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// AgentJob is what an attempt boots the agent for.
type AgentJob string

// The jobs.
const (
	ImageJob   AgentJob = "image"
	EraseJob   AgentJob = "erase"
	InspectJob AgentJob = "inspect"
)

// AgentState is the agent's part of an attempt. It is zero in an attempt that runs a script.
type AgentState struct {
	Job AgentJob `json:"job,omitzero"`
	// Run names the boot of the agent that has asked for the job since the last serve.
	Run string `json:"run,omitzero"`
	// Erasing counts the disks of that run's erase.
	Erasing int `json:"erasing,omitzero"`
	// RootDisk is what all of the attempt's runs have left on the disk.
	RootDisk RootDiskState `json:"rootDisk,omitzero"`
}

func (a *Attempt) bootsAgent() bool { return a.Agent.Job != "" }

func (a *Attempt) awaitsAgent() bool { return a.bootsAgent() && !a.Installed }

// AgentAnswer is the reply to an [AgentHello] or an [AgentReport] that was not refused.
type AgentAnswer struct {
	// Stop is why the agent must do nothing; it is empty if the job stands.
	Stop string
	// Restart has a stopped agent restart the machine, into whatever its disk holds.
	Restart bool
	// Hold keeps the agent from the step that it has announced.
	Hold bool
	// Task answers a hello.
	Task *AgentTask
}

// AgentTask is all that the agent needs for its job.
type AgentTask struct {
	Job       AgentJob
	MACs      []spec.MAC
	Heartbeat time.Duration

	Image    *Image
	RootDisk RootDiskHints
	LastDisk *Disk
	// LastImageErased says that the host has been clean since its last image.
	LastImageErased bool
	// Expected is the disks that the agent has shown before. It waits for them, or says nothing of the disks.
	Expected []Disk
}

// AgentHello is the agent asking for its job.
type AgentHello struct {
	Token  spec.Secret
	Source netip.Addr
	// OtherProtocol says that the agent speaks another version, so nothing else that it says is read.
	OtherProtocol bool
	Run           string
	MACs          []spec.MAC
	Disks         []Disk
	// Facts is nil from an agent that sends none.
	Facts *driver.Facts
}

// Kind names the message.
func (AgentHello) Kind() string { return "agent-hello" }

func (m AgentHello) apply(t *turn) *spec.RequestError {
	attempt, err := t.agentsAttempt(m.Token)
	if err != nil {
		return err
	}
	switch {
	case !t.jobStands(attempt):
		t.dismissAgent(jobHasEnded)
		return nil
	case m.OtherProtocol:
		t.stopAgent(ReasonAgentVersion,
			"the agent's boot files are those of another version of Reeve; an operator must run: reeve agent build")
		return nil
	case !slices.ContainsFunc(m.MACs, func(mac spec.MAC) bool { return slices.Contains(t.Spec.MACs, mac) }):
		t.stopAgent(ReasonWrongMachine,
			"the agent runs on a machine that has none of the host's MACs, so no disk was touched")
		return nil
	case attempt.Agent.Run != "" && (attempt.Agent.Run != m.Run || attempt.Progress.Phase != PhasePreparing),
		attempt.Reports > 0:
		return wrongState("the job has already been begun in this serve")
	}
	t.hearAgent(attempt, Progress{Phase: PhasePreparing})
	if attempt.Agent.Run == "" {
		t.rememberDisks(cleanDisks(m.Disks))
		t.seenAt(m.Source)
		// Some disks show only a while after the boot.
		t.takeAgentFacts(m.Facts, false)
		attempt.Agent.Run, attempt.Progress = m.Run, Progress{Phase: PhasePreparing}
		t.emitForTenant(Event{
			Kind: EventProgress, Message: fmt.Sprintf("the agent is running, and sees %s", countOf(len(m.Disks), "disk")),
		})
	}
	t.agent.Task = t.agentTask(attempt.Agent.Job)
	return nil
}

func (t *turn) takeAgentFacts(facts *driver.Facts, complete bool) {
	if facts != nil {
		t.takeFacts(FromAgent, *facts, complete)
	}
}

func (t *turn) agentTask(job AgentJob) *AgentTask {
	task := &AgentTask{Job: job, MACs: t.Spec.MACs, Heartbeat: t.env.agentSilence() / heartbeatsInSilence}
	for _, known := range t.Disks.List() {
		task.Expected = append(task.Expected, known.Disk)
		if job == ImageJob && known.HasImage {
			task.LastDisk, task.LastImageErased = &known.Disk, known.ImageErased
		}
	}
	if job == ImageJob {
		task.Image, task.RootDisk = t.Instance.Spec.imageOfAttempt(), t.Instance.Spec.RootDisk
	}
	return task
}

// agentsAttempt finds the attempt of an agent's token. It may have ended.
func (t *turn) agentsAttempt(token spec.Secret) (*Attempt, *spec.RequestError) {
	purpose, err := t.purposeOfToken(token)
	if err != nil {
		return nil, err
	}
	if attempt := purpose.attempt(&t.Host); attempt.bootsAgent() && attempt.Serves > 0 {
		return attempt, nil
	}
	return nil, &spec.RequestError{Code: spec.CodeStaleToken, Message: "this attempt has not booted the agent"}
}

const jobHasEnded = "the attempt is not waiting for the agent"

func (t *turn) jobStands(attempt *Attempt) bool { return attempt == t.RunningAttempt() && t.serving() }

// dismissAgent ends the agent's work. An instance gets back whatever its disk still holds. A host that was to be
// erased must not start its old OS, and one that Reeve is restarting needs no help with that.
func (t *turn) dismissAgent(why string) {
	t.agent = AgentAnswer{Stop: why, Restart: t.Lock == nil && t.instanceIsAtRest()}
}

func (h *Host) instanceIsAtRest() bool {
	return h.State == AssignedReady || h.State == Failed && h.HasInstance()
}

// stopAgent fails the attempt at once.
func (t *turn) stopAgent(reason Reason, message string) {
	t.carryOut(t.failAttempt(reason, message, ""))
	t.dismissAgent(message)
}
