package cli

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// escapeKey is the key that detaches from a console when it is pressed with Ctrl.
type escapeKey rune

const defaultEscapeKey escapeKey = ']'

var escapeKeySyntax = regexp.MustCompile(`^(?:\^|CTRL[-+]|C-)([@-_])$`)

func (k escapeKey) String() string { return "Ctrl-" + string(k) }
func (k escapeKey) Type() string   { return "KEY" }

func (k *escapeKey) Set(text string) error {
	match := escapeKeySyntax.FindStringSubmatch(strings.ToUpper(text))
	switch {
	case match == nil:
		return errors.New(`write ctrl- or ^, and then a letter or one of @ \ ] ^ _`)
	case match[1] == "[" || match[1] == "M":
		return errors.New("a terminal sends the same for Esc or Enter, which the machine needs; choose another")
	}
	*k = escapeKey(match[1][0])
	return nil
}

// pattern matches what a terminal sends for the key. That is a control character, unless a program on the machine has
// asked for the reports of kitty's keyboard protocol or of xterm's modifyOtherKeys.
func (k escapeKey) pattern() *regexp.Regexp {
	// Ctrl, with or without Caps Lock and Num Lock.
	const modifiers = `(?:5|69|133|197)`
	return regexp.MustCompile(fmt.Sprintf(`\x%02x|\x1b\[%[2]d(?::\d*)*;%[3]s(?::1)?u|\x1b\[27;5;%[2]d~`,
		rune(k)&0x1f, unicode.ToLower(rune(k)), modifiers))
}
