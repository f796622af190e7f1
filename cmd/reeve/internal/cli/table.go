package cli

import (
	"cmp"
	"strings"
	"unicode"

	"golang.org/x/text/width"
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
func printTable[Item any](c *console, columns []column[Item], items []Item) {
	var shown []column[Item]
	var cells [][]string
	var widths []int
	for _, col := range columns {
		if col.wide && !c.wide {
			continue
		}
		texts, widest, used := []string{col.title}, len(col.title), false
		for _, item := range items {
			text := plain(col.value(item))
			texts, widest, used = append(texts, cmp.Or(text, "-")), max(widest, displayWidth(text)), used || text != ""
		}
		if used || !col.optional || c.terminal == nil {
			shown, cells, widths = append(shown, col), append(cells, texts), append(widths, widest)
		}
	}
	last, room := len(shown)-1, c.width()
	fitted := shown[last].prose && room > 0 && !c.wide
	for _, taken := range widths[:last] {
		room -= taken + len(columnGap)
	}
	// Where little of it would fit beside its row, prose stands below.
	below := fitted && room < min(narrowest, widths[last])
	var table strings.Builder
	for row := range len(items) + 1 {
		line := ""
		for i, col := range shown {
			text, t := cells[i][row], normal
			if row == 0 {
				t = strong
			} else if col.tone != nil {
				t = col.tone(text)
			}
			switch {
			case i < last:
				line += c.paint(text, t) + strings.Repeat(" ", widths[i]-displayWidth(text)) + columnGap
			case below:
				line = strings.TrimRight(line, " ") + when(row > 0 && text != "-", "\n  "+c.paint(cut(text, c.width()-2), bad))
			case fitted:
				line += c.paint(cut(text, room), t)
			default:
				line += c.paint(text, t)
			}
		}
		table.WriteString(line + "\n")
	}
	c.write(table.String())
}

// field is one fact about a thing. Each of its lines stands on its own, and empty ones are left out.
type field struct {
	label string
	lines []string
	tone  tone
}

func fact(label string, lines ...string) field { return field{label: label, lines: lines} }

func (f field) in(t tone) field {
	f.tone = t
	return f
}

// printFields describes one thing, as labels with aligned values.
func printFields(c *console, fields ...field) {
	indent := 0
	for _, f := range fields {
		if strings.Join(f.lines, "") != "" {
			indent = max(indent, displayWidth(f.label)+len(":  "))
		}
	}
	for _, f := range fields {
		label := plain(f.label) + ":"
		for _, line := range f.lines {
			for _, part := range wrap(plain(line), c.width()-indent) {
				c.write(pad(label, indent) + c.paint(part, f.tone) + "\n")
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
		at := strings.LastIndexByte(cut(text, room), ' ')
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

func pad(text string, to int) string {
	return text + strings.Repeat(" ", max(0, to-displayWidth(text)))
}

func cut(text string, room int) string {
	if displayWidth(text) <= room {
		return text
	}
	for i, r := range text {
		if room -= runeWidth(r); room < 1 {
			return text[:i] + "…"
		}
	}
	return text
}

func displayWidth(text string) int {
	total := 0
	for _, r := range text {
		total += runeWidth(r)
	}
	return total
}

func runeWidth(r rune) int {
	if r <= unicode.MaxASCII {
		return 1
	}
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.Is(unicode.Mn, r):
		return 0
	case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}
