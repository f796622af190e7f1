package inventory

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// maxCells is the width of a spreadsheet, all of which some programs save.
const maxCells = 16384

type cell struct {
	// text has no space at its ends, unless that stood inside quotes.
	text   string
	quoted bool
}

func (c cell) value() string { return trim(c.text) }

// trim also drops the invisible characters that come with text copied from a web page.
func trim(text string) string {
	if n := len(text); n == 0 || text[0] > ' ' && text[0] < 0x80 && text[n-1] > ' ' && text[n-1] < 0x80 {
		return text
	}
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' })
}

// records splits CSV. encoding/csv will not do: it cannot tell spaces inside quotes from spaces
// around them, takes a quote in the middle of a password only by taking every broken quote too,
// and does not know lines that end in CR.
type records struct {
	rest      string
	line      int
	separator byte
	cells     []cell
}

var (
	errOpenQuote  = errors.New(`a quote opens a value and nothing closes it; a value that starts with a quote is written """like this"`)
	errAfterQuote = errors.New(`text follows a closing quote; put the whole value in quotes, and double each quote inside it`)
	errTooWide    = fmt.Errorf("the row has more than %d cells", maxCells)
)

// next reads one record into cells. After an error, cells holds those before the fault, and
// reading goes on at the next line.
func (r *records) next() error {
	r.cells = r.cells[:0]
	for {
		c, err := r.cell()
		if len(r.cells) == maxCells {
			err = errTooWide
		}
		if err != nil {
			r.takeLine()
			return err
		}
		r.cells = append(r.cells, c)
		if r.rest == "" || r.rest[0] != r.separator {
			r.takeLine()
			return nil
		}
		r.rest = r.rest[1:]
	}
}

func (r *records) cell() (cell, error) {
	end := r.cellEnd(r.rest)
	text := trim(r.rest[:end])
	if !strings.HasPrefix(text, `"`) {
		r.rest = r.rest[end:]
		return cell{text: text}, nil
	}
	inside := r.rest[strings.IndexByte(r.rest, '"')+1:]
	closing := closingQuote(inside)
	if closing < 0 {
		return cell{}, errOpenQuote
	}
	text, after := inside[:closing], inside[closing+1:]
	if end = r.cellEnd(after); trim(after[:end]) != "" {
		return cell{}, errAfterQuote
	}
	r.rest = after[end:]
	r.line += countLines(text)
	return cell{text: strings.ReplaceAll(text, `""`, `"`), quoted: true}, nil
}

func (r *records) cellEnd(text string) int {
	for i := range len(text) {
		if b := text[i]; b == r.separator || b == '\n' || b == '\r' {
			return i
		}
	}
	return len(text)
}

func closingQuote(text string) int {
	for i := 0; ; i += 2 {
		next := strings.IndexByte(text[i:], '"')
		if next < 0 {
			return -1
		}
		if i += next; !strings.HasPrefix(text[i:], `""`) {
			return i
		}
	}
}

// takeLine gives what is left of the line, and moves past its end.
func (r *records) takeLine() string {
	end := strings.IndexAny(r.rest, "\r\n")
	if end < 0 {
		end = len(r.rest)
	}
	line := r.rest[:end]
	// CRLF written through a text stream on Windows becomes CR CR LF.
	for _, ending := range [...]string{"\n", "\r\n", "\r\r\n", "\r", ""} {
		if rest, ok := strings.CutPrefix(r.rest[end:], ending); ok {
			r.rest = rest
			break
		}
	}
	r.line++
	return line
}

func countLines(text string) int {
	return strings.Count(text, "\n") + strings.Count(text, "\r") - strings.Count(text, "\r\n")
}
