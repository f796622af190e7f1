package inventory

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"example.com/reeve/actors/spec"
)

const separators = ",;\t|"

// title is a line with text above the header.
type title struct {
	line int
	text string
}

// findHeader reads up to the header, and gives its table. The separator is the header's, so Excel's "sep=;" line is
// just another title.
func (r *Reader) findHeader(lines *lineReader) (*table, error) {
	var titles []title
	for titleBytes := 0; len(titles) <= maxTitleLines; {
		line, err := lines.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if errors.Is(err, errTooLong) {
			return nil, r.stop(lines.number, "", err.Error())
		}
		if err != nil {
			return nil, err
		}
		if line = strings.TrimSuffix(line, "\n"); strings.Trim(line, separators+` "`) == "" {
			continue
		}
		cells, separator, err := asHeader(line)
		if cells != nil {
			return r.startTable(titles, lines.number, cells, separator)
		}
		if err != nil {
			return nil, r.stop(lines.number, "", err.Error())
		}
		if titleBytes += len(line); titleBytes > maxRowBytes {
			return nil, r.stop(titles[0].line, "", fmt.Sprintf(
				"the file has no header in its first %d MiB of text; remove what stands above the header", maxRowBytes>>20))
		}
		titles = append(titles, title{lines.number, line})
	}
	switch json := slices.IndexFunc(titles, func(t title) bool { return startsLikeJSON(t.text) }); {
	case len(titles) == 0:
		return nil, r.stop(0, "", "the file is empty")
	case json >= 0:
		return nil, r.stop(titles[json].line, "",
			"looks like JSON, which allows no comment or other text; remove what stands above this line")
	}
	return nil, r.stop(titles[0].line, "", "the file has no header; above the hosts, name the columns, "+
		"split by commas, semicolons or tabs: name,mac,bmc_address,bmc_username,bmc_password")
}

func (r *Reader) startTable(titles []title, line int, header []string, separator rune) (*table, error) {
	columns := parseHeader(line, header, &r.Faults)
	if columns == nil {
		return nil, errStopped
	}
	// Sorting a sheet can move hosts above its header.
	for _, t := range titles {
		if looksLikeHost(splitLine(t.text, separator).cells, columns) {
			r.Faults.add(t.line, "",
				"looks like a host, but stands above the header; move the header to the top, or remove this line")
		}
	}
	return newTable(columns, separator), nil
}

func splitLine(line string, separator rune) record {
	r, _ := newRecordReader(&lineReader{text: bufio.NewReader(strings.NewReader(line))}, separator).next()
	return r
}

// asHeader takes a line that names two or more of Reeve's columns, with the separator that gives the most of them.
// Its error says that some separator gives too many cells to tell.
func asHeader(line string) (header []string, separator rune, err error) {
	most := 1
	for _, candidate := range separators {
		r, known := splitLine(line, candidate), 0
		for _, cell := range r.cells {
			if parseColumn(cell) != nil {
				known++
			}
		}
		if errors.Is(r.err, errTooWide) {
			err = r.err
		}
		if r.err == nil && known > most {
			header, separator, most = r.cells, candidate, known
		}
	}
	return header, separator, err
}

// parseHeader gives nil if the header has a fault. A column with no name is nil, and its cells must be empty.
func parseHeader(line int, cells []string, faults *Error) []*column {
	before := faults.Count
	columns := make([]*column, len(cells))
	seen := map[string]bool{}
	unknown := "is not a column that Reeve knows; remove it, " +
		"rename it label.KEY to keep it as a label, or correct it to one of: " + knownColumns()
	for i, cell := range cells {
		switch columns[i] = parseColumn(cell); {
		case trim(cell) == "":
		case columns[i] == nil:
			faults.add(line, fmt.Sprintf("%.60q", trim(cell)), unknown)
		case len(columns[i].label) > spec.MaxLabelKeyLength:
			faults.add(line, fmt.Sprintf("%.60q", trim(cell)), fmt.Sprintf(
				"has a label key of %d bytes, and the limit is %d", len(columns[i].label), spec.MaxLabelKeyLength))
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

// looksLikeHost goes by the MAC if the line has something in such a column, and otherwise by whether every other
// column is filled in.
func looksLikeHost(cells []string, columns []*column) bool {
	full := true
	for i, c := range columns {
		switch text := cellAt(cells, i); {
		case c == nil:
		case c.name == "mac" && text == "":
		case c.name == "mac":
			macs, _ := splitMACs(text[:min(len(text), maxCellBytes)])
			return slices.ContainsFunc(macs, isMAC)
		case text == "", c.name == "name" && strings.ContainsAny(text, " :#"):
			full = false
		}
	}
	return full
}
