package lifecycle_test

import (
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
)

func TestAStepOfTheClock(t *testing.T) {
	for _, by := range []time.Duration{20 * time.Minute, 2 * time.Hour, -time.Hour} {
		t.Run(by.String(), func(t *testing.T) {
			play(t, []scenario{
				{"starts a quiet window again", func(s *scene) {
					s.served(CompletionQuiet)
					s.pass(time.Minute)
					s.stepClock(by)
					s.about(s.reach(AssignedReady), s.QuietWindow)
				}},
				{"leaves a deadline as far away as it was, also when its commit is repeated", func(s *scene) {
					s.served(CompletionPhoneHome)
					left := s.stored.StateProgress.Deadline.Sub(s.now())
					s.nextCommit = func() (commitFate, time.Duration) {
						s.nextCommit = nil
						return commitUnknown, time.Second
					}
					s.stepClock(by)
					s.about(s.fails(ProvisioningFailed, ReasonDeadline), left)
				}},
				{"that is repeated does not move a deadline which its first turn has set", func(s *scene) {
					s.free()
					reserved := Reserve(s.stored, allocate("a", noneSpec).(Allocate), s.env()).Host
					step := ClockStepped{ID: 1, By: by}
					once := Step(&reserved, step, s.env()).Host
					equal(s, once.StateProgress.Deadline.IsZero(), false)
					equal(s, Step(&once, step, s.env()).Host.StateProgress.Deadline, once.StateProgress.Deadline)
				}},
				{"does not end the wait for a flash that nothing shows", func(s *scene) {
					s.taskKind, s.taskTime = hiddenTask, 10*time.Minute
					s.updating(UpdateHost, true)
					s.writing()
					s.pass(soon)
					s.stepClock(by)
					s.about(s.awaitWrite(driver.GracefulOff), s.StepTimeout/2-soon)
				}},
				{"costs a resting host no commit, and its BMC is still read", func(s *scene) {
					s.free()
					s.pass(time.Hour)
					commits, reads := s.commits, s.reads
					s.stepClock(by)
					s.pass(5 * s.PowerPollInterval)
					equal(s, [2]int{s.commits - commits, s.reads - reads}, [2]int{0, 5})
				}},
			})
		})
	}
}
