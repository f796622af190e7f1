package main

// rolloutMutations break the rules that span hosts.
var rolloutMutations = []mutation{
	{
		"a paused baseline that is set again resumes", "actors/rollout/baseline.go",
		"paused.Or(earlier.Paused)", "paused.Value",
	},
	{
		"a larger maxFailures ends a halt", "actors/rollout/baseline.go",
		"b.Halted = earlier.Halted && !resumed &&",
		"b.Halted = earlier.Halted && b.MaxFailures == earlier.MaxFailures && !resumed &&",
	},
	{
		"failures halt nothing", "persistence/baselines/results.go",
		"` >= b.max_failures)`", "` >= 100)`",
	},
	{
		"a paused baseline's image is sent", "actors/rollout/baseline.go",
		"case b.Paused:", "case false:",
	},
	{
		"a halted baseline's image is sent", "actors/rollout/baseline.go",
		"case b.Halted:", "case false:",
	},
	{
		"a replaced image is sent", "actors/rollout/baseline.go",
		"update.Rollout.Revision != b.Revision || ", "",
	},
	{
		"a deleted baseline's image is sent", "persistence/baselines/baselines.go",
		"{Standing: lifecycle.BaselineWithdrawn}", "{Standing: lifecycle.BaselineRolling}",
	},
	{
		"running updates take no slot", "actors/rollout/pace.go",
		"max(limit-running, 0)", "limit",
	},
	{
		"more hosts than the canaries begin", "actors/rollout/pace.go",
		"min(limit, left), true", "limit, true",
	},
	{
		"tenants are offered the image before the canaries have booted", "actors/rollout/pace.go",
		"left), true\n\t} else {", "left), true\n\t}\n\t{",
	},
	{
		"a failed canary counts", "persistence/baselines/results.go",
		"AND result = 'installed'\n", "",
	},
	{
		"stages go in the wrong order", "actors/rollout/pace.go",
		"collate.Numeric, ", "",
	},
	{
		"a stage begins before the last has ended", "actors/rollout/pace.go",
		"stage.Updating+stage.Left > 0", "stage.Left > 0",
	},
	{
		"a withdrawal is not kept for a host that has yet to get its slot", "persistence/baselines/results.go",
		"if outcome.LeavesRollouts {", "if false {",
	},
	{
		"a renewed signature forgets failures and withdrawals", "persistence/baselines/baselines.go",
		"b.SameImage(&earlier)", "b.Firmware.Same(&earlier.Firmware)",
	},
}
