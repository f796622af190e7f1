package lifecycle

import (
	"strings"
	"unicode/utf8"

	"example.com/reeve/actors/spec"
)

// Script is an iPXE script that starts with its #!ipxe line.
type Script string

// ParseScript strips what editors put before the first line, which hangs BIOS iPXE for good.
func ParseScript(field, text string) (Script, *spec.RequestError) {
	if len(text) > MaxScriptBytes {
		return "", spec.TooLarge(field, len(text), MaxScriptBytes)
	}
	text = strings.TrimLeft(text, "\ufeff \t\r\n")
	first, _, _ := strings.Cut(text, "\n")
	words := strings.Fields(first)
	switch {
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return "", spec.Invalid(field, "is not UTF-8 text; save the script as UTF-8")
	case len(words) == 0 || words[0] != "#!ipxe" && words[0] != "#!gpxe":
		return "", spec.Invalid(field, "must start with the line #!ipxe, or iPXE cannot run it")
	case strings.Contains(strings.TrimRight(first, "\r"), "\r"):
		return "", spec.Invalid(field, "ends its lines with CR alone; save the script with LF or CRLF")
	}
	return Script(text), nil
}
