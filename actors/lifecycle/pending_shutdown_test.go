package lifecycle_test

import (
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func (s *scene) tenantDesires(desired spec.DesiredPower) Message {
	return ChangeInstance{InstanceID: s.id(), DesiredPower: spec.Some(desired)}
}

// shuttingDown has a tenant switch off an OS that outlasts power_settle_timeout.
func (s *scene) shuttingDown() {
	s.t.Helper()
	s.running()
	s.shutdownTime, s.taskTime = 3*time.Minute, 5*time.Minute
	s.do(s.tenantDesires(spec.DesiredOff))
	s.pass(soon)
	s.wrote(driver.GracefulOff)
}

func TestPendingShutdown(t *testing.T) {
	play(t, []scenario{
		{"a DPU is flashed only after it has landed", func(s *scene) {
			s.dpus = 1
			s.shuttingDown()
			s.do(Reprovision{Update: update(UpdateDPUs, "2")})
			s.do(s.applyUpdates())
			s.awaitWrite(driver.StartUpdate)
			s.wrote(driver.PowerOn)
			s.reach(AssignedReady)
		}},
		{"and so is a host, also across a restart of Reeve", func(s *scene) {
			s.shuttingDown()
			s.do(Reprovision{Update: update(UpdateHost, "2")})
			s.do(s.applyUpdates())
			s.restart(time.Second)
			s.awaitWrite(driver.StartUpdate)
			equal(s, s.power, driver.Off)
		}},
		{"one whose answer was lost may land on the next boot", func(s *scene) {
			s.running()
			s.spoil(driver.GracefulOff, 1, writeFate{fault: silence, ignored: true})
			s.do(s.tenantDesires(spec.DesiredOff))
			s.pass(soon)
			for _, power := range []driver.PowerState{driver.Off, driver.On} {
				s.setPower(power)
				s.do(Refresh{})
				s.pass(soon)
				equal(s, s.stored.ShutdownAt.IsZero(), power == driver.Off)
			}
		}},
		{"one that was ignored long ago is asked for again, and then forced", func(s *scene) {
			s.ignoresGrace = true
			s.shuttingDown()
			s.do(s.tenantDesires(spec.DesiredOn))
			s.pass(time.Hour)
			s.wrote()
			s.do(Reprovision{Update: update(UpdateHost, "2")})
			s.do(s.applyUpdates())
			s.awaitWrite(driver.StartUpdate)
			s.wrote(driver.GracefulOff, driver.ForceOff)
		}},
		{"a host that is wanted on again is switched on as soon as it has gone off", func(s *scene) {
			s.shuttingDown()
			s.do(s.tenantDesires(spec.DesiredOn))
			s.about(s.awaitWrite(driver.PowerOn), s.shutdownTime-soon)
		}},
	})
}
