// Package identity tells the serials and UUIDs that name one thing from those that do not, for every driver alike.
package identity

import (
	"slices"
	"strings"

	"example.com/reeve/actors/spec"
)

const maxBytes = 400

// placeholders are what boards say when nobody has given them a serial, in lower case.
var placeholders = []string{
	"n/a", "na", "none", "null", "unknown", "undefined", "invalid", "empty", "default", "default string", "not available",
	"not specified", "not applicable", "not present", "unavailable", "to be filled by o.e.m.", "system serial number",
	"chassis serial number", "serial number", "serialnumber", "0123456789", "123456789", "1234567890", "0123456789abcdef",
}

// IsPlaceholder says that a text stands where nobody has entered one.
func IsPlaceholder(text string) bool { return slices.Contains(placeholders, strings.ToLower(text)) }

// Usable is empty for a serial or a UUID that names no one thing.
func Usable(text string) string {
	serial := spec.Printable(text, maxBytes)
	if strings.Trim(serial, "0fFxX.-_? ") == "" || IsPlaceholder(serial) {
		return ""
	}
	return serial
}
