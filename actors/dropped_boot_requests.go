package actors

import (
	"errors"
	"slices"
	"sync"

	"example.com/reeve/actors/spec"
)

// maxDroppedNames is how many hosts a node can name at a renewal. Past that, the others assume any host.
const maxDroppedNames = 256

// droppedBootRequests keeps a request that was turned away from counting as silence, also on another node.
type droppedBootRequests struct {
	mu sync.Mutex
	DroppedBootRequests
	// fresh is how many of the latest have not been reported yet.
	fresh int
	// anyHost is when another node last turned away more requests than it could name.
	anyHost stamp
}

// note takes a host's name or a MAC.
func (d *droppedBootRequests) note(whose string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if slices.Contains(d.Latest[len(d.Latest)-d.fresh:], whose) {
		return
	}
	d.Count++
	d.Latest = append(d.Latest[max(0, len(d.Latest)+1-maxDroppedNames):], whose)
	d.fresh = min(d.fresh+1, len(d.Latest))
}

func (d *droppedBootRequests) report() DroppedBootRequests {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.fresh = 0
	return DroppedBootRequests{Count: d.Count, Latest: slices.Clone(d.Latest)}
}

// noteDropped follows a machine's request that failed. First says that this is the node that it came to.
func (f *Fleet) noteDropped(host string, err error, first bool) {
	_, refused := errors.AsType[*spec.RequestError](err)
	_, ownerKnows := errors.AsType[remoteError](err)
	if !refused && !ownerKnows && !f.restartSilence(host) && first && spec.CheckHostName(host) == nil {
		f.dropped.note(host)
	}
}

// restartSilence starts the silence of a host again, and says whether the host is this node's.
func (f *Fleet) restartSilence(whose string) bool {
	box := f.macs.find(spec.MAC(whose))
	if t := f.owned[ShardOf(whose)].Load(); box == nil && t != nil {
		box = t.find(whose)
	}
	if box != nil {
		box.listeningSince.touch()
	}
	return box != nil
}

// applyDroppedElsewhere acts on what the other nodes have turned away since the renewal before.
func (f *Fleet) applyDroppedElsewhere(before, now *Site) {
	for _, member := range now.Nodes {
		if before == nil || member.Name == f.node.Name {
			continue
		}
		news := member.Count - before.member(member.Name).Count
		if news < 0 {
			news = member.Count // it has restarted
		}
		if news > int64(len(member.Latest)) {
			f.dropped.anyHost.touch()
			continue
		}
		for _, whose := range member.Latest[int64(len(member.Latest))-news:] {
			f.restartSilence(whose)
		}
	}
}
