package cli

import (
	"strings"

	"example.com/reeve/api/wire"
)

func (s *session) explain(e wire.Explanation) {
	result(s, e, func() {
		s.out.write(s.out.paint(strings.Join(wrap(plain(e.Summary), s.out.width()), "\n"), strong) + "\n\n")
		fields := []shownField{
			field("Host", e.Host),
			field("Instance", e.InstanceID+when(e.Status != "", " ("+string(e.Status)+")")),
			field("State", e.State+when(e.Overdue, overdueNote)).in(stateTone(e.State)),
			field("Since", moment(e.StateSince)),
			field("Power token", e.PowerToken.Holder),
			field("Boot progress", e.BootProgress),
		}
		for _, deferred := range e.Deferred {
			fields = append(fields, field("Deferred", asFlags(deferred)))
		}
		for _, wait := range e.Waits {
			fields = append(fields, field("Waiting for", wait.For), field("  until", optionalMoment(wait.Until)),
				field("  then", wait.Then))
		}
		printFields(s.out, append(fields, field("Last error", e.LastError).in(bad),
			field("Serial console", e.ConsoleProblem).in(bad))...)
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
func (o *output) quote(text string) {
	for line := range strings.Lines(text) {
		o.say("    | %s", strings.TrimRight(line, "\r\n"))
	}
}

func (o *output) consoleLines(text string) {
	if text != "" {
		o.write("\n" + o.paint("Last lines on the serial console:", strong) + "\n")
		o.quote(text)
	}
}
