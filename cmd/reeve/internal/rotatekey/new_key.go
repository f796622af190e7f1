package rotatekey

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"example.com/reeve/api/textfile"
	"example.com/reeve/cmd/reeve/internal/settings"
)

const (
	maxKeyFileBytes = 4 << 10
	// minKeyVariety is how many different characters a key has. Of random keys of 32 hex digits, 1 in 10^7 has fewer.
	minKeyVariety = 8

	makeOne = "make one with `openssl rand -hex 32`"
)

var settingLine = regexp.MustCompile(`(?i)secret[_-]key\s*[=:]`)

// ReadNewKey reads a file that holds one key and nothing else. It refuses what would be another key once it is pasted
// into a settings file or a variable. No error shows any of the file.
func ReadNewKey(file io.Reader) (string, error) {
	content, err := io.ReadAll(io.LimitReader(file, maxKeyFileBytes+1))
	if err != nil {
		return "", err
	}
	if len(content) > maxKeyFileBytes {
		return "", fmt.Errorf("it has more than %d bytes: give a file with only the key", maxKeyFileBytes)
	}
	text, err := textfile.Decode(content, textfile.UTF8)
	if err != nil {
		return "", fmt.Errorf("%w, or %s", err, makeOne)
	}
	key := strings.TrimSpace(textfile.UnixLines(text))
	switch {
	case key == "":
		return "", errors.New("it is empty: " + makeOne)
	case strings.Contains(key, "\n"):
		return "", errors.New("it has more than one line: give only the key, on one line")
	case settingLine.MatchString(key):
		return "", errors.New("it has the setting's name in it: give only the key")
	case strings.ContainsAny(key, `"'\`):
		return "", errors.New("it has a quote or a backslash, which a settings file would read differently: " +
			"give the key without any")
	case strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }):
		return "", errors.New("it has a character that is invisible or not ASCII: " + makeOne)
	}
	if err := settings.CheckSecretKey(key); err != nil {
		return "", err
	}
	return key, checkStrength(key)
}

func checkStrength(key string) error {
	if variety := len(slices.Compact(slices.Sorted(slices.Values([]byte(key))))); variety < minKeyVariety {
		return fmt.Errorf("it is too easy to guess, with fewer than %d different characters: %s", minKeyVariety, makeOne)
	}
	for period := 1; period <= len(key)/2; period++ {
		if strings.HasPrefix(key, key[period:]) {
			return fmt.Errorf("it is too easy to guess, since it repeats after %d characters: %s", period, makeOne)
		}
	}
	return nil
}
