package redfish

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf16"

	"example.com/reeve/actors/spec"
)

// shortestEcho is how many characters of its start give a password away, where a BMC repeats no more.
const shortestEcho = 12

// echoesOf matches passwords with each of their characters in any escaping of JSON, C, URLs or HTML.
func echoesOf(passwords ...spec.Secret) *regexp.Regexp {
	var patterns []string
	for _, password := range passwords {
		var pattern strings.Builder
		for i, character := range []rune(password) {
			pattern.WriteString("(?:" + strings.Join(escapings(character), "|") + ")")
			if i >= shortestEcho {
				pattern.WriteString("?")
			}
		}
		if password != "" {
			patterns = append(patterns, pattern.String())
		}
	}
	echoes := regexp.MustCompile(strings.Join(patterns, "|"))
	// One password may be the start of the other.
	echoes.Longest()
	return echoes
}

func escapings(character rune) []string {
	var asUnits, asBytes string
	for _, unit := range utf16.AppendRune(nil, character) {
		asUnits += fmt.Sprintf(`\\+u%04x`, unit)
	}
	for _, b := range []byte(string(character)) {
		asBytes += fmt.Sprintf(`(?:%%(?:25)*|\\+x)%02x`, b)
	}
	forms := []string{
		regexp.QuoteMeta(string(character)),
		fmt.Sprintf(`(?i:%s|%s|&(?:amp;)*#(?:0*%d|x0*%x);)`, asUnits, asBytes, character, character),
	}
	if !wordCharacter.MatchString(string(character)) {
		forms = append(forms, `\\+`+forms[0], `&(?:amp;)*\w+;`)
	}
	if character == ' ' {
		forms = append(forms, `\+`)
	}
	return forms
}

var wordCharacter = regexp.MustCompile(`\w`)

// hideEchoes takes the passwords out of a reply's messages before anything reads them, so that no cut
// leaves a part of one, and no word in one is taken for the BMC's.
func (r *reply) hideEchoes(echoes *regexp.Regexp) {
	var document json.RawMessage
	if r.decodeStrictly(&document) != nil {
		r.body = echoes.ReplaceAllLiteral(r.body, []byte("***"))
		return
	}
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	var tree any
	_ = decoder.Decode(&tree) // It is JSON, and so is what comes of it.
	r.body, _ = json.Marshal(withoutEchoes(tree, "", echoes))
}

// withoutEchoes leaves ids and links alone, which a short password would garble.
func withoutEchoes(value any, field string, echoes *regexp.Regexp) any {
	switch value := value.(type) {
	case map[string]any:
		for name, part := range value {
			value[name] = withoutEchoes(part, strings.ToLower(name), echoes)
		}
	case []any:
		for i, part := range value {
			value[i] = withoutEchoes(part, field, echoes)
		}
	case string:
		if field == "message" || field == "messageargs" || field == "resolution" || field == "error" {
			return echoes.ReplaceAllLiteralString(value, "***")
		}
	}
	return value
}
