// Package lifecycle holds the rules of a host's life. It is pure: no I/O, clock, goroutine or
// third-party import.
//
// Start with workflow.go, which lists the workflows. Each has a file that declares its states, one row for each
// (state.go), with a handler that returns a decision (decision.go).
//
// Only [Step], which a host's actor calls, moves a host between states or asks for a BMC write.
// [Reserve] records a decision that spans hosts and leaves the actor to act on it. Everything
// else only reads a [Host].
//
// Whatever a Host points to is immutable and is replaced, never edited. That makes a Host safe to
// copy and share, and lets == tell whether a turn changed anything.
package lifecycle

//go:generate go test -run TestStatesPage . -update
