package lifecycle_test

import (
	"fmt"
	"testing"
	"time"

	. "example.com/reeve/actors/lifecycle"
)

func TestProgress(t *testing.T) {
	play(t, []scenario{
		{"of the agent costs a commit only at a new phase", func(s *scene) {
			s.writingImage("")
			s.pass(soon)
			commits := s.commits
			s.do(s.agentReport(PhaseWriting, 40))
			equal(s, s.host.Progress(), Progress{Phase: PhaseWriting, Percent: 40})
			equal(s, s.stored.Progress(), Progress{Phase: PhaseWriting})
			equal(s, s.commits, commits)
		}},
		{"of a script is stored for its first phases, and shown for all", func(s *scene) {
			s.served(CompletionPhoneHome)
			for i := range 100 {
				s.do(ScriptProgress{Token: s.token, Phase: fmt.Sprint("step\x1b", i), Percent: i})
			}
			equal(s, s.count(EventProgress), 32)
			s.do(ScriptProgress{Token: s.token, Percent: 7})
			equal(s, s.host.Progress(), Progress{Phase: "step 99", Percent: 7})
			s.boots(RunScript)
			equal(s, s.host.Progress(), Progress{})
		}},
		{"of a script is no silence", func(s *scene) {
			s.served(CompletionQuiet)
			s.pass(s.QuietWindow - time.Minute)
			s.do(ScriptProgress{Token: s.token, Phase: "packages"})
			s.about(s.reach(AssignedReady), s.QuietWindow)
			s.do(ScriptProgress{Token: s.token, Phase: "late"})
			equal(s, s.host.Progress(), Progress{})
		}},
	})
}
