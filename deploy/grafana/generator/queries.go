package main

import (
	"fmt"
	"strings"
)

// scope is the label matchers that a board's variables give.
type scope string

const (
	site  scope = `job="$job"`
	nodes scope = `job="$job", instance=~"$instance"`
)

func (s scope) where(matcher string) scope { return s + ", " + scope(matcher) }

func (s scope) of(metric string) string { return metric + "{" + string(s) + "}" }

func sumBy(labels []string, expression string) string {
	if len(labels) == 0 {
		return "sum(" + expression + ")"
	}
	return fmt.Sprintf("sum by (%s) (%s)", strings.Join(labels, ", "), expression)
}

// held adds a gauge up over the nodes that hold a lease. A node that is cut off from the database
// goes on reporting the hosts that others have taken over.
func (s scope) held(gauge string, by ...string) string {
	return sumBy(by, s.leased(gauge))
}

// shared is for a gauge that every node reports for the whole site. It asks one node that holds a lease: each counts at
// its own time, so the maximum over all could have a host under two labels.
func (s scope) shared(gauge string, by ...string) string {
	return sumBy(by, s.of(gauge)+" and on (instance) topk(1, group by (instance) ("+s.leased(gauge)+"))")
}

func (s scope) leased(gauge string) string {
	return s.of(gauge) + " and on (job, instance) reeve_lease_valid == 1"
}

// orZero is for a gauge that has no series on a site without the thing that it counts. It is empty if no node answers.
func orZero(query string) string { return query + " or 0 * max(" + site.of("reeve_lease_valid") + ")" }

func (s scope) rate(counter string, by ...string) string {
	return sumBy(by, "rate("+s.of(counter)+"[$__rate_interval])")
}

func (s scope) perMinute(counter string, by ...string) string {
	return "60 * " + s.rate(counter, by...)
}

// total is a counter's growth over the time that the dashboard shows.
func (s scope) total(counter string) string { return "sum(increase(" + s.of(counter) + "[$__range]))" }

// Windows of a quantile. Rare events need a long one.
const (
	busy = "$__rate_interval"
	rare = "1h"
)

func (s scope) quantile(q float64, histogram, window string, by ...string) string {
	buckets := sumBy(append([]string{"le"}, by...), fmt.Sprintf("rate(%s[%s])", s.of(histogram+"_bucket"), window))
	// Without observations a quantile is NaN, which the comparison drops.
	return fmt.Sprintf("histogram_quantile(%g, %s) >= 0", q, buckets)
}

func (s scope) spread(histogram string) []series {
	return []series{{"median", s.quantile(0.5, histogram, busy)}, {"99th percentile", s.quantile(0.99, histogram, busy)}}
}

// present keeps the labels that do not occur out of a legend.
func present(legend, query string) []series { return []series{{legend, query + " > 0"}} }
