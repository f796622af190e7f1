package spec

import (
	"log/slog"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Secret is text that prints as a placeholder, so that it cannot slip into a log or a message.
type Secret string

const Redacted = "[redacted]"

func (Secret) String() string { return Redacted }

// GoString hides the secret from %#v.
func (Secret) GoString() string { return Redacted }

// LogValue hides the secret from slog.
func (Secret) LogValue() slog.Value { return slog.StringValue(Redacted) }

// MaxMessageBytes bounds text from a BMC or a machine that is kept in a problem or an event.
const MaxMessageBytes = 1000

// Printable makes foreign text one line of at most limit bytes, with nothing that a terminal obeys.
func Printable(text string, limit int) string {
	text = strings.TrimSpace(strings.Map(PrintableRune, text))
	if len(text) <= limit {
		return text
	}
	cut := limit - len("...")
	for cut > 0 && !utf8.RuneStart(text[cut]) {
		cut--
	}
	return text[:cut] + "..."
}

func PrintableRune(r rune) rune {
	if unicode.IsGraphic(r) {
		return r
	}
	return ' '
}

// Quoted shows a user's value in an error, however long or strange it is.
func Quoted(value string) string {
	const shown = 80
	if len(value) > shown {
		return strconv.Quote(value[:shown]) + "..."
	}
	return strconv.Quote(value)
}

func IsPrintable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) })
}
