package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
)

func instanceWaitCommand() *cobra.Command {
	cmd := command("wait NAME...", "Show progress until instances are Ready, Failed, in a rescue or ended",
		func(s *session, args []string) error {
			instances, err := findInstances(args, s.findInstance)
			if err != nil {
				return err
			}
			if len(args) > 1 {
				return s.awaitInstances(instances)
			}
			n, err := s.narratorFromNow(instances[0])
			if err != nil {
				return err
			}
			return s.awaitInstance(instances[0], n)
		})
	addTimeoutFlag(cmd)
	return completing(instanceNames, cmd)
}

func (s *session) narratorFromNow(instance wire.Instance) (narrator, error) {
	history, err := s.api.InstanceEvents(s.ctx, instance.ID, 1)
	return narrator{after: history.Position}, err
}

// startInstanceWork sends a request that starts a workflow, and goes on as afterRequest does.
func (s *session) startInstanceWork(
	instance wire.Instance, start func() (wire.Instance, error), inWords func(started wire.Instance) string,
) error {
	n, err := s.narratorFromNow(instance)
	if err != nil {
		return err
	}
	s.useIdempotencyKey()
	if instance, err = start(); err != nil {
		return err
	}
	return s.afterRequest(instance, n, inWords(instance))
}

// afterRequest says what has been started, and with --wait follows it to its end.
func (s *session) afterRequest(instance wire.Instance, n narrator, started string) error {
	if instance.Lock != nil {
		started += ", once an operator has unlocked its host: " + instance.Lock.Reason
	}
	if s.waits() {
		s.log.say("Instance %s %s.", instance.Name, started)
		return s.awaitInstance(instance, n)
	}
	done(s, instance, "Instance %s %s.", instance.Name, started)
	if instance.Status != wire.StatusTerminating {
		s.hint("To watch it: reeve instance wait %s", qualifiedName(instance))
	}
	return nil
}

func (s *session) awaitInstance(before wire.Instance, n narrator) error {
	instance := before
	err := s.poll("reeve instance wait "+qualifiedName(before), func(ctx context.Context, p *progress) (bool, error) {
		latest, err := s.api.Instance(ctx, before.ID)
		if client.CodeOf(err) == wire.CodeNotFound {
			instance.Status = wire.StatusEnded
			return true, nil
		}
		if err != nil {
			return false, err
		}
		events, err := s.api.InstanceEvents(ctx, before.ID, eventsPerPoll)
		if client.CodeOf(err) == wire.CodeNotFound {
			return false, nil
		}
		n.tell(p, events)
		n.tellProgress(p, latest.Progress)
		p.show(func() string { return liveStatus(latest) })
		instance = latest
		return instance.Status.Settled(), err
	})
	if err != nil {
		return err
	}
	result(s, instance, func() {
		s.out.say("Instance %s %s.", instance.Name, outcomeInWords(before, instance))
		if instance.Status == wire.StatusReady && !onlyRebooted(before, instance) {
			printFields(s.out, field("Address", instance.LastSeenAddress), hostKeysField(instance))
		}
		if instance.Status == wire.StatusFailed && instance.Failure != nil {
			s.out.consoleLines(instance.Failure.Console)
		}
	})
	if instance.Status == wire.StatusRescue {
		s.hint("To end the rescue: reeve instance unrescue %s", qualifiedName(instance))
	}
	if failure := whyItFailed(before, instance); failure != "" {
		return exitf(exitFailed, "%s", failure).
			with(when(instance.Status != wire.StatusEnded, "For the ways out: reeve instance explain "+qualifiedName(instance)))
	}
	return nil
}

func liveStatus(i wire.Instance) string {
	if i.Status != wire.StatusProvisioning {
		return join(" · ", string(i.Status), "power "+i.PowerState, i.Problem)
	}
	left := ""
	if i.Deadline != nil {
		left = shortDuration(time.Until(*i.Deadline)) + " left"
	}
	return join(" · ", cmp.Or(progressBar(i.Progress), string(i.Status)), servesInWords(i), left,
		when(i.Problem != "", "last error: "+i.Problem))
}

// outcomeInWords names no evidence after a reboot that installs nothing: what there is, is from the install before.
func outcomeInWords(before, after wire.Instance) string {
	if onlyRebooted(before, after) && after.Status == wire.StatusReady {
		return "is Ready on host " + after.Host + ", which is " + after.PowerState + "; Reeve does not watch its OS start"
	}
	return statusInWords(after)
}

func onlyRebooted(before, after wire.Instance) bool {
	rebooted := before.Status == wire.StatusRebooting || before.Status == wire.StatusUpdating
	return rebooted && !before.UseCustomPXEOnBoot && after.Attempt == before.Attempt
}

func statusInWords(i wire.Instance) string {
	switch i.Status {
	case wire.StatusEnded:
		return "has ended"
	case wire.StatusReady:
		return "is Ready on host " + i.Host + ", with evidence " + i.Evidence
	case wire.StatusRescue:
		return "is in Rescue on host " + i.Host + "; Reeve does not watch the rescue system start"
	default:
		return "is " + string(i.Status)
	}
}

// whyItFailed says why a wait did not end as its request meant it to, if it did not.
func whyItFailed(before, after wire.Instance) string {
	switch {
	case after.Status == wire.StatusFailed:
		return failureInWords(after.Failure) + when(after.Failure == nil, "the instance is Failed")
	case after.Status == wire.StatusEnded && before.Status != wire.StatusTerminating:
		return "the instance was deleted during the wait"
	// A reboot that the BMC fails leaves the instance Ready, with a problem.
	case before.Status == wire.StatusRebooting && slices.ContainsFunc(after.Conditions, isFailedReboot):
		return after.Problem
	}
	return ""
}

func isFailedReboot(c wire.InstanceCondition) bool { return c.Code == string(lifecycle.RebootNotDone) }

// awaitInstances reads one list a poll, however many instances there are.
func (s *session) awaitInstances(before []wire.Instance) error {
	instances := slices.Clone(before)
	filter := client.InstanceFilter{Tenant: before[0].Tenant}
	if slices.ContainsFunc(before, func(i wire.Instance) bool { return i.Tenant != filter.Tenant }) {
		filter.Tenant = ""
	}
	err := s.poll("reeve instance list", func(ctx context.Context, p *progress) (bool, error) {
		list, err := s.api.Instances(ctx, filter)
		if err != nil {
			return false, err
		}
		byID := make(map[string]wire.Instance, len(list.Items))
		for _, instance := range list.Items {
			byID[instance.ID] = instance
		}
		settled, failed := 0, 0
		for i, last := range instances {
			latest, exists := byID[last.ID]
			if !exists {
				latest = last
				latest.Status = wire.StatusEnded
			}
			if latest.Status != last.Status {
				p.note(latest.Name + " " + outcomeInWords(before[i], latest))
			} else if latest.Problem != last.Problem && latest.Problem != "" {
				p.note(latest.Name + ": " + servesInWords(latest) + ": " + latest.Problem)
			}
			if instances[i] = latest; latest.Status.Settled() {
				settled++
			}
			if latest.Status == wire.StatusFailed {
				failed++
			}
		}
		p.show(func() string {
			return fmt.Sprintf("%s  %d of %d done%s", bar(settled, len(before)), settled, len(before),
				when(failed > 0, fmt.Sprintf(", %d Failed", failed)))
		})
		return settled == len(before), nil
	})
	if err != nil {
		return err
	}
	var failures []string
	for i, instance := range instances {
		if failure := whyItFailed(before[i], instance); failure != "" {
			failures = append(failures, instance.Name+": "+failure)
		}
	}
	listing(s, wire.List[wire.Instance]{Items: instances}, instanceColumns, "")
	if len(failures) > 0 {
		return exitf(exitFailed, "%d of %s failed:", len(failures), count(len(before), "instance")).with(failures...)
	}
	return nil
}
