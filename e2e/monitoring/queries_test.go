//go:build e2e

package monitoring

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// unexercised are the panels that may show nothing but zero, because the demo has no such problem.
var unexercised = []string{
	"Overdue", "Paused", "Overdue by state", "Nodes down", "Shards unserved", "Shard takeovers", "Failed lease renewals",
	"Forwarded requests",
	"Unknown machines", "Flaps", "Power not held", "BMCs unreachable", "BMCs refusing credentials", "Failed workflows",
	"BMC errors",
	"Restarts", "Refused", "Failed commits", "Mailbox depth", "Refusals", "Restarts by node", "Watches",
	"Failing commits",
	// The demo is in these conditions for a moment, which may fall between two scrapes.
	"Failed", "Failed by cause", "Retrying",
}

// variables are filled in as Grafana would.
var variables = strings.NewReplacer("$job", "reeve", "$instance", ".+", "$__rate_interval", "10s", "$__range", "1h")

type panel struct {
	Type, Title, Description string
	Datasource               struct{ UID string }
	FieldConfig              struct{ Defaults struct{ Unit string } }
	Targets                  []struct{ Expr, LegendFormat string }
}

func TestRules(t *testing.T) {
	promtool(t, "", "check", "config", root+"/deploy/prometheus/prometheus.yaml")
	promtool(t, "", "test", "rules", root+"/deploy/prometheus/alerts_test.yaml")
}

func TestQueriesOnTheDemo(t *testing.T) {
	t.Parallel()
	p := watchDemo(t)
	t.Run("metrics", p.checkMetrics)
	t.Run("alerts", p.checkAlerts)
	files, err := filepath.Glob(root + "/deploy/grafana/dashboards/*.json")
	if err != nil || len(files) == 0 {
		t.Fatalf("there are no dashboards: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) { p.checkDashboard(t, file) })
	}
}

func (p *prometheus) checkMetrics(t *testing.T) {
	metrics, err := fetch(p.metricsURL)
	must(t, err)
	promtool(t, metrics, "check", "metrics")
	if line := regexp.MustCompile(`.*(sim-\d|[0-9a-f]{8}-[0-9a-f]{4}-).*`).FindString(metrics); line != "" {
		t.Errorf("a series names a host or an instance: %s", line)
	}
	exported := captured(`(?m)^# TYPE (reeve_\w+)`, metrics)
	if listed := captured("(?m)^\\| `(reeve_\\w+)`", read(t, root+"/docs/monitoring.md")); !slices.Equal(exported,
		listed) {
		t.Errorf("Reeve exports\n%v\nand docs/monitoring.md lists\n%v", exported, listed)
	}
}

func (p *prometheus) checkAlerts(t *testing.T) {
	body, err := fetch(p.url + "/api/v1/rules")
	must(t, err)
	var answer struct {
		Data struct {
			Groups []struct {
				Rules []struct{ Name, Query, LastError string }
			}
		}
	}
	must(t, json.Unmarshal([]byte(body), &answer))
	holds := map[string]bool{}
	for _, group := range answer.Data.Groups {
		for _, rule := range group.Rules {
			if rule.LastError != "" {
				t.Errorf("%s: %s", rule.Name, rule.LastError)
			}
			p.checkSelectors(t, rule.Query)
			if len(p.instant(t, rule.Query, p.ended)) > 0 {
				holds[rule.Name] = true
			}
		}
	}
	// These depend on the speed of the machine, and on its disk.
	delete(holds, "ReeveDatabaseDiskLow")
	delete(holds, "ReeveDatabaseSlow")
	delete(holds, "ReeveDatabaseErrors")
	delete(holds, "ReeveOverloaded")
	// The demo has one broken script, and the second target has no lease.
	want := []string{"ReeveDatabaseUnreachable", "ReeveProvisioningFailed"}
	if got := slices.Sorted(maps.Keys(holds)); !slices.Equal(got, want) {
		t.Errorf("the conditions of %v hold, want those of %v", got, want)
	}
}

func (p *prometheus) checkDashboard(t *testing.T, file string) {
	var dashboard struct {
		Panels     []panel
		Templating struct {
			List []struct{ Type, Query string }
		}
	}
	must(t, json.Unmarshal([]byte(read(t, file)), &dashboard))
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			p.checkSelectors(t, variables.Replace(captured(`^label_values\((.*), \w+\)$`, variable.Query)[0]))
		}
	}
	for _, panel := range dashboard.Panels {
		if panel.Type != "row" {
			p.checkPanel(t, panel)
		}
	}
}

func (p *prometheus) checkPanel(t *testing.T, panel panel) {
	if panel.Description == "" || panel.FieldConfig.Defaults.Unit == "" || panel.Datasource.UID != "${datasource}" {
		t.Errorf("%s lacks a description, a unit or the data source variable", panel.Title)
	}
	var showsSomething bool
	for _, target := range panel.Targets {
		query := variables.Replace(target.Expr)
		p.checkSelectors(t, query)
		results := p.throughout(t, query)
		if panel.Type == "stat" && len(results) != 1 {
			t.Errorf("%s has %d values, want one", panel.Title, len(results))
		}
		for _, series := range results {
			showsSomething = showsSomething || slices.ContainsFunc(series.Values, func(sample [2]json.Number) bool {
				return sample[1] != "0"
			})
			for _, label := range captured(`{{(\w+)}}`, target.LegendFormat) {
				if series.Metric[label] == "" {
					t.Errorf("the legend of %s names %s, which %v lacks", panel.Title, label, series.Metric)
				}
			}
		}
		if want, known := map[string]json.Number{"Hosts": "8", "Nodes serving": "1",
			"Shards unserved": "0"}[panel.Title]; known {
			if got := p.instant(t, query, p.ended); len(got) != 1 || got[0].Value[1] != want {
				t.Errorf("%s shows %v, want %s: the node without a lease must not count", panel.Title, got, want)
			}
		}
	}
	if !showsSomething && !slices.Contains(unexercised, panel.Title) {
		t.Errorf("%s shows nothing of the demo", panel.Title)
	}
}

var (
	notSelectors = regexp.MustCompile(`\b(by|on) \([^)]*\)|\[\w+\]|\b(and|or)\b`)
	// A name before a bracket is a function's.
	selectorOrCall = regexp.MustCompile(`\b[a-zA-Z_]\w*(\{[^}]*\}|\s*\()?`)
)

// checkSelectors finds a misspelt metric, label or value, even in a query that rightly gives nothing.
func (p *prometheus) checkSelectors(t *testing.T, query string) {
	t.Helper()
	selectors := slices.DeleteFunc(selectorOrCall.FindAllString(notSelectors.ReplaceAllString(query, ""), -1),
		func(found string) bool { return strings.HasSuffix(found, "(") })
	if len(selectors) == 0 {
		t.Errorf("%s names no metric", query)
	}
	for _, selector := range selectors {
		if len(p.instant(t, "count("+selector+")", p.ended)) == 0 {
			t.Errorf("no series matches %s, in %s", selector, query)
		}
	}
}

// captured gives, sorted, what a pattern's one group matches.
func captured(pattern, text string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	slices.Sort(found)
	return found
}
