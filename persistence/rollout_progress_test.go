package persistence

import (
	"testing"
	"time"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/rollout"
	"example.com/reeve/persistence/baselines"
)

func TestARollOutsFailureIsNeverReadWithoutItsHalt(t *testing.T) {
	b, ctx := newBench(t), t.Context()
	b.readyHosts(1)
	b.must(b.Rollouts.PutBaseline(ctx, baselines.Change{Baseline: rollout.Baseline{
		Name: "bios", MaxConcurrent: 1, MaxFailures: 1,
		Firmware: lifecycle.Update{
			Kind: lifecycle.UpdateHost, ImageURI: "http://127.0.0.1/bios", Versions: map[string]string{"BIOS": "2"},
		},
	}}))
	for _, want := range []rollout.Phase{rollout.PhaseRolling, rollout.PhaseHalted} {
		b.must(b.Rollouts.Snapshot(ctx, func(now *baselines.Snapshot) error {
			baseline := &now.Baselines[0]
			failure := []rollout.HostStatus{{Host: benchRow(0).Name, Verdict: rollout.Failed}}
			b.must(b.Rollouts.RecordStatuses(ctx, baseline, failure, time.Now()))
			progress, err := now.Progress(ctx, baseline, 0)
			if got := baseline.Phase(progress); got != want {
				t.Errorf("the phase is %s with %v, want %s", got, progress.Counts, want)
			}
			return err
		}))
	}
}
