package wire

import (
	"testing"
	"time"
)

func TestParseExpiresIn(t *testing.T) {
	const day = 24 * time.Hour
	for text, want := range map[string]time.Duration{
		"1s": time.Second, "90m": 90 * time.Minute, "720h": 30 * day, "30d": 30 * day, "1d12h": 36 * time.Hour,
		"3650d": 3650 * day,
	} {
		if got, err := ParseExpiresIn(text); got != want || err != nil {
			t.Errorf("%s gives %s and %v, want %s", text, got, err, want)
		}
	}
	for _, text := range []string{
		"", "0", "0s", "0d", "999ms", "-1h", "-1d", "1d-23h", "30", "d", "1.5d", "1h1d", "1d1d", "1w", "30 d", "3650d1s",
		"99999999999d", "2027-01-01",
	} {
		if got, err := ParseExpiresIn(text); err == nil {
			t.Errorf("%q gives %s", text, got)
		}
	}
}
