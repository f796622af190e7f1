package cli

import (
	"strings"

	serial "example.com/reeve/actors/console"
)

// screen shows a console session.
type screen interface {
	print(data []byte)
	notice(text string)
	// pause says that the machine has stopped printing for now.
	pause()
	// leave ends the session's output.
	leave()
}

// rawScreen is a terminal in raw mode, which obeys the machine.
type rawScreen struct {
	out, log *output
	midLine  bool
}

func (r *rawScreen) print(data []byte) {
	r.out.write(string(data))
	r.midLine = !strings.HasSuffix(string(data), "\r\n")
}

func (r *rawScreen) notice(text string) {
	if r.log.terminal == nil {
		r.log.say("%s", noticeLine(text))
		return
	}
	r.log.write(when(r.midLine, "\r\n") + plain(noticeLine(text)) + "\r\n")
	r.midLine = false
}

func noticeLine(text string) string { return "[reeve: " + text + "]" }

func (r *rawScreen) pause() {}

// resetTerminal undoes what a machine may have left set. Unlike a full reset, it keeps the text and the cursor's place.
const resetTerminal = "\x18\x1b\\" + // an unfinished sequence or string
	"\x1b7\x1b[?1049l" + // the alternate screen; leaving it restores a cursor even if it was not in use
	"\x1b7\x1b[r\x1b[<99u\x1b[=0u\x1b8" + // the scrolling region, and kitty's keyboard protocol
	"\x1b[!p" + // a soft reset, which not every terminal has
	"\x1b[>4;0m\x1b[?1l\x1b>" + // xterm's key reports, and the modes of the arrow keys and the keypad
	"\x1b[?9l\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1005l\x1b[?1006l\x1b[?1015l" + // mouse reporting
	"\x1b[?1004l\x1b[?2004l" + // reports of focus and of pasting
	"\x1b(B\x0f\x1b[4l\x1b[?7h" + // line-drawing characters, inserting, and lines that do not wrap
	"\x1b[?5l\x1b[0m\x1b[?25h" // colours, and a hidden cursor

func (r *rawScreen) leave() { r.out.write(resetTerminal + when(r.midLine, "\r\n")) }

// plainScreen prints lines of text, and no control sequence.
type plainScreen struct {
	out, log *output
	lines    serial.Lines
	// begun is what has been printed of the line that has not ended, such as a prompt.
	begun string
}

func (p *plainScreen) print(data []byte) {
	p.lines.Add(data, func(line string) {
		p.continueLine(line)
		p.endLine()
	})
}

// continueLine starts again if the machine has written over what was printed.
func (p *plainScreen) continueLine(line string) {
	if !strings.HasPrefix(line, p.begun) {
		p.endLine()
	}
	p.out.write(plain(line[len(p.begun):]))
	p.begun = line
}

func (p *plainScreen) endLine() {
	p.out.write("\n")
	p.begun = ""
}

func (p *plainScreen) notice(text string) {
	p.log.write(when(p.begun != "" && p.log.terminal != nil, "\n"))
	p.log.say("%s", noticeLine(text))
}

func (p *plainScreen) pause() { p.continueLine(p.lines.Partial()) }

func (p *plainScreen) leave() {
	if p.pause(); p.begun != "" {
		p.endLine()
	}
}
