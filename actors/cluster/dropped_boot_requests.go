package cluster

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// maxDroppedNames is how many hosts a node can name at a renewal. Past that, the others assume any host.
const maxDroppedNames = 256

// DroppedBootRequests tells of the machines' requests that failed on a node before they reached their host's owner.
type DroppedBootRequests struct {
	// Count only rises, and Latest has the host or the MAC of the last few.
	Count  int64
	Latest []string
}

// droppedBootRequests passes those between the nodes, with each renewal. A machine that has stopped asking what to
// boot counts as installed, so the owner must learn that it did ask.
type droppedBootRequests struct {
	hosts Hosts
	// lastUnnamed is when another node last dropped more requests than it could name, in Unix microseconds.
	lastUnnamed atomic.Int64

	mu  sync.Mutex
	own DroppedBootRequests
	// unreported is how many of own.Latest came after the last report.
	unreported int
}

func (d *droppedBootRequests) add(hostOrMAC string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	latest := d.own.Latest
	if slices.Contains(latest[len(latest)-d.unreported:], hostOrMAC) {
		return
	}
	d.own.Count++
	d.own.Latest = append(latest[max(0, len(latest)+1-maxDroppedNames):], hostOrMAC)
	d.unreported = min(d.unreported+1, len(d.own.Latest))
}

func (d *droppedBootRequests) report() DroppedBootRequests {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unreported = 0
	return DroppedBootRequests{Count: d.own.Count, Latest: slices.Clone(d.own.Latest)}
}

// applyOthers acts on what the other nodes have dropped between two renewals.
func (d *droppedBootRequests) applyOthers(before, now *Site, self string) {
	for _, member := range now.Nodes {
		if before == nil || member.Name == self {
			continue
		}
		added := member.Count - before.member(member.Name).Count
		if added < 0 {
			added = member.Count // it has restarted
		}
		if added > int64(len(member.Latest)) {
			d.lastUnnamed.Store(time.Now().UnixMicro())
			continue
		}
		for _, hostOrMAC := range member.Latest[int64(len(member.Latest))-added:] {
			d.hosts.RestartSilence(hostOrMAC)
		}
	}
}

// ReportDropped tells the other nodes, at the next renewal, of a machine's request that did not reach its owner.
func (c *Cluster) ReportDropped(hostOrMAC string) { c.membership.dropped.add(hostOrMAC) }

// LastUnnamedDrop is when another node last dropped requests that may have come from any host.
func (c *Cluster) LastUnnamedDrop() time.Time {
	return time.UnixMicro(c.membership.dropped.lastUnnamed.Load()).UTC()
}
