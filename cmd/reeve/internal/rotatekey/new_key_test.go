package rotatekey

import (
	"strings"
	"testing"
)

const goodKey = "5d1e8c0f3b7a49e2c6f0918ab34d7e55"

func TestAKeyIsTheSameHoweverItsFileWasSaved(t *testing.T) {
	utf16 := "\xff\xfe" + strings.Join(strings.Split(goodKey+"\r\n", ""), "\x00") + "\x00"
	for _, file := range []string{
		goodKey, goodKey + "\n", "\ufeff" + goodKey + "\r\n", "\n  " + goodKey + "\t\n\n", utf16,
	} {
		if key, err := ReadNewKey(strings.NewReader(file)); key != goodKey || err != nil {
			t.Errorf("%q gives %q, %v", file, key, err)
		}
	}
}

func TestABadKeyIsRefusedWithItsCauseAndNotShown(t *testing.T) {
	for file, want := range map[string]string{
		"":                                   "empty",
		" \n":                                "empty",
		goodKey[:31]:                         "too short",
		strings.Repeat("0", 63) + "1":        "different characters",
		strings.Repeat(goodKey[:9], 4):       "repeats after 9",
		"# new\r" + goodKey:                  "more than one line",
		"REEVE_SECRET_KEY=" + goodKey:        "setting's name",
		`"` + goodKey + `"`:                  "quote",
		goodKey + "\u200b":                   "invisible",
		goodKey + "\x9f\xe1":                 "not UTF-8",
		strings.Repeat(goodKey, 1<<10) + "!": "more than 4096 bytes",
	} {
		_, err := ReadNewKey(strings.NewReader(file))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), goodKey[:8]) {
			t.Errorf("%.50q gives %v; want %q", file, err, want)
		}
	}
}
