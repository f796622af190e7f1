package inventory

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"example.com/reeve/api/textfile"
	"example.com/reeve/api/wire"
)

// table is how the rows of a CSV file are read.
type table struct {
	columns []*column
	// order is that in which the named columns are read.
	order     []int
	separator rune
	// fewestCells is the length of the shortest row so far.
	fewestCells int
	// overlong has the lines of the rows that are longer than the header, while no row has been shorter than they.
	overlong []int
}

func newTable(columns []*column, separator rune) *table {
	return &table{columns: columns, order: readingOrder(columns), separator: separator, fewestCells: math.MaxInt}
}

// cellBreak joins the cells in a row's text. No text file holds it.
const cellBreak = "\x00"

func (r *Reader) readCSV(lines *lineReader) error {
	t, err := r.findHeader(lines)
	if err != nil {
		return err
	}
	for records := newRecordReader(lines, t.separator); ; {
		record, err := records.next()
		if invalid, ok := errors.AsType[*textfile.InvalidError](err); ok {
			return r.stop(invalid.Line(), t.lastColumn(record), explainEncoding(invalid))
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errTooLong), errors.Is(err, errTooWide):
			return r.stop(record.line, "", err.Error())
		case err == nil:
			err = r.readRecord(t, record)
		}
		if err != nil {
			return err
		}
	}
}

func (r *Reader) readRecord(t *table, record record) error {
	if err := r.checkSearchLimits(record.line); err != nil || record.err == nil && t.isFiller(record.cells) {
		return err
	}
	if err := r.countHost(); err != nil {
		return err
	}
	if record.err != nil {
		r.Faults.add(record.line, t.lastColumn(record), record.err.Error())
		return nil
	}
	if len(record.cells) < t.fewestCells {
		for _, line := range t.overlong {
			r.Faults.add(line, "", t.explainShift())
		}
		t.fewestCells, t.overlong = len(record.cells), nil
	}
	if t.isShifted(record.cells) {
		r.Faults.add(record.line, "", t.explainShift())
		return nil
	}
	if len(record.cells) > len(t.columns) {
		t.overlong = append(t.overlong, record.line)
	}
	host, ok := t.readHost(record, &r.Faults)
	if !ok {
		return nil
	}
	return r.take(Row{Line: record.line, Host: host, text: strings.Join(record.cells, cellBreak), table: t})
}

func (t *table) explainShift() string {
	return fmt.Sprintf("has more cells than the header has named columns; "+
		"name the extra column, or put quotes around the value that holds a %q", t.separator)
}

// lastColumn names the column in which a record breaks off.
func (t *table) lastColumn(r record) string {
	if r.err != nil {
		return t.columnName(len(r.cells))
	}
	return t.columnName(len(r.cells) - 1)
}

func (t *table) columnName(i int) string {
	if i < 0 || i >= len(t.columns) || t.columns[i] == nil {
		return ""
	}
	return t.columns[i].name
}

// cellAt is trimmed, and empty past the end of a short row.
func cellAt(cells []string, i int) string {
	if i >= len(cells) {
		return ""
	}
	return trim(cells[i])
}

// isFiller is true of an empty row, a comment, the end of a pasted Markdown block, and the repeated header of files
// that were joined.
func (t *table) isFiller(cells []string) bool {
	switch first := cellAt(cells, 0); {
	case !slices.ContainsFunc(cells, func(cell string) bool { return trim(cell) != "" }):
		return true
	case first == "```" && len(cells) == 1:
		return true
	case t.columnName(0) == "name" && strings.HasPrefix(first, "#"):
		return !slices.Contains(spreadsheetErrors, first)
	}
	for i, c := range t.columns {
		if c == nil {
			continue
		}
		if again := parseColumn(cellAt(cells, i)); again == nil || again.name != c.name {
			return false
		}
	}
	return true
}

// isShifted finds a value that holds the separator and lacks quotes. It pushes a later value into a column with no
// name, or an empty last cell past the header's end. Extra separators are harmless only if every row ends with them.
func (t *table) isShifted(cells []string) bool {
	for i, cell := range cells {
		if t.columnName(i) == "" && trim(cell) != "" {
			return true
		}
	}
	return len(cells) > max(len(t.columns), t.fewestCells)
}

func (t *table) readHost(r record, faults *Error) (host wire.NewHost, ok bool) {
	before := faults.Count
	for _, i := range t.order {
		if i >= len(r.cells) {
			continue
		}
		c := t.columns[i]
		value, err := c.read(r.cells[i])
		if err == nil && value != "" {
			err = c.set(&host, value)
		}
		if err != nil {
			faults.add(r.line, c.name, err.Error())
		} else if value != trim(value) && t.padsInsideQuotes(r.cells) {
			faults.add(r.line, c.name, "has spaces at its ends, inside its quotes, like other values of the row, "+
				"so Reeve cannot tell whether they belong to the password; remove the spaces that do not")
		}
	}
	// A DPU's BMC is trusted like its host's, unless the DPU's own column says otherwise.
	for i := range host.DPUs {
		if bmc := &host.DPUs[i].BMC; bmc.Address != nil && bmc.TLS == nil {
			bmc.TLS = host.BMC.TLS
		}
	}
	return host, faults.Count == before
}

func (t *table) padsInsideQuotes(cells []string) bool {
	for i, cell := range cells {
		if cell != trim(cell) && t.columnName(i) != "" && !t.columns[i].field.secret {
			return true
		}
	}
	return false
}
