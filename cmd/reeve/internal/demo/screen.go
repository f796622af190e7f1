package demo

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"
	"github.com/mitchellh/go-wordwrap"
	"golang.org/x/term"
)

// style is an ANSI escape sequence.
type style string

const (
	bold   style = "\x1b[1m"
	dim    style = "\x1b[2m"
	red    style = "\x1b[31m"
	green  style = "\x1b[32m"
	yellow style = "\x1b[33m"
	cyan   style = "\x1b[36m"
	reset  style = "\x1b[0m"
)

type speaker string

const (
	you     speaker = "you"
	reeve   speaker = "reeve"
	machine speaker = "machine"
)

// timelineEntry is a line of a story's timeline.
type timelineEntry struct {
	at    time.Time
	who   speaker
	text  string
	style style
	// holder is who has the power token, on a line that shows a new state.
	holder string
}

const (
	minWidth, maxWidth = 60, 100
	// margin is the width of a timelineEntry's time and speaker, and stateWidth that of the longest state.
	margin, stateWidth = 18, 41
)

// screen only ever appends, so it reads the same on a terminal, in a pipe and in a log.
type screen struct {
	w      io.Writer
	colour bool
	width  int
	// gone is called when nobody reads any more.
	gone func()
}

func newScreen(w io.Writer, gone func()) *screen {
	s := &screen{w: w, width: maxWidth, gone: gone}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		s.colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			s.width = min(max(width, minWidth), maxWidth)
		}
	}
	return s
}

func (s *screen) line(format string, args ...any) {
	if _, err := fmt.Fprintf(s.w, format+"\n", args...); err != nil {
		s.gone()
	}
}

func (s *screen) paint(with style, text string) string {
	if !s.colour || with == "" {
		return text
	}
	return string(with) + text + string(reset)
}

func (s *screen) title(title, summary string) {
	rule := strings.Repeat("─", max(0, s.width-runewidth.StringWidth(title)-1))
	s.line("\n%s %s", s.paint(bold, title), s.paint(dim, rule))
	for sentence := range strings.Lines(summary) {
		s.line("%s", s.wrap(sentence, 0))
	}
}

type fact struct{ name, value string }

func (s *screen) facts(facts []fact) {
	s.line("")
	for _, f := range facts {
		s.line("  %s %s", s.paint(dim, fmt.Sprintf("%-8s", f.name)), f.value)
	}
}

func (s *screen) showEntry(began time.Time, entry timelineEntry) {
	text := s.paint(entry.style, s.wrap(entry.text, margin))
	if entry.holder != "" {
		const label = " token: "
		length, room := runewidth.StringWidth(entry.text), s.width-margin-len(label)-len(entry.holder)
		if length > room {
			text, length = text+"\n"+strings.Repeat(" ", margin), 0
		}
		text += strings.Repeat(" ", max(0, min(stateWidth, room)-length)) + s.paint(dim, label) + s.paint(bold, entry.holder)
	}
	s.line("%s  %s", s.paint(dim, fmt.Sprintf("%6.1fs  %-7s", entry.at.Sub(began).Seconds(), entry.who)), text)
}

func (s *screen) verdict(c check) {
	if c.ok {
		s.line("  %s %s", s.paint(green, "✓"), s.wrap(c.claim, 4))
	} else {
		s.line("  %s", s.paint(red, "✗ "+s.wrap("not true: "+c.claim, 4)))
	}
}

// wrap breaks text that starts in the column indent.
func (s *screen) wrap(text string, indent int) string {
	wrapped := wordwrap.WrapString(strings.Join(strings.Fields(text), " "), uint(s.width-indent))
	return strings.ReplaceAll(wrapped, "\n", "\n"+strings.Repeat(" ", indent))
}
