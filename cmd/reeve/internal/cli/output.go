package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf16"

	"golang.org/x/term"
)

// output is one of a command's two output streams. It keeps the first write error, so that a
// full disk under a redirect fails the command.
type output struct {
	w io.Writer
	// terminal is nil in a pipe or a file.
	terminal *os.File
	coloured bool
	// wide asks for every column, uncut.
	wide bool
	err  error
}

func newOutput(w io.Writer) *output {
	o := &output{w: w}
	if os.Getenv("TERM") != "dumb" {
		o.terminal = asTerminal(w)
	}
	o.coloured = o.terminal != nil && os.Getenv("NO_COLOR") == ""
	return o
}

func asTerminal[Stream any](stream Stream) *os.File {
	if file, ok := any(stream).(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return file
	}
	return nil
}

// width is 0 where lines are not to be cut.
func (o *output) width() int {
	if o.terminal == nil {
		return 0
	}
	width, _, _ := term.GetSize(int(o.terminal.Fd())) // An unknown size is 0.
	return width
}

func (o *output) write(text string) {
	if o.err == nil {
		_, o.err = io.WriteString(o.w, text)
	}
}

// say prints one line.
func (o *output) say(format string, args ...any) {
	o.write(plain(fmt.Sprintf(format, args...)) + "\n")
}

// plain leaves nothing that a terminal obeys: no escape, no line break, no change of direction.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsGraphic(r):
			return r
		case unicode.IsSpace(r):
			return ' '
		}
		return unicode.ReplacementChar
	}, text)
}

// printJSON prints a document. A stream's documents are not indented, and so take a line each.
func printJSON[Document any](o *output, document Document, indent string) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(document); err != nil {
		o.err = err
		return
	}
	// encoding/json passes on C1 controls and direction marks.
	var text strings.Builder
	text.Grow(buffer.Len())
	for _, r := range buffer.String() {
		if r == '\n' || unicode.IsGraphic(r) {
			text.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&text, `\u%04x`, unit)
		}
	}
	o.write(text.String())
}

// tone is a terminal's code for a colour or a weight. It only repeats what the words say.
type tone string

const (
	normal tone = ""
	strong tone = "1"
	bad    tone = "31"
	good   tone = "32"
	busy   tone = "33"
)

func (o *output) paint(text string, t tone) string {
	if !o.coloured || t == normal {
		return text
	}
	return "\x1b[" + string(t) + "m" + text + "\x1b[0m"
}

// stateTone colours a host's state or an instance's status.
func stateTone(state string) tone {
	switch state {
	case "Failed":
		return bad
	case "Ready", "Assigned/Ready":
		return good
	}
	return busy
}
