package inventory

import (
	"fmt"
	"slices"
	"strings"
)

// maxTitleLines bounds the lines with text that may stand above the header.
const maxTitleLines = 100

const separators = ",;\t|"

// title is a line with text above the header.
type title struct {
	line int
	text string
}

// findHeader gives the table that starts at the header, or nil if there is no usable header. The separator is the
// header's, so Excel's "sep=;" line is just another title.
func findHeader(text string, faults *Error) *table {
	var titles []title
	for number := 1; text != "" && len(titles) <= maxTitleLines; number++ {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		if strings.Trim(line, separators+` "`) == "" {
			continue
		}
		cells, separator := asHeader(line)
		if cells == nil {
			titles = append(titles, title{number, line})
			continue
		}
		columns := parseHeader(number, cells, faults)
		if columns == nil {
			return nil
		}
		// Sorting a sheet can move hosts above its header.
		for _, t := range titles {
			if looksLikeHost(splitLine(t.text, separator).cells, columns) {
				faults.add(t.line, "",
					"looks like a host, but stands above the header; move the header to the top, or remove this line")
			}
		}
		return &table{columns, separator, records(standardQuotes(text, separator), separator, number+1)}
	}
	switch json := slices.IndexFunc(titles, func(t title) bool { return startsLikeJSON(t.text) }); {
	case len(titles) == 0:
		faults.add(0, "", "the file is empty")
	case json >= 0:
		faults.add(titles[json].line, "",
			"looks like JSON, which allows no comment or other text; remove what stands above this line")
	default:
		faults.add(titles[0].line, "", "the file has no header; above the hosts, name the columns, "+
			"split by commas, semicolons or tabs: name,mac,bmc_address,bmc_username,bmc_password")
	}
	return nil
}

func splitLine(line string, separator rune) record {
	for r := range records(standardQuotes(line, separator), separator, 1) {
		return r
	}
	return record{}
}

// asHeader takes a line that names two or more of Reeve's columns, with the separator that gives the most of them.
func asHeader(line string) (header []string, separator rune) {
	most := 1
	for _, candidate := range separators {
		r, known := splitLine(line, candidate), 0
		for _, cell := range r.cells {
			if parseColumn(cell) != nil {
				known++
			}
		}
		if r.err == nil && known > most {
			header, separator, most = r.cells, candidate, known
		}
	}
	return header, separator
}

// parseHeader gives nil if the header has a fault. A column with no name is nil, and its cells must be empty.
func parseHeader(line int, cells []string, faults *Error) []*column {
	before := faults.Count
	columns := make([]*column, len(cells))
	seen := map[string]bool{}
	for i, cell := range cells {
		switch columns[i] = parseColumn(cell); {
		case trim(cell) == "":
		case columns[i] == nil:
			faults.add(line, fmt.Sprintf("%.60q", trim(cell)), "is not a column that Reeve knows; remove it, "+
				"rename it label.KEY to keep it as a label, or correct it to one of: "+knownColumns())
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

// looksLikeHost goes by the MAC if there is such a column, and otherwise by whether every column is filled in.
func looksLikeHost(cells []string, columns []*column) bool {
	full := true
	for i, c := range columns {
		switch text := cellAt(cells, i); {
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
