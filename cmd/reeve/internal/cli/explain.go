package cli

import (
	"strings"

	"example.com/reeve/api/wire"
)

func (s *session) explain(e wire.Explanation) {
	result(s, e, func() {
		s.out.write(s.out.paint(strings.Join(wrap(plain(e.Summary), s.out.width()), "\n"), strong) + "\n\n")
		fields := []field{
			fact("Host", e.Host),
			fact("Instance", e.InstanceID+when(e.Status != "", " ("+string(e.Status)+")")),
			fact("State", e.State+when(e.Overdue, overdueNote)).in(stateTone(e.State)),
			fact("Since", moment(e.StateSince)),
			fact("Power token", e.PowerToken.Holder),
			fact("Boot progress", e.BootProgress),
		}
		for _, deferred := range e.Deferred {
			fields = append(fields, fact("Deferred", asFlags(deferred)))
		}
		for _, wait := range e.Waits {
			fields = append(fields, fact("Waiting for", wait.For), fact("  until", optionalMoment(wait.Until)),
				fact("  then", wait.Then))
		}
		printFields(s.out, append(fields, fact("Last error", e.LastError).in(bad),
			fact("Serial console", e.ConsoleProblem).in(bad))...)
		s.out.consoleLines(e.Console)
		if len(e.WaysOut) > 0 {
			s.out.write("\n" + s.out.paint("What you can do:", strong) + "\n")
		}
		for _, way := range e.WaysOut {
			s.out.say("  %s", way.Command)
			s.out.say("      %s", way.Effect)
		}
	})
}

const overdueNote = " (for longer than it should be)"

func failureInWords(failure *wire.Failure) string {
	if failure == nil {
		return ""
	}
	return failure.Cause + " (" + failure.Reason + "): " + failure.Message
}

// quote sets a machine's lines apart from Reeve's own.
func (c *console) quote(text string) {
	for line := range strings.Lines(text) {
		c.say("    | %s", strings.TrimRight(line, "\r\n"))
	}
}

func (c *console) consoleLines(text string) {
	if text != "" {
		c.write("\n" + c.paint("Last lines on the serial console:", strong) + "\n")
		c.quote(text)
	}
}
