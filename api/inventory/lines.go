package inventory

import (
	"bufio"
	"errors"
	"io"
	"strings"
)

// lineReader reads and counts the lines of a CSV file.
type lineReader struct {
	text *bufio.Reader
	// number is that of the last line given.
	number int
}

// next gives a line with its ending, if it has one. With an error other than io.EOF, it gives what came before that.
func (l *lineReader) next() (string, error) {
	l.number++
	part, err := l.text.ReadSlice('\n')
	var start []byte
	for errors.Is(err, bufio.ErrBufferFull) {
		if start = append(start, part...); len(start) > maxRowBytes {
			return "", errTooLong
		}
		part, err = l.text.ReadSlice('\n')
	}
	if start != nil {
		part = append(start, part...)
	}
	if len(part) > maxRowBytes {
		return "", errTooLong
	}
	if errors.Is(err, io.EOF) && len(part) > 0 {
		err = nil
	}
	return string(part), err
}

// standardQuotes rewrites two things that people type and encoding/csv refuses: spaces around a quoted value, and a
// quote in the middle of an unquoted one, as in 19" rack. The reader's LazyQuotes option is no help, because it would
// also take a quote that is never closed, and turn the rows after it into a password.
//
// It counts the separators outside quotes. inQuotes says that the line goes on with a value of the one before.
func standardQuotes(out *strings.Builder, line, separator string, inQuotes bool) (separators int) {
	out.Grow(len(line) + len("\n"))
	if !inQuotes && !strings.Contains(line, `"`) {
		out.WriteString(line)
		return strings.Count(line, separator)
	}
	for ; ; separators++ {
		cell, rest, more := strings.Cut(line, separator)
		value := strings.TrimLeftFunc(cell, isPadding)
		if !inQuotes && strings.HasPrefix(value, `"`) {
			out.WriteByte('"')
			line, inQuotes = line[len(cell)-len(value)+1:], true
		}
		switch {
		case inQuotes:
			end := pastClosingQuote(line)
			if end < 0 {
				out.WriteString(line)
				return separators
			}
			cell, rest, more = strings.Cut(line[end:], separator)
			out.WriteString(line[:end])
			out.WriteString(strings.TrimRightFunc(cell, isPadding))
		case strings.Contains(cell, `"`):
			out.WriteString(`"` + strings.ReplaceAll(trim(cell), `"`, `""`) + `"`)
		default:
			out.WriteString(cell)
		}
		if !more {
			return separators
		}
		out.WriteString(separator)
		line, inQuotes = rest, false
	}
}

// pastClosingQuote gives -1 if the text, which starts inside quotes, does not close them.
func pastClosingQuote(text string) int {
	for i := 0; i < len(text); i++ {
		if text[i] != '"' {
			continue
		}
		if i++; i == len(text) || text[i] != '"' {
			return i
		}
	}
	return -1
}
