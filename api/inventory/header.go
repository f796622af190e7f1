package inventory

import (
	"fmt"
	"slices"
	"strings"
)

// maxTitleLines bounds the lines with text that may stand above the header.
const maxTitleLines = 100

const separators = ",;\t|"

type title struct {
	line int
	text string
}

// findHeader moves past the header, and learns the separator from it. Excel's "sep=;" line is
// therefore just another title. It gives nil when there are no columns to go on with.
func findHeader(r *records, faults *Error) []*column {
	var titles []title
	for r.rest != "" && len(titles) <= maxTitleLines {
		line := title{line: r.line}
		line.text = r.takeLine()
		if strings.Trim(line.text, separators+` "`) == "" {
			continue
		}
		if cells, separator := asHeader(line.text); cells != nil {
			r.separator = separator
			columns := parseHeader(line.line, cells, faults)
			checkTitles(titles, separator, columns, faults)
			return columns
		}
		titles = append(titles, line)
	}
	switch json := slices.IndexFunc(titles, func(t title) bool { return startsLikeJSON(t.text) }); {
	case len(titles) == 0:
		faults.add(0, "", "the file is empty")
	case json >= 0:
		faults.add(titles[json].line, "", "looks like JSON, which allows no comment or other text; remove what stands above this line")
	default:
		faults.add(titles[0].line, "", "the file has no header; above the hosts, name the columns, split by commas, semicolons or tabs: name,mac,bmc_address,bmc_username,bmc_password")
	}
	return nil
}

func splitLine(text string, separator byte) ([]cell, error) {
	r := records{rest: text, separator: separator}
	err := r.next()
	return r.cells, err
}

// asHeader takes a line that names two of Reeve's columns.
func asHeader(text string) (header []cell, separator byte) {
	most := 1
	for _, candidate := range []byte(separators) {
		cells, err := splitLine(text, candidate)
		known := 0
		for _, c := range cells {
			if parseColumn(c.value()) != nil {
				known++
			}
		}
		if err == nil && known > most {
			header, separator, most = cells, candidate, known
		}
	}
	return header, separator
}

// parseHeader gives nil for a column with no name, which must then be empty.
func parseHeader(line int, cells []cell, faults *Error) []*column {
	before := faults.Count
	columns := make([]*column, len(cells))
	seen := map[string]bool{}
	for i, c := range cells {
		name := c.value()
		switch columns[i] = parseColumn(name); {
		case name == "":
		case columns[i] == nil:
			faults.add(line, fmt.Sprintf("%.60q", name), "is not a column that Reeve knows; remove it, rename it label.KEY to keep it as a label, or correct it to one of: "+knownColumns())
		case seen[columns[i].name]:
			faults.add(line, columns[i].name, "is in the header twice")
		default:
			seen[columns[i].name] = true
		}
	}
	if !seen["name"] {
		faults.add(line, "name", "the header lacks this column, which says what host a row is about")
	}
	if faults.Count > before {
		return nil
	}
	return columns
}

// checkTitles finds the hosts that sorting a sheet has moved above its header.
func checkTitles(titles []title, separator byte, columns []*column, faults *Error) {
	if columns == nil {
		return
	}
	for _, t := range titles {
		cells, _ := splitLine(t.text, separator) // A title may have any quotes.
		if looksLikeHost(cells, columns) {
			faults.add(t.line, "", "looks like a host, but stands above the header; move the header to the top, or remove this line")
		}
	}
}

func looksLikeHost(cells []cell, columns []*column) bool {
	full := true
	for i, c := range columns {
		text := ""
		if i < len(cells) {
			text = cells[i].value()
		}
		switch {
		case c == nil:
		case c.name == "mac":
			macs, _ := splitMACs(text)
			return slices.ContainsFunc(macs, isMAC)
		case text == "", c.name == "name" && strings.ContainsAny(text, " :#"):
			full = false
		}
	}
	return full
}
