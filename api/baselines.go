package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"example.com/reeve/actors/rollout"
	"example.com/reeve/actors/spec"
	"example.com/reeve/api/auth"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/baselines"
)

// previewTime is how long a dry run reads BMCs. The hosts that it does not get to are unchecked.
const previewTime = 20 * time.Second

// baselineService serves firmware baselines.
type baselineService struct{ *service }

func (s *baselineService) addRoutes(rt *router) {
	const one = "/firmware-baselines/{name}"
	const afterStop = "Hosts that have been sent the image finish, and no other is sent it."
	handle(rt, route{
		id: "listBaselines", method: http.MethodGet, path: "/firmware-baselines",
		permission: auth.ReadBaselines,
		summary:    "List the firmware baselines and their progress",
	}, s.listBaselines)
	handle(rt, route{
		id: "putBaseline", method: http.MethodPut, path: one,
		permission: auth.ChangeBaselines, conditional: true,
		timeout: previewTime + requestTimeout,
		summary: "Create or replace a firmware baseline",
		description: "Free hosts that differ are updated, maxConcurrent at a time. Hosts with an instance wait for a " +
			"reboot with applyUpdatesOnReboot.",
	}, s.putBaseline)
	handle(rt, route{
		id: "getBaseline", method: http.MethodGet, path: one,
		permission: auth.ReadBaselines,
		summary:    "Read a firmware baseline, with the hosts that are left",
	}, s.getBaseline)
	handle(rt, route{
		id: "pauseBaseline", method: http.MethodPost, path: one + "/pause",
		urgent:     true,
		permission: auth.ChangeBaselines, conditional: true,
		summary:     "Pause a roll-out",
		description: afterStop,
	}, s.setBaselinePaused(true))
	handle(rt, route{
		id: "resumeBaseline", method: http.MethodPost, path: one + "/resume",
		permission: auth.ChangeBaselines, conditional: true,
		summary:     "Resume a paused or halted roll-out",
		description: "Its failures so far no longer count.",
	}, s.setBaselinePaused(false))
	handleRaw(rt, route{
		id: "deleteBaseline", method: http.MethodDelete, path: one,
		permission: auth.ChangeBaselines, conditional: true, status: http.StatusNoContent,
		summary:     "Delete a firmware baseline",
		description: afterStop,
	}, func(ctx context.Context, c *call, in *named) (*noContent, error) {
		return nil, s.store.Rollouts.DeleteBaseline(ctx, c.asCaller(), in.Name)
	})
}

type baselinePut struct {
	Name   string `path:"name"`
	DryRun bool   `query:"dryRun" doc:"Stores nothing, and reads the versions of the first 1000 hosts."`
	Body   wire.BaselineFields
}

func (s *baselineService) putBaseline(ctx context.Context, c *call, in *baselinePut) (wire.Baseline, error) {
	body, paused := &in.Body, spec.Maybe(in.Body.Paused)
	baseline := rollout.Baseline{Name: in.Name, Selector: body.Selector, Paused: paused.Value,
		Firmware:      updateOf(body.Reprovision),
		MaxConcurrent: cmp.Or(spec.Maybe(body.MaxConcurrent).Value, 1),
		MaxFailures:   cmp.Or(spec.Maybe(body.MaxFailures).Value, 1),
		Canary:        body.Canary, StageBy: body.StageBy}
	if err := s.store.Rollouts.PutBaseline(ctx,
		baselines.Change{Caller: c.asCaller(), Baseline: baseline, Pause: paused, DryRun: in.DryRun}); err != nil {
		return wire.Baseline{}, err
	}
	if in.DryRun {
		return s.previewBaseline(ctx, baseline, paused)
	}
	return s.getBaseline(ctx, c, &named{in.Name})
}

func (s *baselineService) previewBaseline(
	ctx context.Context, asked rollout.Baseline, paused spec.Optional[bool],
) (wire.Baseline, error) {
	all, err := s.store.Rollouts.Baselines(ctx)
	if err != nil {
		return wire.Baseline{}, err
	}
	baseline := &asked
	if i := slices.IndexFunc(all, func(b rollout.Baseline) bool { return b.Name == asked.Name }); i >= 0 {
		baseline = new(asked.Replacing(&all[i], paused))
	}
	hosts, selected, err := s.store.Rollouts.SelectedHosts(ctx, baseline.Selector, rollout.MaxListed)
	if err != nil {
		return wire.Baseline{}, err
	}
	reading, cancel := context.WithTimeout(ctx, previewTime)
	defer cancel()
	shown := showBaseline(baseline, rollout.Preview(reading, s.fleet, baseline, hosts, selected))
	shown.DryRun = true
	return shown, nil
}

func (s *baselineService) getBaseline(ctx context.Context, c *call, in *named) (shown wire.Baseline, err error) {
	err = s.store.Rollouts.Snapshot(ctx, func(now *baselines.Snapshot) error {
		i := slices.IndexFunc(now.Baselines, func(b rollout.Baseline) bool { return b.Name == in.Name })
		if i < 0 {
			return baselines.NotFound(in.Name)
		}
		baseline := &now.Baselines[i]
		progress, err := now.Progress(ctx, baseline, rollout.MaxListed)
		if err != nil {
			return err
		}
		shown = showBaseline(baseline, progress)
		shown.Tagged = c.tag(s.store.Rollouts.BaselineETag(baseline))
		shown.ImageURIDigest = c.digest(auth.ChangeBaselines, baseline.Firmware.ImageURI)
		return nil
	})
	return shown, err
}

func (s *baselineService) listBaselines(ctx context.Context, _ *call, in *Paging) (wire.List[wire.Baseline], error) {
	return page(ctx, s.service, "firmware-baselines", *in,
		func(page persistence.Page, _ int64) (shown []wire.Baseline, next string, err error) {
			err = s.store.Rollouts.Snapshot(ctx, func(now *baselines.Snapshot) error {
				for _, baseline := range now.Baselines {
					if baseline.Name <= page.After {
						continue
					}
					if len(shown) == page.Limit {
						next = shown[len(shown)-1].Name
						break
					}
					progress, err := now.Progress(ctx, &baseline, 0)
					if err != nil {
						return err
					}
					shown = append(shown, showBaseline(&baseline, progress))
				}
				return nil
			})
			return shown, next, err
		})
}

func (s *baselineService) setBaselinePaused(paused bool) func(context.Context, *call, *named) (wire.Baseline, error) {
	return func(ctx context.Context, c *call, in *named) (wire.Baseline, error) {
		if err := s.store.Rollouts.SetBaselinePaused(ctx, c.asCaller(), in.Name, paused); err != nil {
			return wire.Baseline{}, err
		}
		return s.getBaseline(ctx, c, in)
	}
}

func showBaseline(b *rollout.Baseline, progress rollout.Progress) wire.Baseline {
	shown := wire.Baseline{Name: b.Name, Reprovision: showUpdate(&b.Firmware).Reprovision, Selector: b.Selector,
		MaxConcurrent: b.MaxConcurrent, MaxFailures: b.MaxFailures, Paused: b.Paused, Halted: b.Halted,
		Canary: b.Canary, StageBy: b.StageBy, Failures: b.Failures, CanariesLeft: b.CanariesLeft(),
		Phase:    string(b.Phase(progress)),
		Progress: showBaselineProgress(progress.Counts, progress.BootUnseen),
		Stages: each(progress.ListedStages(), func(s rollout.StageProgress) wire.BaselineStage {
			return wire.BaselineStage{Value: s.Value, Progress: showBaselineProgress(s.Counts, s.BootUnseen)}
		}),
		Hosts: each(progress.Hosts, func(s rollout.HostStatus) wire.BaselineHost {
			return wire.BaselineHost{Name: s.Host, Verdict: string(s.Verdict), Message: s.Message}
		})}
	if b.StageBy != "" {
		shown.Stage = progress.Stage
	}
	if shown.Selector == nil {
		shown.Selector = map[string]string{}
	}
	return shown
}

func showBaselineProgress(counts map[rollout.Verdict]int, bootUnseen int) wire.BaselineProgress {
	shown := wire.BaselineProgress{
		UpToDate: counts[rollout.UpToDate], Updating: counts[rollout.Updating], Pending: counts[rollout.Pending],
		WaitingForTenant: counts[rollout.WaitingForTenant], Failed: counts[rollout.Failed],
		Unchecked: counts[rollout.Unchecked], Withdrawn: counts[rollout.Withdrawn], BootUnseen: bootUnseen,
		Unread: counts[rollout.Unread], Unsuitable: counts[rollout.Unsuitable], Disputed: counts[rollout.Disputed],
	}
	for _, n := range counts {
		shown.Selected += n
	}
	return shown
}
