package lifecycle_test

import (
	"testing"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

const lastWords = "---[ end Kernel panic - not syncing: No init found ]---"

// recorder has printed lastWords in whichever scope it was last told to record.
type recorder struct{ scope ConsoleScope }

func (r *recorder) LastLines(attempt string) ConsoleLines {
	if attempt != r.scope.Attempt {
		return ConsoleLines{}
	}
	return ConsoleLines{Text: lastWords, InstanceID: r.scope.InstanceID}
}

func (*recorder) Problem() string { return "" }

// recorded registers the host with a console.
func (s *scene) recorded() {
	console, step := &recorder{}, s.step
	s.step = func(host *Host, message Message, env Env) *Outcome {
		env.Console = console
		outcome := step(host, message, env)
		if plan := outcome.Host.ConsolePlan(env); plan.Record && plan.Scope.Attempt != "" {
			console.scope = plan.Scope
		}
		return outcome
	}
	s.enrol(spec.HostFields{
		Maintenance: spec.Some(false), BMC: spec.EndpointFields{Console: spec.Some("ipmi://192.0.2.10")},
	})
	s.reach(Ready)
}

func (s *scene) consolePlan() ConsolePlan { return s.stored.ConsolePlan(s.env()) }

func (s *scene) lastOf(kind EventKind) (last Event) {
	for _, event := range s.events {
		if event.Kind == kind {
			last = event
		}
	}
	return last
}

func TestTheConsolesLastLinesGoToWhoeverMayReadThem(t *testing.T) {
	play(t, []scenario{
		{"an install's to its tenant", func(s *scene) {
			s.recorded()
			s.failedInstall()
			equal(s, s.lastOf(EventFailed).Console.Of(s.id()), lastWords)
			equal(s, Explain(s.stored, s.env()).Console.Of(s.id()), lastWords)
			equal(s, s.stored.RecordsConsole(), false)
			s.do(s.reinstall())
			equal(s, Explain(s.stored, s.env()).Console, ConsoleLines{})
		}},
		{"a panic in place of a guess at why the machine comes back", func(s *scene) {
			s.recorded()
			s.waiting(CompletionPhoneHome)
			for range s.MaxServes {
				s.boots(RunScript)
			}
			s.boots(GoToDisk)
			equal(s, s.stored.Failure.Message, "the script was served 4 times and the machine came back for more; "+
				"its console shows: Kernel panic - not syncing: No init found")
		}},
		{"a rescue's to its tenant", func(s *scene) {
			s.recorded()
			s.running()
			s.do(s.rescue())
			s.reach(AssignedReady)
			equal(s, s.lastOf(EventProblem).Console.Of(s.id()), lastWords)
			equal(s, Explain(s.stored, s.env()).Console.Of(s.id()), lastWords)
			s.do(s.reboot())
			equal(s, Explain(s.stored, s.env()).Console, ConsoleLines{})
		}},
		{"a wipe's to operators only", func(s *scene) {
			s.ReleaseErase = EraseScript
			s.recorded()
			s.running()
			s.do(s.delete())
			s.reach(Failed)
			equal(s, s.lastOf(EventFailed).Console, ConsoleLines{Text: lastWords})
			equal(s, s.stored.Failure.Console, ConsoleLines{Text: lastWords})
		}},
	})
}

func TestWhenTheConsoleIsUsed(t *testing.T) {
	play(t, []scenario{
		{"a tenant sees nothing of what ran before its instance", func(s *scene) {
			s.recorded()
			s.do(desire(spec.DesiredOn))
			s.await("on", func() bool { return s.stored.Power == driver.On })
			s.do(allocate("a", InstanceSpec{Script: tenantScript, Completion: CompletionPhoneHome}))
			plan := s.consolePlan()
			equal(s, plan.Record && plan.Attachable == s.id(), true)
			equal(s, plan.Scope, ConsoleScope{})
			s.awaitWrite(driver.PowerOn)
			hidden := s.runUntil(soon, func() bool { return s.consolePlan().Scope.InstanceID != s.id() })
			equal(s, hidden, false)
			s.is(AssignedWaitingForProvisioningComplete)
		}},
		{"nor by accepting its instance before the machine was off", func(s *scene) {
			s.recorded()
			s.do(desire(spec.DesiredOn))
			s.await("on", func() bool { return s.stored.Power == driver.On })
			s.do(allocate("a", InstanceSpec{Script: tenantScript, Completion: CompletionPhoneHome}))
			s.do(Accept{InstanceID: s.id()})
			equal(s, s.consolePlan().Scope, ConsoleScope{})
			s.do(s.reinstall())
			equal(s, s.consolePlan().Scope, ConsoleScope{})
			s.awaitWrite(driver.PowerOn)
			equal(s, s.consolePlan().Scope.InstanceID, s.id())
		}},
		{"nor of an operator's script, for as long as that runs", func(s *scene) {
			s.recorded()
			s.running()
			for _, once := range []bool{true, false} {
				s.do(SetOverride{Script: "#!ipxe\nshell", Once: once})
				s.boots(RunOverride)
				s.do(ClearOverride{})
				equal(s, s.consolePlan().Scope, ConsoleScope{})
				s.boots(GoToDisk)
				equal(s, s.consolePlan().Scope.InstanceID, s.id())
			}
		}},
		{"nor after a restore, since the host may have a later tenant", func(s *scene) {
			s.recorded()
			s.served(CompletionPhoneHome)
			s.pauseAsRestored()
			equal(s, s.consolePlan().Attachable, "")
			equal(s, s.consolePlan().Scope, ConsoleScope{})
			s.refuses(AttachConsole{InstanceID: s.id()}, spec.CodeWrongState)
			s.do(AttachConsole{})
			s.setPaused(false)
			s.do(AttachConsole{InstanceID: s.id()})
			equal(s, s.consolePlan().Scope.InstanceID, s.id())
		}},
		{"an erase by the BMC is recorded", func(s *scene) {
			s.ReleaseErase = EraseRedfish
			s.recorded()
			s.running()
			s.do(s.delete())
			s.reach(ReleasingErasingDrives)
			plan := s.consolePlan()
			equal(s, plan.Record && plan.Scope.Attempt != "" && plan.Scope.InstanceID == "", true)
		}},
		{"a pause changes nothing, and a lock frees the port", func(s *scene) {
			s.recorded()
			s.served(CompletionPhoneHome)
			plan := s.consolePlan()
			s.setPaused(true)
			s.pass(soon)
			alike(s, s.consolePlan(), plan)
			s.do(Lock{Reason: "repair"})
			equal(s, s.stored.RecordsConsole(), false)
			s.do(Unlock{})
			alike(s, s.consolePlan(), plan)
		}},
		{"not while the BMC is another machine's", func(s *scene) {
			s.recorded()
			s.running()
			equal(s, s.consolePlan().Unusable, "")
			s.serial = "SWAPPED"
			s.await("the doubt", func() bool { return s.consolePlan().Unusable != "" })
			s.says(s.consolePlan().Unusable, "SWAPPED")
		}},
		{"attaching is an event that the tenant sees", func(s *scene) {
			s.recorded()
			s.running()
			s.do(AttachConsole{})
			equal(s, s.lastOf(EventConsoleAttached).InstanceID, s.id())
			s.refuses(AttachConsole{InstanceID: "another"}, spec.CodeNotFound)
		}},
	})
}
