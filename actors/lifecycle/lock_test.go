package lifecycle_test

import (
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

var (
	lock    = Lock{Reason: "smoke in the rack"}
	lockOff = Lock{Reason: lock.Reason, Off: spec.Some(true)}
)

func (s *scene) goesOff() time.Duration {
	s.t.Helper()
	return s.await("the power to go", func() bool { return s.power == driver.Off })
}

func TestLock(t *testing.T) {
	play(t, []scenario{
		{"takes the token, tells the tenant why, and refuses what would change the power", func(s *scene) {
			s.running()
			s.do(lock)
			equal(s, s.stored.Holder(), HolderOperator)
			s.says(s.stored.InstanceProblem(), lock.Reason)
			for _, request := range []Message{
				s.reboot(), s.reinstall(), s.applyUpdates(), s.tenantDesires(spec.DesiredOff), PowerCycle{},
			} {
				s.says(s.refuses(request, spec.CodeWrongState), lock.Reason)
			}
			s.pressButton()
			s.pass(time.Hour)
			s.wrote()
			s.do(Unlock{})
			s.about(s.awaitWrite(driver.PowerOn), 0)
			equal(s, s.stored.InstanceProblem(), "")
		}},
		{"holds a host off in maintenance, against its button, and across a restart", func(s *scene) {
			s.running()
			s.do(maintenance(true))
			s.do(desire(spec.DesiredUnmanaged))
			s.do(lockOff)
			s.about(s.goesOff(), 0)
			s.restart(time.Minute)
			s.pressButton()
			s.goesOff()
			s.wrote(driver.ForceOff, driver.ForceOff)
		}},
		{"a new reason does not undo off", func(s *scene) {
			s.running()
			s.do(lockOff)
			s.do(Lock{Reason: "still smoking"})
			equal(s, s.stored.Lock.Off, true)
			s.do(Lock{Reason: "only a look", Off: spec.Some(false)})
			equal(s, s.stored.Lock.Off, false)
		}},
		{"graceful asks first, and then forces", func(s *scene) {
			s.running()
			s.ignoresGrace = true
			s.do(Lock{Reason: lock.Reason, Off: spec.Some(true), Graceful: true})
			s.about(s.goesOff(), s.GracefulShutdownTimeout)
			s.wrote(driver.GracefulOff, driver.ForceOff)
		}},
		{"does not wait for a shutdown that a workflow has begun", func(s *scene) {
			s.shuttingDown()
			s.do(lockOff)
			s.about(s.goesOff(), 0)
		}},
		{"a BMC that does not obey is a problem, and is tried on", func(s *scene) {
			s.running()
			s.spoil(driver.ForceOff, 5, writeFate{fault: refusal})
			s.do(lockOff)
			s.await("a problem", func() bool { return strings.Contains(s.stored.Problem(), "cannot hold the host off") })
			s.goesOff()
			s.pass(soon)
			equal(s, s.stored.Problem(), "")
		}},
		{"switches off in a site pause, but waits in that of a restore until it is made again", func(s *scene) {
			s.running()
			s.do(lockOff)
			s.setPaused(true)
			s.about(s.goesOff(), 0)
			s.pass(time.Minute)
			s.pauseAsRestored()
			s.setPower(driver.On)
			s.pass(time.Hour)
			equal(s, s.power, driver.On)
			s.says(strings.Join(Explain(s.host, s.env()).Deferred, ""), "switching the locked host off")
			s.do(lockOff)
			s.about(s.goesOff(), 0)
		}},
		{"keeps a free host from tenants, roll-outs, erases and removal", func(s *scene) {
			s.free()
			s.do(lock)
			equal(s, s.stored.Availability(), Locked)
			s.refuses(Allocate{Tenant: "a", Name: "web", Spec: &noneSpec, NamedByOperator: true}, spec.CodeNoFreeHost)
			s.refuses(GrantSlot{Update: baselineUpdate(UpdateHost, "2")}, spec.CodeWrongState)
			s.refuses(Erase{Method: EraseRedfish}, spec.CodeWrongState)
			s.refuses(Remove{}, spec.CodeWrongState)
		}},
		{"needs a reason that is one short line", func(s *scene) {
			s.free()
			for _, reason := range []string{"", " ", "a\nb", "\x1b[2J", strings.Repeat("x", spec.MaxReasonBytes+1)} {
				s.refuses(Lock{Reason: reason}, spec.CodeInvalid)
			}
		}},
		{"is refused while a node of 0.1.0 could drop it", func(s *scene) {
			s.free()
			s.format = FormatFirstRelease
			s.refuses(lock, spec.CodeUnavailable)
		}},
	})
}

func TestLockInAWorkflow(t *testing.T) {
	play(t, []scenario{
		{"an install gets no script, keeps its time, and starts again", func(s *scene) {
			s.served(CompletionQuiet)
			s.do(lock)
			s.boots(AskAgain)
			s.do(lockOff)
			s.stays(AssignedWaitingForProvisioningComplete, 3*s.ProvisioningDeadline)
			s.bootsByItself = true
			s.do(Unlock{})
			s.reach(AssignedReady)
			equal(s, s.stored.Instance.Attempt.Serves, 2)
		}},
		{"a delete is taken, and waits", func(s *scene) {
			s.ReleaseErase = EraseRedfish
			s.running()
			s.do(lock)
			s.do(s.delete())
			s.stays(ReleasingPoweringOff, 24*time.Hour)
			s.wrote()
			s.do(Unlock{})
			s.reach(Ready)
		}},
		{"it waits for a flash, and the update goes on afterwards", func(s *scene) {
			s.taskTime = 10 * time.Minute
			s.updating(UpdateDPUs, true)
			s.writing()
			s.do(lockOff)
			s.about(s.goesOff(), s.taskTime+soon)
			s.pass(2 * time.Hour)
			s.do(Unlock{})
			s.updated(UpdateDPUs)
		}},
		{"and says so when a flash does not end", func(s *scene) {
			s.taskTime = 1000 * time.Hour
			s.updating(UpdateHost, true)
			s.await("the flash", s.flashing)
			s.do(lockOff)
			s.about(s.await("a problem", func() bool { return s.stored.HasRaised(LockNotKept) }), s.StepTimeout)
			s.do(ForgetTasks{})
			s.goesOff()
			s.pass(soon)
			equal(s, s.stored.HasRaised(LockNotKept), false)
		}},
		{"keeps an operator's boot override through a delete", func(s *scene) {
			s.running()
			s.do(Lock{Reason: "looking at the disks"})
			s.do(SetOverride{Script: "#!ipxe\nshell"})
			s.do(s.delete())
			s.boots(RunOverride)
			s.do(Unlock{})
			equal(s, s.stored.Override == nil, true)
		}},
		{"does not let an adoption end an erase", func(s *scene) {
			s.free()
			s.do(Erase{Method: EraseRedfish})
			s.await("the host to be seen On", func() bool { return s.stored.Power == driver.On })
			s.do(Lock{Reason: "wait"})
			s.refuses(Adopt{Tenant: "a", Name: "web"}, spec.CodeWrongState)
		}},
		{"and for one in POST", func(s *scene) {
			s.taskKind, s.dpusKeepPower = stagedTask, true
			s.updating(UpdateHost, false)
			s.await("the flash in POST", func() bool { return s.postFlashEnds > s.clock })
			s.do(lockOff)
			s.about(s.goesOff(), postFlashTime)
		}},
		{"but not for an erase, which is made again", func(s *scene) {
			s.taskTime = 10 * time.Minute
			s.released(EraseRedfish)
			s.writing()
			s.do(lockOff)
			s.about(s.goesOff(), 0)
			s.do(Unlock{})
			s.reach(Ready)
			equal(s, s.sent(driver.EraseDrive), 3)
		}},
	})
}
