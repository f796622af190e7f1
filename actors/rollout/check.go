package rollout

import (
	"context"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.com/reeve/actors/lifecycle"
)

// readsAtOnce bounds the hosts whose BMCs are asked at once.
const readsAtOnce = 64

// checkHosts reads hosts' versions and judges them. Those that it has no time for stay unchecked.
func checkHosts(ctx context.Context, fleet Fleet, b *Baseline, hosts []string) []HostStatus {
	statuses := make([]HostStatus, len(hosts))
	var reads errgroup.Group
	reads.SetLimit(readsAtOnce)
	for i, host := range hosts {
		reads.Go(func() error {
			statuses[i] = HostStatus{Host: host, Verdict: Unchecked}
			if ctx.Err() == nil {
				comparison, err := fleet.CompareFirmware(ctx, host, &b.Firmware)
				statuses[i] = statusOf(host, comparison, err)
			}
			return nil
		})
	}
	_ = reads.Wait()
	return statuses
}

func statusOf(host string, comparison lifecycle.Comparison, err error) HostStatus {
	switch {
	case err != nil:
		return HostStatus{host, Unread, err.Error()}
	case comparison.Err != nil:
		return HostStatus{host, Unsuitable, comparison.Err.Message}
	case comparison.Unread != "":
		return HostStatus{host, Unread, comparison.Unread}
	case len(comparison.Differences) > 0:
		return HostStatus{host, Pending, strings.Join(comparison.Differences, "; ")}
	}
	return HostStatus{Host: host, Verdict: UpToDate}
}

// Preview says how the first of a baseline's hosts stand against it now, out of all that it selects.
func Preview(ctx context.Context, fleet Fleet, b *Baseline, first []lifecycle.Host, selected int) Progress {
	names := make([]string, len(first))
	for i := range first {
		names[i] = first[i].Name
	}
	progress := Progress{Counts: map[Verdict]int{Unchecked: selected - len(first)}}
	for i, status := range checkHosts(ctx, fleet, b, names) {
		if status.Verdict == Pending && first[i].HasInstance() {
			status.Verdict = WaitingForTenant
		}
		if progress.Counts[status.Verdict]++; status.Verdict != UpToDate {
			progress.Hosts = append(progress.Hosts, status)
		}
	}
	return progress
}
