package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
)

const timeForms = "2026-12, 2026-12-01, '2026-12-01 08:30', 2026-12-01T08:30:00Z, today, yesterday, now, " +
	"or 90m, 12h or 7d for that long ago"

func addPeriodFlags(cmd *cobra.Command) {
	cmd.Flags().String("from", "", "Start at `TIME`: "+timeForms+". Without Z or an offset, it is local time (TZ).")
	cmd.Flags().String("to", "", "End just before `TIME`. All of December is --from 2026-12 --to 2027-01.")
	suggest(cmd, "from", "today", "yesterday")
	suggest(cmd, "to", "today", "now")
}

// period reads --from and --to.
func (s *session) period() (period client.Period, err error) {
	now := time.Now()
	read := func(flag string) (time.Time, error) {
		if !s.given(flag) {
			return time.Time{}, nil
		}
		moment, err := parseTime(s.flag(flag), now)
		if err != nil {
			return time.Time{}, usagef("--%s %q %v", flag, s.flag(flag), err)
		}
		return moment, nil
	}
	if period.From, err = read("from"); err != nil {
		return client.Period{}, err
	}
	if period.To, err = read("to"); err != nil {
		return client.Period{}, err
	}
	if s.given("to") && !period.To.After(period.From) {
		return client.Period{}, exitf(exitUsage, "--to must be later than --from").
			with("The period ends just before --to: all of December is --from 2026-12 --to 2027-01.")
	}
	return period, nil
}

// parseTime reads a time that names no zone in that of now.
func parseTime(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	switch year, month, day := now.Date(); strings.ToLower(text) {
	case "now":
		return now, nil
	case "today":
		return startOfDay(time.Date(year, month, day, 0, 0, 0, 0, time.UTC), now.Location()), nil
	case "yesterday":
		return startOfDay(time.Date(year, month, day-1, 0, 0, 0, 0, time.UTC), now.Location()), nil
	}
	if ago, ok := parseAgo(text); ok {
		return now.Add(-ago), nil
	}
	text = strings.Replace(strings.ToUpper(text), " UTC", "Z", 1)
	for _, layout := range []string{"2006-01", time.DateOnly} {
		if day, err := time.Parse(layout, text); err == nil {
			return startOfDay(day, now.Location()), nil
		}
		if day, err := time.Parse(layout+"Z", text); err == nil {
			return day, nil
		}
	}
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04"} {
		if wall, err := time.Parse(layout, text); err == nil {
			return onlyMoment(wall, now.Location())
		}
		for _, offset := range []string{"Z07:00", "Z0700", "Z07", " Z07:00", " Z0700"} {
			if moment, err := time.Parse(layout+offset, text); err == nil {
				return moment, nil
			}
		}
	}
	return time.Time{}, errors.New("is no time that can be read in only one way; write one like " + timeForms)
}

func parseAgo(text string) (time.Duration, bool) {
	ago, err := wire.ParseDays(strings.TrimSuffix(text, " ago"))
	return ago, err == nil && ago > 0 && !strings.HasPrefix(text, "+")
}

// momentsShowing gives the moments at which a zone's clocks show what wall shows in UTC, earliest first. Where the
// clocks are changed, there may be none or two.
func momentsShowing(wall time.Time, zone *time.Location) []time.Time {
	var moments []time.Time
	for _, near := range []time.Time{wall.AddDate(0, 0, -1), wall.AddDate(0, 0, 1)} {
		moment := wall.Add(-offsetAt(near, zone))
		if offsetAt(moment, zone) == offsetAt(near, zone) && (moments == nil || !moment.Equal(moments[0])) {
			moments = append(moments, moment.In(zone))
		}
	}
	return moments
}

func offsetAt(moment time.Time, zone *time.Location) time.Duration {
	_, seconds := moment.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

func onlyMoment(wall time.Time, zone *time.Location) (time.Time, error) {
	switch moments := momentsShowing(wall, zone); len(moments) {
	case 0:
		return time.Time{}, errors.New("is skipped when the clocks go forward; give another time, or an offset")
	case 1:
		return moments[0], nil
	default:
		return time.Time{}, fmt.Errorf("comes twice when the clocks go back; write %s or %s",
			moments[0].Format(time.RFC3339), moments[1].Format(time.RFC3339))
	}
}

// startOfDay is the day's first moment, also in a zone that changes its clocks at midnight.
func startOfDay(midnight time.Time, zone *time.Location) time.Time {
	if moments := momentsShowing(midnight, zone); moments != nil {
		return moments[0]
	}
	return midnight.Add(-offsetAt(midnight.AddDate(0, 0, -1), zone)).In(zone)
}
