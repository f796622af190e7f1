package inventory

import (
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"regexp"
	"strings"
	"unicode"
)

// maxRecordBytes bounds the memory that encoding/csv takes for one record, which is many times its length.
const maxRecordBytes = 1 << 20

var (
	errOpenQuote = errors.New(
		`a quote opens a value and nothing closes it; a value that starts with a quote is written """like this"`)
	errAfterQuote = errors.New(
		`text follows a closing quote; put the whole value in quotes, and double each quote inside it`)
	errTooLong = errors.New("the row is longer than 1 MiB; look for a quote that is not closed")
)

// record is one row of a CSV file. With an error, cells holds those before the faulty one.
type record struct {
	line int
	// cells have no spaces at their ends, except those that stood inside quotes.
	cells []string
	err   error
}

// records splits text that has been through standardQuotes, and whose first line has the number firstLine.
func records(text string, separator rune, firstLine int) iter.Seq[record] {
	return func(yield func(record) bool) {
		source := &io.LimitedReader{R: strings.NewReader(text)}
		reader := csv.NewReader(source)
		reader.Comma, reader.FieldsPerRecord = separator, -1
		for line := firstLine; ; {
			rest := text[reader.InputOffset():]
			emptyLines := len(rest) - len(strings.TrimLeft(rest, "\n"))
			source.N = int64(emptyLines + maxRecordBytes)
			start := int(reader.InputOffset()) + emptyLines
			cells, err := reader.Read()
			if errors.Is(err, io.EOF) {
				return
			}
			raw := text[start:reader.InputOffset()]
			r := record{line: line + emptyLines, cells: cells}
			line = r.line + strings.Count(raw, "\n")
			switch broken, _ := errors.AsType[*csv.ParseError](err); {
			case len(raw) >= maxRecordBytes:
				yield(record{line: r.line, err: errTooLong})
				return
			case err == nil:
				trimUnquoted(cells, raw, reader)
			case broken.Line > broken.StartLine || broken.Column > len(raw):
				// The reader gave up on a later line, or at the end of the file.
				r.err = errOpenQuote
			default:
				r.err = errAfterQuote
			}
			if !yield(r) {
				return
			}
		}
	}
}

// trimUnquoted looks up each cell in the record's raw text, since encoding/csv does not say which had quotes.
func trimUnquoted(cells []string, raw string, reader *csv.Reader) {
	line, _ := reader.FieldPos(0)
	for i, cell := range cells {
		cellLine, column := reader.FieldPos(i)
		for ; line < cellLine; line++ {
			_, raw, _ = strings.Cut(raw, "\n")
		}
		if !strings.HasPrefix(raw[column-1:], `"`) {
			cells[i] = trim(cell)
		}
	}
}

// trim also drops the invisible characters that come with text copied from a web page.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' })
}

// cellsWithQuotes matches, for each separator, a cell that starts with a quote or has one in its middle.
var cellsWithQuotes = func() map[rune]*regexp.Regexp {
	patterns := map[rune]*regexp.Regexp{}
	for _, separator := range separators {
		s := string(separator)
		padding := `[\p{Zs}\x{feff}\x{200b}` + strings.ReplaceAll("\t", s, "") + `]*`
		patterns[separator] = regexp.MustCompile(`(?:` + padding + `"(?:[^"]|"")*"|[^"\n` + s + `]*")[^\n` + s + `]*`)
	}
	return patterns
}()

// standardQuotes rewrites two things that people type and encoding/csv refuses: spaces around a quoted value, and a
// quote in the middle of an unquoted one, as in 19" rack. The reader's LazyQuotes option is no help, because it would
// also take a quote that is never closed, and turn the rows after it into a password.
func standardQuotes(text string, separator rune) string {
	if !strings.Contains(text, `"`) {
		return text
	}
	return cellsWithQuotes[separator].ReplaceAllStringFunc(text, func(cell string) string {
		if cell = trim(cell); strings.HasPrefix(cell, `"`) {
			return cell
		}
		return `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
	})
}
