package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	prettytext "github.com/jedib0t/go-pretty/v6/text"
	"github.com/mattn/go-runewidth"
)

const (
	columnGap = "   "
	// narrowest is the least room in which words are worth showing.
	narrowest = 24
)

// column is one column of a table of items.
type column[Item any] struct {
	title string
	value func(Item) string
	// tone is optional.
	tone func(string) tone
	// optional columns are left out on a terminal when they are empty in every row. A pipe gets
	// them always, so that awk's field numbers hold.
	optional bool
	// wide columns are printed only with -o wide.
	wide bool
	// prose marks a last column of problems, which is cut to the terminal's width.
	prose bool
}

// printTable aligns items under a header. An empty cell is a dash.
func printTable[Item any](o *output, columns []column[Item], items []Item) {
	columns = slices.DeleteFunc(slices.Clone(columns), func(col column[Item]) bool {
		filled := func(item Item) bool { return col.value(item) != "" }
		return col.wide && !o.wide || col.optional && o.terminal != nil && !slices.ContainsFunc(items, filled)
	})
	// The last column is not padded, and gets the room that the others leave.
	leading, last := columns[:len(columns)-1], columns[len(columns)-1]
	lines := alignColumns(o, leading, items)
	room := o.width() - prettytext.StringWidthWithoutEscSequences(lines[0])
	fitted := last.prose && o.width() > 0 && !o.wide
	overflows := func(item Item) bool { return displayWidth(last.cell(item)) > room }
	// Where little of it would fit beside its row, prose stands below.
	below := fitted && room < narrowest && (len(last.title) > room || slices.ContainsFunc(items, overflows))
	if below {
		lines[0] = strings.TrimRight(lines[0], " ")
	} else {
		lines[0] += o.paint(last.title, strong)
	}
	for i, item := range items {
		line, cell := &lines[i+1], last.cell(item)
		switch {
		case below:
			*line = strings.TrimRight(*line, " ") + when(cell != "-", "\n  "+o.paint(truncate(cell, o.width()-2), bad))
		case fitted:
			*line += o.paint(truncate(cell, room), last.toneOf(cell))
		default:
			*line += o.paint(cell, last.toneOf(cell))
		}
	}
	o.write(strings.Join(lines, "\n") + "\n")
}

// alignColumns gives the header and a line for each item, all of one width and ending in a gap.
func alignColumns[Item any](o *output, columns []column[Item], items []Item) []string {
	if len(columns) == 0 {
		return make([]string, len(items)+1)
	}
	rows := make([]table.Row, len(items)+1)
	for _, col := range columns {
		rows[0] = append(rows[0], o.paint(col.title, strong))
		for i, item := range items {
			cell := col.cell(item)
			rows[i+1] = append(rows[i+1], o.paint(cell, col.toneOf(cell)))
		}
	}
	writer := table.NewWriter()
	writer.SetStyle(table.Style{Box: table.BoxStyle{PaddingRight: columnGap}})
	writer.AppendRows(rows)
	return strings.Split(writer.Render(), "\n")
}

func (col column[Item]) cell(item Item) string { return cmp.Or(plain(col.value(item)), "-") }

func (col column[Item]) toneOf(cell string) tone {
	if col.tone == nil {
		return normal
	}
	return col.tone(cell)
}

// shownField is a label and its value. Each of its lines stands on its own, and empty ones are left out.
type shownField struct {
	label string
	lines []string
	tone  tone
	// unbroken lines are meant to be copied.
	unbroken bool
}

func field(label string, lines ...string) shownField { return shownField{label: label, lines: lines} }

func (f shownField) in(t tone) shownField {
	f.tone = t
	return f
}

func (f shownField) unwrapped() shownField {
	f.unbroken = true
	return f
}

// printFields describes one thing, as labels with aligned values.
func printFields(o *output, fields ...shownField) {
	indent := 0
	for _, f := range fields {
		if strings.Join(f.lines, "") != "" {
			indent = max(indent, displayWidth(f.label)+len(":  "))
		}
	}
	for _, f := range fields {
		label := plain(f.label) + ":"
		room := o.width() - indent
		if f.unbroken {
			room = 0
		}
		for _, line := range f.lines {
			for _, part := range wrap(plain(line), room) {
				o.write(pad(label, indent) + o.paint(part, f.tone) + "\n")
				label = ""
			}
		}
	}
}

// wrap breaks text at spaces, where there is a known and useful width. It keeps a command on one
// line, so that it can be copied.
func wrap(text string, room int) []string {
	var lines []string
	for room >= narrowest && displayWidth(text) > room {
		at := strings.LastIndexByte(truncate(text, room), ' ')
		if command := strings.Index(text, "reeve "); command >= 0 && at > command {
			at = strings.LastIndexByte(text[:command], ' ')
		}
		if at <= 0 {
			break
		}
		lines, text = append(lines, text[:at]), text[at+1:]
	}
	if text == "" {
		return lines
	}
	return append(lines, text)
}

// displayWidth counts terminal cells, as do pad and truncate: a Chinese character takes two, and an accent none.
func displayWidth(text string) int { return runewidth.StringWidth(text) }

func pad(text string, to int) string { return runewidth.FillRight(text, to) }

func truncate(text string, room int) string { return runewidth.Truncate(text, room, "…") }
