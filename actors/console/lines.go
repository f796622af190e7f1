package console

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"example.com/reeve/actors/spec"
)

const (
	// maxLineBytes is where a line is broken. It is above most kernel command lines.
	maxLineBytes = 1024
	// maxSequenceBytes is where an escape sequence is given up, so that one without an end hides little.
	maxSequenceBytes = 128

	escape    = 0x1b
	bell      = 0x07
	backspace = 0x08
)

// Lines turns what a machine sends to a terminal into lines of printable text. Firmware draws its screens by moving
// the cursor, so a move to another row ends a line, and one within the row parts two words. Empty lines are left out.
type Lines struct {
	line []byte
	// sequence is the escape sequence that has begun, from its ESC on.
	sequence []byte
	// row is where the cursor was last put.
	row string
}

// Add takes output, which may be cut anywhere, and calls each with every line that it completes.
func (l *Lines) Add(data []byte, each func(line string)) {
	for _, b := range data {
		switch {
		case b == '\n' || b == '\r':
			l.End(each)
		case len(l.sequence) > 0 && (b != escape || l.inString()):
			l.continueSequence(b, each)
		case b == escape:
			l.sequence = append(l.sequence[:0], b)
		case b == backspace:
			_, size := utf8.DecodeLastRune(l.line)
			l.line = l.line[:len(l.line)-size]
		case b >= ' ' && b != 0x7f || b == '\t':
			l.put(b, each)
		}
	}
}

// Partial is the line that has not ended yet, such as a prompt. It leaves out a character whose rest is yet to come.
func (l *Lines) Partial() string {
	for i := max(0, len(l.line)-utf8.UTFMax); i < len(l.line); i++ {
		if !utf8.FullRune(l.line[i:]) {
			return printable(l.line[:i])
		}
	}
	return printable(l.line)
}

func printable(line []byte) string {
	return strings.TrimRight(strings.Map(spec.PrintableRune, string(line)), " ")
}

// End completes the line that has begun.
func (l *Lines) End(each func(line string)) {
	line := printable(l.line)
	l.line, l.sequence = l.line[:0], l.sequence[:0]
	if line != "" {
		each(line)
	}
}

func (l *Lines) put(b byte, each func(string)) {
	if len(l.line) >= maxLineBytes && utf8.RuneStart(b) || len(l.line) >= maxLineBytes+utf8.UTFMax {
		l.End(each)
	}
	l.line = append(l.line, b)
}

// inString says that the sequence is one that carries text, such as a window's title.
func (l *Lines) inString() bool {
	return len(l.sequence) > 1 && strings.IndexByte("]PX^_", l.sequence[1]) >= 0
}

func (l *Lines) continueSequence(b byte, each func(string)) {
	l.sequence = append(l.sequence, b)
	var ended bool
	switch {
	case len(l.sequence) > maxSequenceBytes:
		ended = true
	case l.inString():
		ended = b == bell || bytes.HasSuffix(l.sequence, []byte{escape, '\\'})
	case l.sequence[1] == '[':
		if ended = len(l.sequence) > 2 && b >= '@'; ended {
			l.moveCursor(string(l.sequence[2:len(l.sequence)-1]), b, each)
		}
	default:
		ended = b >= '0'
	}
	if ended {
		l.sequence = l.sequence[:0]
	}
}

// moveCursor follows a control sequence, which ECMA-48 names by its last byte.
func (l *Lines) moveCursor(parameters string, command byte, each func(string)) {
	switch command {
	case 'H', 'f':
		row, _, _ := strings.Cut(parameters, ";")
		if row == l.row {
			l.partWords(each)
		} else {
			l.End(each)
		}
		l.row = row
	case 'C', 'G':
		l.partWords(each)
	case 'A', 'B', 'E', 'F', 'J', 'd':
		l.End(each)
	}
}

func (l *Lines) partWords(each func(string)) {
	if len(l.line) > 0 && l.line[len(l.line)-1] != ' ' {
		l.put(' ', each)
	}
}
