package console

import (
	"slices"
	"strings"

	"example.com/reeve/actors/spec"
)

const (
	// minPiece is the shortest part of a token that is taken out. A screen's edge can cut a token anywhere.
	minPiece = 8
	// maxTokens leaves room for those of earlier attempts, which a machine may still print.
	maxTokens = 8
)

// tokens are the boot tokens that a machine may print, in iPXE's URLs and on its kernel's command line.
type tokens []spec.Secret

func (t *tokens) add(current []spec.Secret) {
	for _, token := range current {
		*t = append(slices.DeleteFunc(*t, func(known spec.Secret) bool { return known == token }), token)
	}
	*t = (*t)[max(0, len(*t)-maxTokens):]
}

// takeOut looks past spaces, which is what a cursor's moves within a token have become.
func (t tokens) takeOut(line string) string {
	var (
		result strings.Builder
		// copied is how much of the line is in the result.
		copied int
		// digits is the run of hexadecimal digits so far, and places says where each stands.
		digits []byte
		places []int
	)
	for i := range len(line) {
		switch b := line[i]; {
		case b == ' ':
			continue
		case '0' <= b && b <= '9' || 'a' <= b && b <= 'f':
			digits, places = append(digits, b), append(places, i)
		default:
			digits, places = digits[:0], places[:0]
		}
		first := len(digits) - minPiece
		if first < 0 || !t.contain(string(digits[first:])) {
			continue
		}
		if start := places[first]; start >= copied {
			result.WriteString(line[copied:start] + spec.Redacted)
		}
		copied = i + 1
	}
	return result.String() + line[copied:]
}

func (t tokens) contain(piece string) bool {
	return slices.ContainsFunc(t, func(token spec.Secret) bool { return strings.Contains(string(token), piece) })
}
