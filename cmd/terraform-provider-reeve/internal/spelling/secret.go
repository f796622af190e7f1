package spelling

import (
	"strings"

	"example.com/reeve/api/wire"
)

const standInStart, standInEnd = "(held by Reeve: ", ")"

// StandIn takes the place in the state of a text that Reeve never gives back, and that the configuration has not given:
// after an import, or a change from outside. [Secret] takes it for the text that has the digest.
func StandIn(digest string) string {
	if digest == "" {
		return ""
	}
	return standInStart + digest + standInEnd
}

// Secret gives a text's digest.
func Secret(text string) (string, error) {
	if digest, standsIn := strings.CutPrefix(text, standInStart); standsIn {
		return strings.TrimSuffix(digest, standInEnd), nil
	}
	return wire.Digest(text), nil
}

// SecretURL is a [Secret] whose surrounding space does not count.
func SecretURL(text string) (string, error) { return Secret(strings.TrimSpace(text)) }

// IsStandIn says whether a text is from [StandIn].
func IsStandIn(text string) bool { return strings.HasPrefix(text, standInStart) }
