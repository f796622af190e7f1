//go:build e2e

package monitoring

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"testing"
)

// A run cannot be made to panic, or to lack CPU, so this gives the query of the panel "Why" each cause alone.
func TestTheActorsDashboardNamesEachCause(t *testing.T) {
	t.Parallel()
	panels := readDashboard(t, root+"/deploy/grafana/dashboards/actors.json").Panels
	why := panels[slices.IndexFunc(panels, func(p panel) bool { return p.Title == "Why" })]
	const (
		depth, wait  = "reeve_actor_deepest_mailbox", "reeve_actor_longest_wait_seconds"
		turn, commit = "reeve_actor_longest_turn_seconds", "reeve_actor_longest_commit_seconds"
		waiting      = "2x9"
		rising       = "0+60x9"
	)
	type inputs map[string]string
	var tests []object
	for cause, given := range map[string]inputs{
		"nothing is backing up": {commit: "0.9x9", "reeve_actor_restarts_total": rising},
		"no clear cause":        {wait: waiting},
		"slow commits":          {wait: waiting, turn: "2x9", commit: "1.9x9"},
		"slow turns":            {wait: waiting, turn: "2x9"},
		"failing commits":       {wait: waiting, "reeve_commit_errors_total": rising},
		"refusals":              {wait: waiting, "reeve_actor_refusals_total": rising},
		"restarts":              {wait: waiting, "reeve_actor_restarts_total": rising},
		"no CPU to spare":       {wait: waiting, "process_cpu_seconds_total": "0+110x9"},
		"taking over hosts":     {wait: waiting, "reeve_shard_takeovers_total": rising},
		"flood: boot":           {depth: "16x9"},
	} {
		values := inputs{depth: "3x9", wait: "0.01x9", turn: "0.01x9", commit: "0.01x9",
			"go_sched_gomaxprocs_threads": "2x9", "process_cpu_seconds_total": "0+30x9"}
		maps.Copy(values, given)
		series := []object{
			{"series": `reeve_actor_queued_requests_total{job="reeve", instance="a", kind="boot"}`, "values": rising},
			{"series": `reeve_actor_queued_requests_total{job="reeve", instance="a", kind="explain"}`, "values": "0+1x9"},
			// What is amiss on a node that keeps up is no cause.
			{"series": `reeve_commit_errors_total{job="reeve", instance="b"}`, "values": rising},
		}
		for metric, samples := range values {
			series = append(series, object{"series": metric + `{job="reeve", instance="a"}`, "values": samples})
		}
		want := object{"labels": `{cause="` + cause + `"}`, "value": 1}
		if cause == "nothing is backing up" {
			want["value"] = 0
		}
		tests = append(tests, object{"name": cause, "interval": "1m", "input_series": series, "promql_expr_test": []object{
			{"expr": fillVariables(why.Targets[0].Expr, "reeve"), "eval_time": "5m", "exp_samples": []object{want}},
		}})
	}
	// JSON is YAML too.
	content, err := json.Marshal(object{"tests": tests})
	must(t, err)
	file := t.TempDir() + "/causes.yaml"
	must(t, os.WriteFile(file, content, 0o600))
	promtool(t, "", "test", "rules", file)
}
