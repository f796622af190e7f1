package textfile

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Encoding is a name from the WHATWG Encoding Standard, such as windows-1250.
type Encoding string

// UTF8 is the encoding of a file for which none is named.
const UTF8 Encoding = "UTF-8"

// ParseEncoding takes any of an encoding's standard names, in any case. An empty name means UTF8.
func ParseEncoding(name string) (Encoding, error) {
	if name == "" {
		return UTF8, nil
	}
	found, err := htmlindex.Get(name)
	if err != nil {
		return "", fmt.Errorf("%.60q is not an encoding that Reeve knows; "+
			"give a name such as utf-8, utf-16le, windows-1250, windows-1252, iso-8859-2 or shift_jis", name)
	}
	if found == unicode.UTF8 {
		return UTF8, nil
	}
	canonical, err := htmlindex.Name(found)
	return Encoding(canonical), err
}

// InvalidError reports the first bytes of a file that are not text in its encoding.
type InvalidError struct {
	Encoding Encoding
	// Before is the text up to those bytes. It may hold a secret.
	Before string
	// Zero is set for a zero byte, which UTF-16 without a byte order mark is full of.
	Zero bool
	// linesPassed stands in for Before in a stream, whose text is not kept.
	linesPassed int
}

// Line counts from 1.
func (e *InvalidError) Line() int {
	return 1 + e.linesPassed + strings.Count(UnixLines(e.Before), "\n")
}

func (e *InvalidError) Error() string {
	return fmt.Sprintf("line %d is not %s text; save the file as UTF-8", e.Line(), e.Encoding)
}

// Decode returns a file's text, without a byte order mark. A mark of UTF-8 or UTF-16 outranks the named encoding.
// Bytes that do not fit, or a zero byte, give an *InvalidError.
func Decode(file []byte, named Encoding) (string, error) {
	encoding, err := htmlindex.Get(string(named))
	if err != nil {
		return "", err
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), file)
	if err != nil {
		return "", err
	}
	// A tool that converts a file may add a mark and keep the old one.
	text := strings.TrimLeft(string(decoded), "\ufeff")
	// A decoder reports no bad bytes, but writes U+FFFD in their place. That character is itself only in valid UTF-8.
	intact := named == UTF8 && utf8.Valid(file)
	if at := strings.IndexFunc(text, func(r rune) bool { return r == 0 || r == utf8.RuneError && !intact }); at >= 0 {
		return "", &InvalidError{Encoding: named, Before: text[:at], Zero: text[at] == 0}
	}
	return text, nil
}

// CR CR LF is what Windows makes of a CR LF that is written through a text stream.
var lineEndings = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// UnixLines ends every line with LF alone.
func UnixLines(text string) string { return lineEndings.Replace(text) }
