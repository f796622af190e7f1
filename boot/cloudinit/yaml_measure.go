package cloudinit

import "strings"

// The YAML library builds a whole tree, at some hundred bytes for each value, and has no limit on its size.
// measure therefore goes through the text first. It has to agree with the library on where strings begin
// and end, which FuzzMeasure checks. It need not agree after a syntax error, where the library stops.

// yamlSize is what parsing a text will take.
type yamlSize struct {
	// values is at least the number of nodes and comments.
	values int
	// depth is at most the number of collections inside one another.
	depth          int
	directiveBytes int
}

// measure stops as soon as it has seen more than mostValues, or more than maxDepth.
func measure(text string, mostValues int) yamlSize {
	for _, lineBreak := range []string{"\r", "\u0085", "\u2028", "\u2029"} {
		text = strings.ReplaceAll(text, lineBreak, "\n")
	}
	m := measurer{text: text, keyStart: -1, yamlSize: yamlSize{values: 1}}
	for m.skipSpace(); m.at < len(text) && m.values <= mostValues && m.depth <= maxDepth; m.skipSpace() {
		m.token()
		m.depth = max(m.depth, len(m.indents)+len(m.brackets))
	}
	return m.yamlSize
}

type measurer struct {
	yamlSize
	text          string
	at, lineStart int
	// keyStart is where the key begins if a colon follows on the same line.
	keyStart int
	// indents holds the columns of the open block collections, and brackets the open flow collections.
	indents  []int
	brackets []byte
}

func (m *measurer) token() {
	for !m.inFlow() && m.indent() > m.column() {
		m.indents = m.indents[:len(m.indents)-1]
	}
	switch c := m.text[m.at]; {
	case c == '#':
		m.values++
		m.skipUntil("\n")
	case c == '%' && m.column() == 0:
		m.skipUntil("\n")
		m.directiveBytes += m.column()
	case m.atDocumentMarker():
		m.values++
		m.indents = nil
		m.at += len("---")
	case c == ',' && m.inFlow():
		m.flowEntry()
	case (c == ']' || c == '}') && m.inFlow():
		m.brackets = m.brackets[:len(m.brackets)-1]
		m.at++
	case (c == '?' || c == ':') && m.inFlow():
		if m.brackets[len(m.brackets)-1] == '[' {
			m.values += 2 // the item is a mapping of one pair
		}
		m.at++
	case (c == '-' || c == '?' || c == ':') && m.isSpace(m.at+1):
		m.blockEntry(c)
	case (c == '|' || c == '>') && !m.inFlow():
		m.skipBlockScalar()
	default:
		if m.keyStart < m.lineStart && !m.inFlow() {
			m.keyStart = m.at
		}
		m.value(c)
	}
}

// value takes a token that can also begin a key. The entry that it belongs to has counted it.
func (m *measurer) value(c byte) {
	switch c {
	case '[', '{':
		m.brackets = append(m.brackets, c)
		m.flowEntry()
	case '&', '*':
		m.at++
		m.skipUntil(" \t\n?:,]}")
	case '!':
		m.skipUntil(" \t\n")
	case '"', '\'':
		m.skipQuoted(c)
	default:
		start := m.at
		m.skipPlain()
		m.values += numberCost(m.text[start:m.at])
	}
}

// numberCost counts, in values, the time that the library takes to try a plain scalar as a date or a long number.
func numberCost(scalar string) int {
	const valuesForDate, digitsPerValue = 3, 16
	length := len(scalar) - len(strings.TrimLeft(scalar, "0123456789+-._eE"))
	if year := len("2006"); length > year && scalar[year] == '-' {
		return valuesForDate + length/digitsPerValue
	}
	return length / digitsPerValue
}

func (m *measurer) flowEntry() {
	m.values++
	if m.brackets[len(m.brackets)-1] == '{' {
		m.values++
	}
	m.at++
}

func (m *measurer) blockEntry(indicator byte) {
	m.values++
	if indicator != '-' {
		m.values++
	}
	column := m.column()
	if indicator == ':' && m.keyStart >= m.lineStart {
		column = m.keyStart - m.lineStart
	}
	if !m.inFlow() && column > m.indent() {
		m.indents = append(m.indents, column)
	}
	m.keyStart = -1
	m.at++
}

// skipQuoted takes a doubled single quote for the end of one string and the start of another, which counts the same.
func (m *measurer) skipQuoted(quote byte) {
	for m.step(); m.at < len(m.text) && m.text[m.at] != quote; m.step() {
		if quote == '"' && m.text[m.at] == '\\' {
			m.step()
		}
	}
	m.step()
}

// skipPlain follows a scalar without quotes, which goes on over the lines that are indented further than its parent.
func (m *measurer) skipPlain() {
	for m.at++; m.at < len(m.text); {
		c := m.text[m.at]
		switch {
		case m.isSpace(m.at):
			m.skipSpace()
			if !m.inFlow() && m.column() <= m.indent() || m.atDocumentMarker() || strings.HasPrefix(m.text[m.at:], "#") {
				return
			}
		case c == ':' && m.isSpace(m.at+1), m.inFlow() && strings.IndexByte(",?[]{}", c) >= 0:
			return
		default:
			m.at++
		}
	}
}

// skipBlockScalar passes the lines that are indented as its header says, or else as its first line is.
func (m *measurer) skipBlockScalar() {
	start := m.at
	m.skipUntil(" \t\n#")
	least, known := max(m.indent()+1, 1), false
	if digit := strings.Trim(m.text[start+1:m.at], "+-"); digit != "" {
		least, known = max(m.indent(), 0)+int(digit[0]-'0'), true
	}
	for m.skipUntil("\n"); m.at < len(m.text); m.skipUntil("\n") {
		m.step()
		for m.at < len(m.text) && m.text[m.at] == ' ' {
			m.at++
		}
		if !known {
			least = max(least, m.column())
		}
		if !strings.HasPrefix(m.text[m.at:], "\n") {
			known = true
			if m.column() < least {
				return
			}
		}
	}
}

func (m *measurer) skipSpace() {
	for m.at < len(m.text) && m.isSpace(m.at) {
		m.step()
	}
}

// skipUntil must be given the line break among its characters.
func (m *measurer) skipUntil(characters string) {
	if n := strings.IndexAny(m.text[m.at:], characters); n >= 0 {
		m.at += n
	} else {
		m.at = len(m.text)
	}
}

func (m *measurer) step() {
	if m.at == len(m.text) {
		return
	}
	if m.text[m.at] == '\n' {
		m.lineStart = m.at + 1
	}
	m.at++
}

// isSpace is also true at the end of the text.
func (m *measurer) isSpace(at int) bool {
	return at >= len(m.text) || m.text[at] == ' ' || m.text[at] == '\n' || m.text[at] == '\t'
}

func (m *measurer) atDocumentMarker() bool {
	rest := m.text[m.at:]
	return m.column() == 0 && (strings.HasPrefix(rest, "---") || strings.HasPrefix(rest, "...")) && m.isSpace(m.at+3)
}

func (m *measurer) inFlow() bool { return len(m.brackets) > 0 }

func (m *measurer) column() int { return m.at - m.lineStart }

// indent is the column of the innermost block collection, or -1 outside all.
func (m *measurer) indent() int {
	if len(m.indents) == 0 {
		return -1
	}
	return m.indents[len(m.indents)-1]
}
