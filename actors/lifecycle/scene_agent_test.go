package lifecycle_test

import (
	"errors"
	"slices"

	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// In these steps the test speaks for the agent.

const agentsRun = "run-1"

// imageServed brings an instance of an image to where its machine boots the agent.
func (s *scene) imageServed(completion Completion) {
	s.t.Helper()
	s.free()
	s.do(allocate("a", InstanceSpec{Image: debian, Completion: completion}))
	s.reach(AssignedWaitingForProvisioningComplete)
	equal(s, s.boots(RunScript).Agent, true)
	s.log = nil
}

func (s *scene) hello(disks ...Disk) AgentHello {
	return AgentHello{Token: s.token, Source: machineAddress, Run: agentsRun, MACs: []spec.MAC{machineMAC}, Disks: disks}
}

func (s *scene) greets(disks ...Disk) *AgentTask {
	s.t.Helper()
	s.do(s.hello(disks...))
	return s.agentAnswer.Task
}

func (s *scene) agentReport(phase Phase, percent int) AgentReport {
	return AgentReport{
		Token: s.token, Run: agentsRun, Progress: Progress{Phase: phase, Percent: percent}, RootDisk: machineDisks[1],
	}
}

// reports goes through phases, none of which may be held.
func (s *scene) reports(phases ...Phase) {
	s.t.Helper()
	for _, phase := range phases {
		s.do(s.agentReport(phase, 0))
		equal(s, s.agentAnswer, AgentAnswer{})
		s.referee.attempt.imageOnDisk = phase == PhaseFinishing || phase == PhaseInstalled
	}
}

// isDismissed checks that the agent may not go on, and whether it is to restart the machine.
func (s *scene) isDismissed(report AgentReport, restart bool) {
	s.t.Helper()
	err := s.attempt(report)
	refusal, _ := errors.AsType[*spec.RequestError](err)
	equal(s, err != nil && refusal.Code == spec.CodeStaleToken || err == nil && s.agentAnswer.Stop != "", true)
	equal(s, err == nil && s.agentAnswer.Restart, restart)
}

func (s *scene) failure(failure AgentFailure) AgentReport {
	report := s.agentReport(PhaseFailed, 0)
	report.Failure = failure
	return report
}

func (s *scene) isHeldAt(phase Phase) {
	s.t.Helper()
	s.do(s.agentReport(phase, 0))
	equal(s, s.agentAnswer.Hold, true)
}

func (s *scene) writingImage(completion Completion) {
	s.t.Helper()
	s.imageServed(completion)
	s.greets(machineDisks...)
	s.reports(PhaseWriting)
}

func (s *scene) runningImage() {
	s.t.Helper()
	s.writingImage("")
	s.reports(PhaseFinishing, PhaseInstalled)
	s.pass(soon)
	s.signal(SignalPhoneHome)
	s.readyOn(EvidencePhoneHome)
	s.log = nil
}

// erasing has the agent begin an erase that has been armed.
func (s *scene) erasing(disks ...Disk) *AgentTask {
	s.t.Helper()
	s.reach(ReleasingErasing)
	s.boots(RunScript)
	task := s.greets(disks...)
	begun := s.agentReport(PhaseErasing, 0)
	begun.Disks = disks
	s.do(begun)
	equal(s, s.agentAnswer, AgentAnswer{})
	return task
}

func (s *scene) erasedReport(disks ...Disk) AgentReport {
	report := s.agentReport(PhaseErased, 100)
	report.Disks = disks
	for _, disk := range disks {
		if drive := slices.Index(machineDisks, disk); drive >= 0 {
			s.dataOn[drive] = ""
		}
		report.Erasures = append(report.Erasures, Erasure{Disk: disk, Method: "overwrite", Marks: 64})
	}
	return report
}

func (s *scene) erases(disks ...Disk) {
	s.t.Helper()
	s.erasing(disks...)
	s.do(s.erasedReport(disks...))
}
