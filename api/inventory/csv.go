package inventory

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"example.com/reeve/api/wire"
)

// table is a CSV file from its header on.
type table struct {
	columns   []*column
	separator rune
	records   iter.Seq[record]
}

func readCSV(text string, faults *Error) []Row {
	t := findHeader(text, faults)
	if t == nil {
		return nil
	}
	// A first pass, which keeps nothing, refuses a huge file before its hosts fill the memory.
	hosts, fewestCells := 0, math.MaxInt
	for r := range t.records {
		if r.err == nil && t.isFiller(r.cells) {
			continue
		}
		if r.err == nil {
			fewestCells = min(fewestCells, len(r.cells))
		}
		if hosts++; hosts > MaxHosts {
			*faults = *tooManyHosts()
			return nil
		}
	}
	rows := make([]Row, 0, hosts)
	for r := range t.records {
		switch {
		case errors.Is(r.err, errTooLong):
			faults.add(r.line, "", r.err.Error())
		case r.err != nil:
			faults.add(r.line, t.columnName(len(r.cells)), r.err.Error())
		case t.isFiller(r.cells):
		case t.isShifted(r.cells, fewestCells):
			faults.add(r.line, "", fmt.Sprintf("has more cells than the header has named columns; "+
				"name the extra column, or put quotes around the value that holds a %q", t.separator))
		default:
			if host, ok := t.readHost(r, faults); ok {
				rows = append(rows, Row{Line: r.line, Host: host, format: CSV})
			}
		}
	}
	return rows
}

// columnAtEnd names the column in which the start of a CSV file breaks off, if that is below the header.
func columnAtEnd(start string) (name string) {
	// The added letter keeps the last record from being an empty line, which would be skipped.
	if t := findHeader(start+"x", &Error{}); t != nil {
		for r := range t.records {
			if name = t.columnName(len(r.cells) - 1); r.err != nil {
				name = t.columnName(len(r.cells))
			}
		}
	}
	return name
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
func (t *table) isShifted(cells []string, fewestCells int) bool {
	for i, cell := range cells {
		if t.columnName(i) == "" && trim(cell) != "" {
			return true
		}
	}
	return len(cells) > max(len(t.columns), fewestCells)
}

func (t *table) readHost(r record, faults *Error) (host wire.NewHost, ok bool) {
	before := faults.Count
	for i, cell := range r.cells {
		if t.columnName(i) == "" {
			continue
		}
		c := t.columns[i]
		value, err := c.read(cell)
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
