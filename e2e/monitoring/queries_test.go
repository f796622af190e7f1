//go:build e2e

package monitoring

import (
	"encoding/json"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/reeve/e2e/rig"
)

// The jobs.
const demoJob, troubledJob, smallJob = "reeve", "reeve-troubled", "reeve-small"

// unexercised are the queries, by panel and legend, that may show nothing but zero: no site here has such a problem.
var unexercised = []string{
	"Clock steps", "Failed lease renewals: {{instance}}", "Power not held", "Restarts", "Restarts by node: {{instance}}",
	"Failed commits", "Commits: failed", "Commits: failed creates and imports", "Failing commits: {{kind}}",
	"Failing commits: disk full", "Database warnings: {{setting}} is off", "Database warnings: disk low",
	"Database warnings: commits were lost", "Watches: dropped a minute",
	// A node may have taken its shards before it is first scraped.
	"Shard takeovers: {{instance}}",
}

// unraised are the alerts whose condition may hold at no time, for the same reason or because it takes minutes.
var unraised = []string{
	"ReeveHostNotBooting", "ReeveProvisioningFailingWidely", "ReevePowerNotHeld", "ReeveDatabaseErrors",
	"ReeveCommitsFailing", "ReeveDatabaseDiskFull", "ReeveDatabaseDiskLow", "ReeveDatabaseNotDurable",
	"ReeveDatabaseSlow", "ReeveDatabaseRewound", "ReeveClockStepped", "ReeveClockSkew", "ReeveActorRestarts",
	"ReeveWebhookFailing", "ReeveWebhookBehind",
}

// finalValues are what some panels must show in the end. The demo's copy without a lease must not count, nor may what
// both nodes of the troubled site report count twice.
var finalValues = map[string]map[string]json.Number{
	demoJob: {"Hosts": "8", "Nodes serving": "1", "Shards unserved": "0", "Free": "5", "Blocked": "0", "Halted": "0"},
	troubledJob: {
		"Hosts": "27", "Free": "10", "Nodes serving": "2", "Nodes known": "2", "Blocked": "1", "Locked": "1",
		"Releases failed": "5", "Running": "0", "Backing up": "1",
		"Rolling": "2", "Waiting": "1", "Complete": "1", "On pause": "1", "Halted": "1", "Hosts updating": "1",
	},
	smallJob: {"Halted": "0", "Paused": "1"},
}

// finalCounts are what the troubled site must have counted.
var finalCounts = map[string]int{
	`reeve_agent_jobs_ended_total{purpose="image", result="done"}`:    3,
	`reeve_agent_jobs_ended_total{purpose="image", result="retried"}`: 1,
	`reeve_agent_jobs_ended_total{purpose="inspect", result="done"}`:  1,
	`reeve_agent_jobs_ended_total{purpose="erase", result="done"}`:    1,
	`reeve_agent_jobs_ended_total{result="failed"}`:                   5,
	`reeve_agent_phase_duration_seconds_count{phase="downloading"}`:   3,
	`reeve_agent_phase_duration_seconds_count{phase="installed"}`:     3,
	`reeve_erases_total{method="agent"}`:                              1,
	`reeve_erases_total{method="redfish"}`:                            1,
	`reeve_erases_total{method="script"}`:                             1,
	`reeve_erases_total{method="mark-clean"}`:                         1,
	`reeve_erased_disks_total{method="nvme-sanitize"}`:                2,
	`reeve_firmware_updates_total{result="failed"}`:                   1,
}

// fillVariables does as Grafana would.
func fillVariables(query, job string) string {
	return strings.NewReplacer("$job", job, "$instance", ".+", "$__rate_interval", "10s", "$__range", "1h").Replace(query)
}

type dashboard struct {
	Panels     []panel
	Templating struct {
		List []struct{ Type, Query string }
	}
}

func readDashboard(t *testing.T, file string) (d dashboard) {
	must(t, json.Unmarshal([]byte(read(t, file)), &d))
	return d
}

type panel struct {
	Type, Title, Description string
	Datasource               struct{ UID string }
	FieldConfig              struct{ Defaults struct{ Unit string } }
	Targets                  []struct{ Expr, LegendFormat string }
}

func TestRules(t *testing.T) {
	t.Parallel()
	promtool(t, "", "check", "config", root+"/deploy/prometheus/prometheus.yaml")
	promtool(t, "", "test", "rules", root+"/deploy/prometheus/alerts_test.yaml")
}

func TestQueriesOnRunningSites(t *testing.T) {
	t.Parallel()
	var demo relay
	troubled, small := prepareSite(t, troubledJob, 2), prepareSite(t, smallJob, 1, "prlimit", "--nofile=256")
	p := startPrometheus(t,
		map[string][]string{demoJob: demo.targets(t), troubledJob: troubled.targets(), smallJob: small.targets()})
	rig.Eventually(t, "the first scrape", demo.scraped.Load)
	p.began = time.Now()
	playDemo := demo.startDemo(t)
	troubled.start(t, p)
	small.start(t, p)
	together(t, map[string]func(*testing.T){
		"demo": playDemo, "troubled site": troubled.playTroubles, "small node": small.useUpSerialSessions,
	})
	if t.Failed() {
		return
	}
	// This comes last, since the gauges of the mailboxes forget within a minute.
	troubled.floodBehindASlowCommit(t)
	p.ended = p.settledAfter(t, time.Now())

	files, err := filepath.Glob(root + "/deploy/grafana/dashboards/*.json")
	if err != nil || len(files) == 0 {
		t.Fatalf("there are no dashboards: %v", err)
	}
	t.Run("metrics", func(t *testing.T) { checkMetrics(t, *demo.metricsURL.Load(), files) })
	t.Run("counts", p.checkCounts)
	t.Run("alerts", p.checkAlerts)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) { p.checkDashboard(t, readDashboard(t, file)) })
	}
}

func (p *prometheus) checkCounts(t *testing.T) {
	for selector, want := range finalCounts {
		query := "sum(" + strings.Replace(selector, "{", `{job="`+troubledJob+`", `, 1) + ")"
		if got := p.instant(t, query, p.ended); len(got) != 1 || got[0].Value[1].String() != strconv.Itoa(want) {
			t.Errorf("%s is %v, want %d", selector, got, want)
		}
	}
}

func checkMetrics(t *testing.T, metricsURL string, dashboards []string) {
	metrics, err := fetch(metricsURL)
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
	var shown []string
	for _, file := range dashboards {
		shown = append(shown, captured(`(reeve_\w+?)(?:_bucket|_sum|_count)?\{`, read(t, file))...)
	}
	for _, metric := range exported {
		if !slices.Contains(shown, metric) {
			t.Errorf("%s is on no dashboard", metric)
		}
	}
}

func (p *prometheus) checkAlerts(t *testing.T) {
	body, err := fetch(p.url + "/api/v1/rules")
	must(t, err)
	var answer struct {
		Data struct {
			Groups []struct {
				Rules []struct {
					Name, Query, LastError string
					Annotations            struct{ Summary string }
				}
			}
		}
	}
	must(t, json.Unmarshal([]byte(body), &answer))
	holds, summaries := map[string]bool{}, ""
	for _, group := range answer.Data.Groups {
		for _, rule := range group.Rules {
			if rule.LastError != "" {
				t.Errorf("%s: %s", rule.Name, rule.LastError)
			}
			p.checkSelectors(t, rule.Query)
			summaries += rule.Annotations.Summary
			if len(p.throughout(t, rule.Query)) == 0 && !slices.Contains(unraised, rule.Name) {
				t.Errorf("the condition of %s has never held", rule.Name)
			}
			for _, series := range p.instant(t, rule.Query, p.ended) {
				if series.Metric["job"] == demoJob {
					holds[rule.Name] = true
				}
			}
		}
	}
	checkCommands(t, summaries)
	// These depend on the speed of the machine, and on its disk.
	delete(holds, "ReeveDatabaseDiskLow")
	delete(holds, "ReeveDatabaseSlow")
	delete(holds, "ReeveDatabaseErrors")
	delete(holds, "ReeveOverloaded")
	delete(holds, "ReeveMailboxesBackingUp")
	// The demo has one broken script, and the second target has no lease.
	want := []string{"ReeveDatabaseUnreachable", "ReeveProvisioningFailed"}
	if got := slices.Sorted(maps.Keys(holds)); !slices.Equal(got, want) {
		t.Errorf("in the demo the conditions of %v hold, want those of %v", got, want)
	}
}

// checkCommands has the binary say that it knows each of its commands and flags that the summaries name.
func checkCommands(t *testing.T, summaries string) {
	binary, err := rig.Binary()
	must(t, err)
	summaries = regexp.MustCompile(`\{\{.*?}}`).ReplaceAllString(summaries, "NAME")
	for _, line := range slices.Compact(captured("`reeve ([^`]*)`", summaries)) {
		command := regexp.MustCompile(`^[a-z]+( [a-z]+)?`).FindString(line)
		help, err := exec.Command(binary, append(strings.Fields(line), "--help")...).CombinedOutput()
		if err != nil || !strings.Contains(string(help), "Usage:\n  reeve "+command) {
			t.Errorf("reeve %s --help: %v\n%s", line, err, help)
		}
	}
}

func (p *prometheus) checkDashboard(t *testing.T, dashboard dashboard) {
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			p.checkSelectors(t, fillVariables(captured(`^label_values\((.*), \w+\)$`, variable.Query)[0], demoJob))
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
	for _, target := range panel.Targets {
		name := strings.TrimSuffix(panel.Title+": "+target.LegendFormat, ": ")
		p.checkSelectors(t, fillVariables(target.Expr, demoJob))
		var shown []series
		for job, finals := range finalValues {
			query := fillVariables(target.Expr, job)
			results := p.throughout(t, query)
			if panel.Type == "stat" && target.LegendFormat == "" && len(results) != 1 {
				t.Errorf("%s has %d values for %s, want one", name, len(results), job)
			}
			if want, known := finals[name]; known {
				if got := p.instant(t, query, p.ended); len(got) != 1 || got[0].Value[1] != want {
					t.Errorf("%s shows %v for %s, want %s", name, got, job, want)
				}
			}
			shown = append(shown, results...)
		}
		for _, label := range captured(`{{(\w+)}}`, target.LegendFormat) {
			if slices.ContainsFunc(shown, func(s series) bool { return s.Metric[label] == "" }) {
				t.Errorf("a series of %s lacks the label %s", name, label)
			}
		}
		if !slices.ContainsFunc(shown, series.leavesZero) && !slices.Contains(unexercised, name) {
			t.Errorf("%s shows nothing of any site", name)
		}
		if panel.Title == "Why" {
			p.checkCauses(t, fillVariables(target.Expr, troubledJob))
		}
	}
}

func (s series) leavesZero() bool {
	return slices.ContainsFunc(s.Values, func(sample [2]json.Number) bool { return sample[1] != "0" })
}

func (p *prometheus) checkCauses(t *testing.T, query string) {
	named := p.instant(t, query, p.ended)
	for _, cause := range []string{"slow commits", "flood: configure", "refusals"} {
		if !slices.ContainsFunc(named, func(s series) bool { return s.Metric["cause"] == cause }) {
			t.Errorf("%s is not among the causes %v", cause, named)
		}
	}
}

var (
	notSelectors = regexp.MustCompile(`\b(by|on) \([^)]*\)|\[\w+\]|\b(and|or|unless|bool)\b|, "[^"]*"`)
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
		inAnyJob := strings.Replace(selector, `job="`+demoJob+`"`, `job=~".+"`, 1)
		if !p.matched[selector] && len(p.instant(t, "count("+inAnyJob+")", p.ended)) == 0 {
			t.Errorf("no series matches %s, in %s", selector, query)
		}
		p.matched[selector] = true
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
