package cli

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// shortDuration gives a length of time in its two largest units, as 45s, 3m20s, 5h12m or 12d.
func shortDuration(d time.Duration) string {
	const day = 24 * time.Hour
	switch d = max(d, 0).Round(time.Second); {
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < 10*time.Minute:
		return fmt.Sprintf("%dm%02ds", d/time.Minute, d%time.Minute/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	}
	return fmt.Sprintf("%dd", d/day)
}

func age(since time.Time) string {
	if since.IsZero() {
		return ""
	}
	return shortDuration(time.Since(since))
}

// moment gives a time on the local clock, and how far off it is.
func moment(t time.Time) string {
	switch until := time.Until(t); {
	case t.IsZero():
		return ""
	case until > 0:
		return fmt.Sprintf("%s (in %s)", t.Local().Format(time.DateTime), shortDuration(until))
	}
	return fmt.Sprintf("%s (%s ago)", t.Local().Format(time.DateTime), age(t))
}

func optionalMoment(t *time.Time) string {
	if t == nil {
		return ""
	}
	return moment(*t)
}

func number[Integer int | int64](n Integer) string { return strconv.FormatInt(int64(n), 10) }

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// pairs gives KEY=VALUE in the order of the keys.
func pairs(m map[string]string) []string {
	var list []string
	for _, key := range slices.Sorted(maps.Keys(m)) {
		list = append(list, key+"="+m[key])
	}
	return list
}

// when gives the text if the condition holds, and else the nothing that printers leave out.
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// join puts a separator between the parts that are not empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

// series gives two or more words as in "a, b or c".
func series(words []string, conjunction string) string {
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}

// firstFew names the first of many, and counts the rest.
func firstFew(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
