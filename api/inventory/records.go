package inventory

import (
	"encoding/csv"
	"errors"
	"io"
	"strings"
	"unicode"
)

var (
	errOpenQuote = errors.New(
		`a quote opens a value and nothing closes it; a value that starts with a quote is written """like this"`)
	errAfterQuote = errors.New(
		`text follows a closing quote; put the whole value in quotes, and double each quote inside it`)
)

// record is one row of a CSV file. With an error, cells holds those before the faulty one.
type record struct {
	line int
	// cells have no spaces at their ends, except those that stood inside quotes.
	cells []string
	err   error
}

// recordReader stands between the lines of a file and encoding/csv. It hands over one line at a time, and so knows
// the text of each record, and can refuse one before it has taken many times its length in memory.
type recordReader struct {
	lines     *lineReader
	separator string
	csv       *csv.Reader

	// These are of the record that is being read. Its raw text has been through standardQuotes.
	firstLine, separators int
	raw                   strings.Builder
	handedOver            int
	// end is why no more lines follow.
	end error
}

func newRecordReader(lines *lineReader, separator rune) *recordReader {
	r := &recordReader{lines: lines, separator: string(separator)}
	r.csv = csv.NewReader(r)
	r.csv.Comma, r.csv.FieldsPerRecord, r.csv.ReuseRecord = separator, -1, true
	return r
}

// next gives a record, whose cells last until the next call. With an error, it is as much as could be read.
func (r *recordReader) next() (record, error) {
	r.raw.Reset()
	r.separators, r.handedOver = 0, 0
	cells, err := r.csv.Read()
	found := record{line: r.firstLine, cells: cells}
	switch broken, isBroken := errors.AsType[*csv.ParseError](err); {
	case errors.Is(r.end, errTooLong), errors.Is(r.end, errTooWide):
		return record{line: r.firstLine, err: r.end}, r.end
	case err == nil:
		trimUnquoted(cells, r.raw.String(), r.csv)
	case !isBroken:
		return found, r.end
	case broken.Line > broken.StartLine || broken.Column > r.raw.Len():
		// The reader gave up on a later line, or at the end of the file.
		found.err = errOpenQuote
	default:
		found.err = errAfterQuote
	}
	if errors.Is(r.end, io.EOF) {
		return found, nil
	}
	return found, r.end
}

// Read is for encoding/csv, which asks for a further line of a record only from inside quotes.
func (r *recordReader) Read(p []byte) (int, error) {
	if r.handedOver == r.raw.Len() && r.end == nil {
		r.addLine()
	}
	if r.handedOver == r.raw.Len() || errors.Is(r.end, errTooLong) || errors.Is(r.end, errTooWide) {
		return 0, io.EOF
	}
	n := copy(p, r.raw.String()[r.handedOver:])
	r.handedOver += n
	return n, nil
}

func (r *recordReader) addLine() {
	inQuotes := r.raw.Len() > 0
	line, err := r.lines.next()
	for !inQuotes && line == "\n" {
		line, err = r.lines.next()
	}
	if !inQuotes {
		r.firstLine = r.lines.number
	}
	line, ended := strings.CutSuffix(line, "\n")
	if r.end = err; err != nil && !errors.Is(err, io.EOF) {
		// A letter in place of what could not be read has the record break off in the right cell.
		line += "x"
	}
	r.separators += standardQuotes(&r.raw, line, r.separator, inQuotes)
	if ended {
		r.raw.WriteByte('\n')
	}
	switch {
	case errors.Is(err, errTooLong), r.raw.Len() > maxRowBytes:
		r.end = errTooLong
	case r.separators >= maxCells:
		r.end = errTooWide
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

func trim(text string) string { return strings.TrimFunc(text, isPadding) }

// isPadding is also true of the invisible characters that come with text copied from a web page.
func isPadding(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' }
