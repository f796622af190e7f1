package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
)

// problemGrace is how long a wait for new hosts goes on once each that is left has a problem. The
// server itself tries for a day.
const problemGrace = 15 * time.Second

// startHostWork sends a request that starts a workflow, and with --wait follows it to its end.
func (s *session) startHostWork(name string, start func() (wire.Host, error)) error {
	host, err := s.followHost(name, start, atRest)
	if err != nil {
		return err
	}
	done(s, host, "Host %s is %s.%s", name, host.State, pendingInWords(host))
	if s.waits() && host.State == string(lifecycle.Failed) {
		return exitf(exitFailed, "host %s has failed: %s", name,
			failureInWords(host.Failure)).with("For the ways out: reeve host explain " + name)
	}
	return nil
}

// followHost sends a request, and with --wait tells the host's events until it has ended.
func (s *session) followHost(
	name string, start func() (wire.Host, error), ended func(wire.Host) bool,
) (wire.Host, error) {
	if !s.waits() {
		return start()
	}
	history, err := s.api.HostEvents(s.ctx, name, 1)
	if err != nil {
		return wire.Host{}, err
	}
	n := narrator{states: true, after: history.Position}
	host, err := start()
	if err != nil {
		return host, err
	}
	err = s.poll("reeve host explain "+name, func(ctx context.Context, p *progress) (bool, error) {
		latest, err := s.api.Host(ctx, name)
		if err != nil {
			return false, err
		}
		events, err := s.api.HostEvents(ctx, name, eventsPerPoll)
		n.tell(p, events)
		n.tellProgress(p, latest.Progress)
		p.show(func() string {
			return join(" · ", progressBar(latest.Progress), latest.State+" for "+age(latest.StateSince),
				"power "+latest.PowerState, "token with "+latest.PowerToken.Holder, latest.Problem)
		})
		host = latest
		return ended(host), err
	})
	return host, err
}

// atRest includes a host whose update waits for its tenant, which may take weeks.
func atRest(h wire.Host) bool {
	switch lifecycle.State(h.State) {
	case lifecycle.Failed, lifecycle.AssignedReady:
		return true
	case lifecycle.Ready:
		return len(h.PendingUpdates) == 0
	default:
		return false
	}
}

func pendingInWords(h wire.Host) string {
	switch {
	case len(h.PendingUpdates) == 0:
		return ""
	case h.InstanceID != "":
		return " Its update waits for the tenant to run: reeve instance reboot " + h.InstanceID + " --apply-updates"
	}
	return " It has " + count(len(h.PendingUpdates), "update") + " queued."
}

// awaitRegistration waits until none of the named hosts is Registering.
func (s *session) awaitRegistration(hosts []string) error {
	slices.Sort(hosts)
	var left []wire.Host
	progressed, noted, notedAt := time.Now(), -1, time.Time{}
	err := s.poll("reeve host list --state Registering", func(ctx context.Context, p *progress) (bool, error) {
		registering, err := s.api.Hosts(ctx, client.HostFilter{State: string(lifecycle.Registering)})
		if err != nil {
			return false, err
		}
		before := len(left)
		left = slices.DeleteFunc(registering.Items, func(h wire.Host) bool {
			_, ours := slices.BinarySearch(hosts, h.Name)
			return !ours
		})
		if len(left) != before || slices.ContainsFunc(left, func(h wire.Host) bool { return h.Problem == "" }) {
			progressed = time.Now()
		}
		answered := len(hosts) - len(left)
		text := fmt.Sprintf("%d of %s answered", answered, count(len(hosts), "BMC"))
		p.show(func() string { return bar(answered, len(hosts)) + "  " + text })
		if len(left) == 0 || s.log.terminal == nil && answered != noted && time.Since(notedAt) > 5*time.Second {
			noted, notedAt = answered, time.Now()
			p.note(text)
		}
		return len(left) == 0 || time.Since(progressed) > problemGrace, nil
	})
	if err != nil {
		return err
	}
	if err := s.tellOfMissingMACs(hosts); err != nil || len(left) == 0 {
		return err
	}
	failure := exitf(exitFailed, "%s registered, but not ready; Reeve keeps trying:", count(len(left), "host"))
	for _, host := range left {
		failure = failure.with(host.Name + ": " + host.Problem)
	}
	return failure
}

// tellOfMissingMACs takes sorted names.
func (s *session) tellOfMissingMACs(hosts []string) error {
	const shown = 5
	troubled, err := s.api.Hosts(s.ctx, client.HostFilter{Problem: true})
	lacking := slices.DeleteFunc(troubled.Items, func(h wire.Host) bool {
		_, ours := slices.BinarySearch(hosts, h.Name)
		return !ours || problemOf(h, lifecycle.NoMACs) == ""
	})
	for _, host := range lacking[:min(len(lacking), shown)] {
		s.log.say("%s: %s", host.Name, host.Problem)
	}
	if len(lacking) > shown {
		s.log.say("%d more have no MACs; see: reeve host list --problem", len(lacking)-shown)
	}
	return err
}
