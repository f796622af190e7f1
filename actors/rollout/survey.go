package rollout

import (
	"context"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.com/reeve/actors/lifecycle"
)

// readsAtOnce bounds the hosts whose BMCs are asked at once.
const readsAtOnce = 64

// survey reads hosts' versions and judges them. Those that it has no time for stay unchecked.
func survey(ctx context.Context, fleet Fleet, b *Baseline, hosts []string) []Standing {
	standings := make([]Standing, len(hosts))
	var reads errgroup.Group
	reads.SetLimit(readsAtOnce)
	for i, host := range hosts {
		reads.Go(func() error {
			standings[i] = Standing{Host: host, Verdict: Unchecked}
			if ctx.Err() == nil {
				comparison, err := fleet.CompareFirmware(ctx, host, &b.Firmware)
				standings[i] = standingOf(host, comparison, err)
			}
			return nil
		})
	}
	_ = reads.Wait()
	return standings
}

func standingOf(host string, comparison lifecycle.Comparison, err error) Standing {
	switch {
	case err != nil:
		return Standing{host, Unread, err.Error()}
	case comparison.Err != nil:
		return Standing{host, Unsuitable, comparison.Err.Message}
	case comparison.Unread != "":
		return Standing{host, Unread, comparison.Unread}
	case len(comparison.Differences) > 0:
		return Standing{host, Pending, strings.Join(comparison.Differences, "; ")}
	}
	return Standing{Host: host, Verdict: UpToDate}
}

// Preview says how the first of a baseline's hosts stand against it now, out of all that it selects.
func Preview(ctx context.Context, fleet Fleet, b *Baseline, first []lifecycle.Host, selected int) Progress {
	names := make([]string, len(first))
	for i := range first {
		names[i] = first[i].Name
	}
	progress := Progress{Counts: map[Verdict]int{Unchecked: selected - len(first)}}
	for i, standing := range survey(ctx, fleet, b, names) {
		if standing.Verdict == Pending && first[i].HasInstance() {
			standing.Verdict = WaitingForTenant
		}
		if progress.Counts[standing.Verdict]++; standing.Verdict != UpToDate {
			progress.Hosts = append(progress.Hosts, standing)
		}
	}
	return progress
}
