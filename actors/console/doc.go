// Package console holds the serial sessions of the hosts that this node owns.
//
// A host's actor gives its [Port] a [lifecycle.ConsolePlan] after each turn, and never waits for it. The port keeps
// one session with the BMC for as long as it records or has a terminal (session.go), and passes the output on:
//
//   - As it came, to the attached terminals, of which one has the keyboard (terminals.go, terminal.go).
//   - As plain lines (lines.go) without boot tokens (tokens.go), to the recording (recording.go), which is stored in
//     pages (saver.go), and whose last lines go with a failure (last_lines.go).
//
// backlog.go keeps from a tenant what the BMC has held back from before its instance.
package console
