package inventory

import (
	"fmt"
	"slices"
	"strings"

	"example.com/reeve/api/wire"
)

func readCSV(text string, faults *Error) []Row {
	r := &records{rest: text, line: 1}
	columns := findHeader(r, faults)
	if columns == nil {
		return nil
	}
	// A first pass, which keeps nothing, refuses a huge file before its hosts fill the memory.
	hosts, narrowest := 0, maxCells
	for survey := *r; survey.rest != ""; {
		err := survey.next()
		if err == nil && isFiller(survey.cells, columns) {
			continue
		}
		if err == nil {
			narrowest = min(narrowest, len(survey.cells))
		}
		if hosts++; hosts > MaxHosts {
			*faults = *tooManyHosts()
			return nil
		}
	}
	rows := make([]Row, 0, hosts)
	for r.rest != "" {
		line := r.line
		switch err := r.next(); {
		case err != nil:
			faults.add(line, columnName(columns, len(r.cells)), err.Error())
		case isFiller(r.cells, columns):
		case isShifted(r.cells, columns, narrowest):
			faults.add(line, "", fmt.Sprintf("has more cells than the header has named columns; name the extra column, or put quotes around the value that holds a %q", r.separator))
		default:
			if host, ok := readHost(line, r.cells, columns, faults); ok {
				rows = append(rows, Row{Line: line, Host: host, format: CSV})
			}
		}
	}
	return rows
}

func columnName(columns []*column, i int) string {
	if i >= len(columns) || columns[i] == nil {
		return ""
	}
	return columns[i].name
}

// isFiller knows empty rows, comments, the end of a pasted Markdown block, and the header again
// where files have been joined.
func isFiller(cells []cell, columns []*column) bool {
	first := slices.IndexFunc(cells, func(c cell) bool { return c.value() != "" })
	if first < 0 {
		return true
	}
	text := cells[first].value()
	if text == "```" && len(cells) == 1 {
		return true
	}
	if first == 0 && columnName(columns, 0) == "name" && strings.HasPrefix(text, "#") {
		return !slices.Contains(spreadsheetErrors, text)
	}
	name := slices.IndexFunc(columns, func(c *column) bool { return c != nil && c.name == "name" })
	if name >= len(cells) || !strings.EqualFold(cells[name].value(), "name") {
		return false
	}
	for i, c := range columns {
		if c != nil && (i >= len(cells) || columnName([]*column{parseColumn(cells[i].value())}, 0) != c.name) {
			return false
		}
	}
	return true
}

// isShifted finds a separator in a value that lacks its quotes. It pushes a value under no name, or
// an empty last cell past the header's end; only separators that end every row alike are harmless.
func isShifted(cells []cell, columns []*column, narrowest int) bool {
	for i, c := range cells {
		if columnName(columns, i) == "" && c.value() != "" {
			return true
		}
	}
	return len(cells) > max(len(columns), narrowest)
}

func readHost(line int, cells []cell, columns []*column, faults *Error) (host wire.NewHost, ok bool) {
	before := faults.Count
	for i, given := range cells {
		if columnName(columns, i) == "" {
			continue
		}
		c := columns[i]
		value, err := c.read(given)
		if err == nil && value != "" {
			err = c.set(&host, value)
		}
		if err != nil {
			faults.add(line, c.name, err.Error())
		} else if value != trim(value) && padsInsideQuotes(cells, columns) {
			faults.add(line, c.name, "has spaces at its ends, inside its quotes, like other values of the row, so Reeve cannot tell whether they belong to the password; remove the spaces that do not")
		}
	}
	// A rack's BMCs are trusted alike, unless a DPU's own column says otherwise.
	for i := range host.DPUs {
		if bmc := &host.DPUs[i].BMC; bmc.Address != nil && bmc.TLS == nil {
			bmc.TLS = host.BMC.TLS
		}
	}
	return host, faults.Count == before
}

func padsInsideQuotes(cells []cell, columns []*column) bool {
	for i, c := range cells {
		if c.text != c.value() && columnName(columns, i) != "" && !columns[i].field.secret {
			return true
		}
	}
	return false
}
