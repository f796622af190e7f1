package api

import (
	"strings"
	"time"

	"example.com/reeve/api/problem"
)

// Period is the part of a list's input that picks a span of time. huma reads only exported types.
type Period struct {
	From string `query:"from" doc:"The period's first moment: an RFC 3339 time, or a date, which starts at 00:00 UTC." example:"2026-11-01"`
	To   string `query:"to" doc:"The first moment after the period, written like from." example:"2026-12-01T00:00:00Z"`
}

// parse gives the zero time for an end that is left open.
func (p *Period) parse() (from, to time.Time, err error) {
	if from, err = parseMoment("from", p.From); err != nil {
		return time.Time{}, time.Time{}, err
	}
	if to, err = parseMoment("to", p.To); err != nil {
		return time.Time{}, time.Time{}, err
	}
	switch {
	case p.To == "":
	case to.Before(from):
		return time.Time{}, time.Time{}, problem.Invalid("to", "must not be before from")
	case to.IsZero():
		return time.Time{}, time.Time{}, problem.Invalid("to", "is the zero time; leave it out for a period with no end")
	}
	return from, to, nil
}

func parseMoment(field, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	text = strings.ToUpper(text)
	// An offset's + that was not escaped arrives as a space.
	if sign := len(text) - len("+00:00"); sign > len(time.DateOnly) && text[sign] == ' ' {
		text = text[:sign] + "+" + text[sign+1:]
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if moment, err := time.Parse(layout, text); err == nil {
			// Stored times are whole microseconds, so rounding up keeps each on its side of the moment.
			return moment.Add(time.Microsecond - 1).Truncate(time.Microsecond).UTC(), nil
		}
	}
	return time.Time{}, problem.Invalid(field,
		"must be a time with its zone, such as 2026-12-01T08:30:00Z, or a date, such as 2026-12-01")
}
