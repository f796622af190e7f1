package console

import (
	"slices"
	"strings"

	"example.com/reeve/actors/lifecycle"
)

// Bounds on the lines that go with a failure. A kernel's panic with its call trace fits.
const (
	maxLastLines     = 40
	maxLastLineBytes = 4 << 10
	// panicLines is how much of an earlier panic is kept: its own line, and those before it, which often give the cause.
	panicLines     = 6
	panicLineBytes = 2 << 10
)

// lastLines is the end of an attempt's output. A machine that reboots after a panic prints much more before its
// attempt fails, so the last panic is kept apart.
type lastLines struct {
	lines []string
	// count is how many lines there have been, and panicAt how many up to the last panic.
	count, panicAt int
	panic          []string
}

func (l *lastLines) add(line string) {
	l.lines = endOf(append(l.lines, line), maxLastLines, maxLastLineBytes)
	l.count++
	// Linux says it again after the call trace.
	if strings.Contains(line, lifecycle.KernelPanic) && !strings.Contains(line, "end "+lifecycle.KernelPanic) {
		l.panic, l.panicAt = slices.Clone(endOf(l.lines, panicLines, panicLineBytes)), l.count
	}
}

// text adds lines that are not part of the output yet.
func (l *lastLines) text(more ...string) string {
	lines := slices.Concat(l.lines, slices.DeleteFunc(more, func(line string) bool { return line == "" }))
	if firstShown := l.count - len(l.lines) + 1; l.panic != nil && l.panicAt < firstShown {
		lines = slices.Concat(l.panic, []string{noteLeftOut}, lines)
	}
	return strings.Join(lines, "\n")
}

// endOf keeps the last line whatever its size.
func endOf(lines []string, most, mostBytes int) []string {
	size := 0
	for i, line := range slices.Backward(lines) {
		size += len(line) + 1
		if kept := len(lines) - i; kept > most || size > mostBytes && kept > 1 {
			return lines[i+1:]
		}
	}
	return lines
}
