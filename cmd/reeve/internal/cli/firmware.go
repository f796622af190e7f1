package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/reeve/actors/rollout"
	"example.com/reeve/api/wire"
)

func firmwareCommand() *cobra.Command {
	list := firmwareListCommand()
	cmd := Group(&cobra.Command{
		Use: "firmware", Short: "Roll firmware baselines through hosts, and follow them (operators)",
	},
		firmwareSetCommand(), list, firmwareShowCommand(), firmwarePauseCommand(), firmwareResumeCommand(),
		firmwareDeleteCommand())
	cmd.RunE = list.RunE
	return cmd
}

func baselineNames(s *session) ([]string, error) {
	list, err := s.api.Baselines(s.ctx)
	return namesOf(list, err, func(b wire.Baseline) string { return b.Name })
}

func firmwareSetCommand() *cobra.Command {
	var firmware firmwareFlags
	var selector pairsFlag
	var maxConcurrent, maxFailures, canary int
	var dryRun bool
	cmd := command("set NAME", "Create or replace a baseline, and roll it out", func(s *session, args []string) error {
		request, err := firmware.request(s)
		if err := cmp.Or(err, s.exclude("dry-run", "wait", "timeout")); err != nil {
			return err
		}
		if len(selector) == 0 && !dryRun && s.flag("paused") != "true" {
			if err := s.confirm("Without --selector, baseline %s updates every host of the site that differs.",
				args[0]); err != nil {
				return err
			}
		}
		baseline, err := s.api.PutBaseline(s.ctx, args[0], wire.BaselineFields{Reprovision: request, Selector: selector,
			MaxConcurrent: &maxConcurrent, MaxFailures: &maxFailures, Canary: canary, StageBy: s.flag("stage-by"),
			Paused: s.optionalBool("paused")}, dryRun)
		if err != nil {
			return err
		}
		return s.showBaseline(baseline)
	})
	cmd.Example = "  reeve firmware set nic --kind dpu --image-uri http://images.example/nic.bin \\\n" +
		"    --version DPU_NIC=32.43.1014 --selector gpu=h100 --canary 2 --stage-by rack --dry-run"
	firmware.add(cmd)
	cmd.Flags().VarP(&selector, "selector", "l", "Pick the hosts with this label. May be repeated.")
	cmd.Flags().IntVar(&maxConcurrent, "max-concurrent", 1, "Update `N` free hosts at a time.")
	cmd.Flags().IntVar(&maxFailures, "max-failures", 1, "Halt once `N` hosts have failed.")
	cmd.Flags().IntVar(&canary, "canary", 0, "Offer the image to others only once `N` free hosts have booted with it.")
	cmd.Flags().String("stage-by", "", "Go through the values of the label `KEY` one at a time.")
	cmd.Flags().Bool("paused", false, "Only read the hosts' versions, until the baseline is resumed.")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "Show which hosts differ, and store nothing.")
	addWaitFlags(cmd, "the roll-out has done all that it can by itself")
	return completing(baselineNames, cmd)
}

func firmwareListCommand() *cobra.Command {
	return aliased(command("list", "List baselines and their progress", func(s *session, _ []string) error {
		baselines, err := s.api.Baselines(s.ctx)
		if err != nil {
			return err
		}
		listing(s, baselines, []column[wire.Baseline]{
			{title: "NAME", value: func(b wire.Baseline) string { return b.Name }},
			{title: "KIND", value: func(b wire.Baseline) string { return b.Kind }},
			{title: "VERSIONS", value: func(b wire.Baseline) string { return strings.Join(pairs(b.Versions), ",") }},
			{title: "SELECTOR", value: func(b wire.Baseline) string { return strings.Join(pairs(b.Selector), ",") }},
			{title: "PHASE", value: func(b wire.Baseline) string { return b.Phase }, tone: phaseTone},
			{title: "UP-TO-DATE", value: func(b wire.Baseline) string {
				return fmt.Sprintf("%d/%d", b.Progress.UpToDate, b.Progress.Selected)
			}},
			{title: "OTHERS", value: func(b wire.Baseline) string {
				return leftInWords(b.Progress)
			}, optional: true, prose: true},
		}, "No baselines. Make one with: reeve firmware set --help")
		return nil
	}), "ls")
}

func firmwareShowCommand() *cobra.Command {
	cmd := command("show NAME", "Show a baseline, and the hosts that are not up to date",
		func(s *session, args []string) error {
			baseline, err := s.api.Baseline(s.ctx, args[0])
			if err != nil {
				return err
			}
			return s.showBaseline(baseline)
		})
	addWaitFlags(cmd, "the roll-out has done all that it can by itself")
	return aliased(completing(baselineNames, cmd), "get", "status")
}

func firmwarePauseCommand() *cobra.Command {
	return completing(baselineNames, command("pause NAME", "Start no more updates, and withdraw the pending ones",
		func(s *session, args []string) error {
			baseline, err := s.api.PauseBaseline(s.ctx, args[0])
			if err == nil {
				done(s, baseline, "Baseline %s is paused, with %s still running.", baseline.Name,
					count(baseline.Progress.Updating, "update"))
			}
			return err
		}))
}

func firmwareResumeCommand() *cobra.Command {
	cmd := command("resume NAME", "Carry on with a paused or halted roll-out", func(s *session, args []string) error {
		baseline, err := s.api.ResumeBaseline(s.ctx, args[0])
		if err != nil {
			return err
		}
		return s.showBaseline(baseline)
	})
	addWaitFlags(cmd, "the roll-out has done all that it can by itself")
	return completing(baselineNames, cmd)
}

func firmwareDeleteCommand() *cobra.Command {
	return deleteCommand("Baseline", "Delete a baseline; running updates finish", baselineNames,
		func(s *session, name string) error { return s.api.DeleteBaseline(s.ctx, name) })
}

// showBaseline first follows the roll-out, if that was asked for.
func (s *session) showBaseline(b wire.Baseline) error {
	if s.waits() {
		err := s.poll("reeve firmware show "+b.Name, func(ctx context.Context, p *progress) (bool, error) {
			latest, err := s.api.Baseline(ctx, b.Name)
			if err != nil {
				return false, err
			}
			p.show(func() string {
				return join(" · ", bar(latest.Progress.UpToDate, latest.Progress.Selected), leftInWords(latest.Progress))
			})
			b = latest
			return b.Phase != string(rollout.PhaseRolling) && b.Progress.Updating == 0, nil
		})
		if err != nil {
			return err
		}
	}
	result(s, b, func() { s.printBaseline(b) })
	if s.waits() && b.Halted {
		return exitf(exitFailed, "baseline %s has halted", b.Name)
	}
	return nil
}

func (s *session) printBaseline(b wire.Baseline) {
	printFields(s.out, field("Name", b.Name), field("Kind", b.Kind), field("Image", b.ImageURI),
		field("Versions", pairs(b.Versions)...),
		field("Targets", b.Targets...), field("Selector", cmp.Or(strings.Join(pairs(b.Selector), ","), "all hosts")),
		field("Pace", fmt.Sprintf("%d at a time, halting after %s", b.MaxConcurrent, count(b.MaxFailures, "failure"))),
		field("Canary", when(b.Canary > 0, fmt.Sprintf("%d of %d done", b.Canary-b.CanariesLeft, b.Canary))),
		field("Stages", stagesInWords(b)),
		field("Phase", cmp.Or(when(b.DryRun, "dry run; nothing was stored"), b.Phase)).in(phaseTone(b.Phase)),
		field("Progress", join(", ", fmt.Sprintf("%d of %d up to date", b.Progress.UpToDate, b.Progress.Selected),
			leftInWords(b.Progress))))
	if len(b.Stages) > 0 {
		s.out.write("\n")
		printTable(s.out, []column[wire.BaselineStage]{
			{title: "STAGE", value: func(stage wire.BaselineStage) string { return cmp.Or(stage.Value, "(no label)") }},
			{title: "UP TO DATE", value: func(stage wire.BaselineStage) string {
				return fmt.Sprintf("%d of %d", stage.Progress.UpToDate, stage.Progress.Selected)
			}},
			{title: "LEFT", value: func(stage wire.BaselineStage) string { return leftInWords(stage.Progress) }, prose: true},
		}, b.Stages)
	}
	if len(b.Hosts) > 0 {
		s.out.write("\n")
		printTable(s.out, []column[wire.BaselineHost]{
			{title: "HOST", value: func(h wire.BaselineHost) string { return h.Name }},
			{title: "VERDICT", value: func(h wire.BaselineHost) string { return h.Verdict }},
			{title: "DETAIL", value: func(h wire.BaselineHost) string { return h.Message }, prose: true},
		}, b.Hosts)
	}
	switch {
	case b.DryRun:
	case b.Paused && !b.Halted:
		s.hint("To go on: reeve firmware resume %s", b.Name)
	case b.Halted:
		s.hint("Mend the cause, recover the failed hosts with reeve host recover, and then: reeve firmware resume %s", b.Name)
	}
}

func stagesInWords(b wire.Baseline) string {
	if b.Stage == nil {
		return when(b.StageBy != "", "by "+b.StageBy)
	}
	return "by " + b.StageBy + ", now at " + cmp.Or(*b.Stage, "the hosts without that label")
}

func leftInWords(p wire.BaselineProgress) string {
	some := func(n int, what string) string { return when(n > 0, number(n)+" "+what) }
	return join(", ", some(p.BootUnseen, "not seen to boot"), some(p.Updating, "updating"), some(p.Pending, "pending"),
		some(p.WaitingForTenant, "waiting for a tenant"), some(p.Failed, "failed"), some(p.Withdrawn, "withdrawn"),
		some(p.Unchecked, "unchecked"), some(p.Unread, "unread"), some(p.Unsuitable, "unsuitable"), some(p.Disputed,
			"disputed"))
}

func phaseTone(phase string) tone {
	switch rollout.Phase(phase) {
	case rollout.PhaseHalted:
		return bad
	case rollout.PhaseComplete:
		return good
	default:
		return busy
	}
}
