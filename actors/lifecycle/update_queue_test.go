package lifecycle_test

import (
	"strconv"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func TestUpdatesAndTenants(t *testing.T) {
	play(t, []scenario{
		{"an update waits for applyUpdatesOnReboot", func(s *scene) {
			s.running()
			s.do(Reprovision{Update: update(UpdateHost, "2")})
			s.stays(AssignedReady, 5*time.Hour)
			s.do(s.reboot())
			s.reach(AssignedReady)
			s.wrote(driver.GracefulOff, driver.PowerOn)
			s.do(s.applyUpdates())
			s.refuses(s.reinstall(), spec.CodeWrongState)
			s.updated(UpdateHost)
			s.readyOn(EvidencePhoneHome)
			s.boots(GoToDisk)
		}},
		{"a reinstall in the same request is armed only afterwards", func(s *scene) {
			s.running()
			s.do(Reprovision{Update: update(UpdateHost, "2")})
			s.do(ChangeInstance{InstanceID: s.id(), ApplyUpdates: true, Reinstall: true})
			s.reach(HostReprovisioningVerifyFirmwareVersions)
			equal(s, s.stored.Instance.Attempt.Number, 1)
			s.updated(UpdateHost)
			s.is(AssignedWaitingForRebootToReady)
		}},
		{"a delete during a write is carried out when it has ended", func(s *scene) {
			s.taskTime = 10 * time.Minute
			s.updating(UpdateHost, true)
			s.writing()
			s.do(s.delete())
			equal(s, s.stored.InstanceStatus(), StatusTerminating)
			s.refuses(Signal{What: SignalPhoneHome, Token: s.token}, spec.CodeStaleToken)
			s.about(s.reach(ReleasingPoweringOff), s.taskTime)
			s.do(WithdrawUpdates{})
			s.await("a free host", func() bool { return s.stored.Availability() == Free })
			equal(s, s.machine.running[spec.HostTarget], "2")
			s.wrote(driver.StartUpdate, driver.GracefulOff, driver.PowerOn, driver.WarmRestart, driver.ForceOff)
		}},
		{"a request to a busy host is queued once, and runs at rest", func(s *scene) {
			s.running()
			s.do(s.delete())
			s.do(Reprovision{Update: update(UpdateHost, "2")})
			s.do(Reprovision{Update: update(UpdateHost, "2")})
			s.says(s.refuses(Reprovision{Update: update(UpdateHost, "3")}, spec.CodeWrongState), component)
			aimed := update(UpdateHost, "2")
			aimed.Destinations = []string{"/redfish/v1/Systems/1"}
			s.says(s.refuses(Reprovision{Update: aimed}, spec.CodeWrongState), "other targets; withdraw it first")
			equal(s, len(s.stored.Queue.List()), 1)
			s.updated(UpdateHost)
		}},
		{"the queue has a limit", func(s *scene) {
			s.running()
			request := func(i int) Message {
				return Reprovision{
					Update: &Update{Kind: UpdateHost, ImageURI: imageBase, Versions: map[string]string{strconv.Itoa(i): "2"}},
				}
			}
			for i := range MaxQueuedUpdates {
				s.do(request(i))
			}
			s.refuses(request(MaxQueuedUpdates), spec.CodeWrongState)
		}},
	})
}

func TestBaselineUpdates(t *testing.T) {
	baseline := baselineUpdate(UpdateHost, "2")
	play(t, []scenario{
		{"a free host needs a slot, and holds it while it is updated", func(s *scene) {
			s.free()
			s.refuses(Reprovision{Update: baseline}, spec.CodeWrongState)
			s.do(GrantSlot{Update: baseline})
			equal(s, s.stored.RolloutSlot().Baseline, "base")
			s.updated(UpdateHost)
			equal(s, s.stored.RolloutSlot().Baseline, "")
		}},
		{"a host that already runs the versions is left alone", func(s *scene) {
			s.free()
			s.do(GrantSlot{Update: baselineUpdate(UpdateHost, "1")})
			s.reach(Ready)
			s.wrote()
		}},
		{"a host that has a slot is not allocated before its actor takes it up", func(s *scene) {
			s.free()
			s.goDown(time.Minute)
			s.do(GrantSlot{Update: baseline})
			s.refuses(allocate("a", noneSpec), spec.CodeNoFreeHost)
		}},
		{"maintenance keeps a host out", func(s *scene) {
			s.free()
			s.do(maintenance(true))
			s.refuses(GrantSlot{Update: baseline}, spec.CodeWrongState)
		}},
		{"a tenant's host takes no slot, and the offer ends with the instance", func(s *scene) {
			s.running()
			s.do(Reprovision{Update: baseline})
			equal(s, s.stored.RolloutSlot().Baseline, "")
			s.do(s.delete())
			s.reach(Ready)
			s.stays(Ready, time.Hour)
		}},
		{"withdrawing one leaves an operator's request", func(s *scene) {
			s.dpus = 1
			s.running()
			s.do(Reprovision{Update: baseline})
			s.do(Reprovision{Update: update(UpdateDPUs, "2")})
			s.do(WithdrawUpdates{Baseline: "base"})
			equal(s, len(s.stored.Queue.List()), 1)
			equal(s, s.stored.Queue.List()[0].Kind, UpdateDPUs)
		}},
	})
}

func TestFailedUpdate(t *testing.T) {
	play(t, []scenario{
		{"nobody touches power", func(s *scene) {
			s.failedUpdate(true)
			s.pressButton()
			s.stays(Failed, 5*time.Hour)
			s.wrote()
			s.refuses(s.reboot(), spec.CodeWrongState)
			s.refuses(s.reinstall(), spec.CodeWrongState)
			s.refuses(Accept{InstanceID: s.id()}, spec.CodeWrongState)
		}},
		{"recover returns the host to its instance", func(s *scene) {
			s.failedUpdate(true)
			s.do(Recover{})
			s.readyOn(EvidencePhoneHome)
		}},
		{"an operator may ask again", func(s *scene) {
			s.failedUpdate(false)
			s.do(Reprovision{Update: update(UpdateDPUs, "2")})
			s.updated(UpdateDPUs)
			s.is(Ready)
		}},
		{"a tenant may ask again", func(s *scene) {
			s.failedUpdate(true)
			s.do(s.applyUpdates())
			s.updated(UpdateDPUs)
			s.is(AssignedReady)
		}},
		{"it outlives a deleted instance, and the erase is not skipped", func(s *scene) {
			s.ReleaseErase = EraseRedfish
			s.failedUpdate(true)
			s.do(s.delete())
			s.fails(ReprovisioningFailed, ReasonUpdate)
			equal(s, s.stored.HasInstance(), false)
			s.wrote(driver.GracefulOff)
			s.do(Recover{})
			s.reach(Ready)
			equal(s, s.stored.DataOwner, "")
		}},
		{"a delete that was waiting for the write is still carried out", func(s *scene) {
			s.taskEnd = driver.TaskFailed
			s.updating(UpdateHost, true)
			s.writing()
			s.do(s.delete())
			s.fails(ReprovisioningFailed, ReasonUpdate)
			equal(s, s.stored.HasInstance(), false)
		}},
		{"it outlives a release that fails", func(s *scene) {
			s.failedUpdate(true)
			s.readFault = busy
			s.do(s.delete())
			s.fails(ReprovisioningFailed, ReasonUpdate)
		}},
	})
	for name, wayOut := range map[string]Message{
		"recover": Recover{}, "asking again": Reprovision{Update: update(UpdateHost, "2")},
	} {
		play(t, []scenario{{name + " never arms the install that the update interrupted", func(s *scene) {
			s.waiting(CompletionQuiet)
			s.do(Reprovision{Update: update(UpdateHost, "2")})
			s.do(ChangeInstance{InstanceID: s.id(), ApplyUpdates: true, Reinstall: true})
			s.do(Abort{})
			s.do(wayOut)
			s.fails(ProvisioningFailed, ReasonAborted)
			s.boots(GoToDisk)
		}}})
	}
}
