package cli

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func TestTimesAreReadAsPeopleTypeThem(t *testing.T) {
	for _, c := range []struct{ zone, text, want, refusal string }{
		{zone: "Europe/Berlin", text: "2026-12", want: "2026-11-30T23:00:00Z"},
		{zone: "Europe/Berlin", text: "2026-12Z", want: "2026-12-01T00:00:00Z"},
		{zone: "Europe/Berlin", text: "2026-07-04", want: "2026-07-03T22:00:00Z"},
		{zone: "Europe/Berlin", text: "2026-07-04 UTC", want: "2026-07-04T00:00:00Z"},
		{zone: "Europe/Berlin", text: "2026-12-01 8:30", want: "2026-12-01T07:30:00Z"},
		{zone: "Europe/Berlin", text: "2026-12-01t08:30:15.25z", want: "2026-12-01T08:30:15.25Z"},
		{zone: "Europe/Berlin", text: "2026-12-01 08:30:00 -0500", want: "2026-12-01T13:30:00Z"},
		{zone: "Europe/Berlin", text: "2026-12-01T08:30+05:30", want: "2026-12-01T03:00:00Z"},
		{zone: "Europe/Berlin", text: "today", want: "2026-12-31T23:00:00Z"},
		{zone: "America/New_York", text: "yesterday", want: "2026-12-30T05:00:00Z"},
		{zone: "UTC", text: "now", want: "2027-01-01T02:00:00Z"},
		{zone: "UTC", text: "90m", want: "2027-01-01T00:30:00Z"},
		{zone: "UTC", text: "7d ago", want: "2026-12-25T02:00:00Z"},
		{zone: "UTC", text: "1d12h", want: "2026-12-30T14:00:00Z"},
		// The first of these days has no midnight, and the second has two.
		{zone: "America/Havana", text: "2026-03-08", want: "2026-03-08T05:00:00Z"},
		{zone: "America/Havana", text: "2026-11", want: "2026-11-01T04:00:00Z"},

		{zone: "Europe/Berlin", text: "2026-03-29 02:30", refusal: "skipped"},
		{zone: "Europe/Berlin", text: "2026-10-25 02:30", refusal: "02:30:00+02:00 or 2026-10-25T02:30:00+01:00"},
		{zone: "UTC", text: "01/02/2026", refusal: "write one like"},
		{zone: "UTC", text: "2026-12-01 08:30 CST", refusal: "write one like"},
		{zone: "UTC", text: "2026-02-30", refusal: "write one like"},
		{zone: "UTC", text: "08:30", refusal: "write one like"},
		{zone: "UTC", text: "2026", refusal: "write one like"},
		{zone: "UTC", text: "1M", refusal: "write one like"},
		{zone: "UTC", text: "+1h", refusal: "write one like"},
		{zone: "UTC", text: "", refusal: "write one like"},
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		got, err := parseTime(c.text, time.Date(2027, 1, 1, 2, 0, 0, 0, time.UTC).In(zone))
		if c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) ||
			c.refusal == "" && (err != nil || got.UTC().Format(time.RFC3339Nano) != c.want) {
			t.Errorf("%q in %s is %v, %v; want %s%s", c.text, c.zone, got, err, c.want, c.refusal)
		}
	}
}
