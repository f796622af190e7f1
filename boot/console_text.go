package boot

import "strings"

// maxConsoleText bounds a name or a note on the machine's console.
const maxConsoleText = 400

// consoleText makes text safe after `echo`. iPXE has no quoting, so whatever it would obey is replaced.
func consoleText(text string) string {
	text = text[:min(len(text), maxConsoleText)]
	for i := range len(text) {
		if !safeOnConsole[text[i]] {
			return strings.Map(consoleRune, text)
		}
	}
	return text
}

func consoleRune(r rune) rune {
	switch {
	case r == ';':
		return ','
	case r < ' ':
		return ' '
	case r > '~', strings.ContainsRune(`$&|#\`, r):
		return '?'
	}
	return r
}

// safeOnConsole has the bytes that consoleRune leaves alone. Nearly every text has no others, and is not mapped.
var safeOnConsole = func() (safe [256]bool) {
	for b := range rune(len(safe)) {
		safe[b] = consoleRune(b) == b
	}
	return safe
}()
