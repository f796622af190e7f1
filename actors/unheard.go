package actors

import (
	"errors"
	"slices"
	"sync"

	"example.com/reeve/actors/spec"
)

// maxUnheard is how many hosts a node can name at a renewal. Past that, the others assume any host.
const maxUnheard = 256

// unheard keeps a request that was turned away from counting as silence, also on another node.
type unheard struct {
	mu sync.Mutex
	Unheard
	// fresh is how many of the latest have not been reported yet.
	fresh int
	// anyHost is when another node last turned away more requests than it could name.
	anyHost stamp
}

// note takes a host's name or a MAC.
func (u *unheard) note(whose string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if slices.Contains(u.Latest[len(u.Latest)-u.fresh:], whose) {
		return
	}
	u.Count++
	u.Latest = append(u.Latest[max(0, len(u.Latest)+1-maxUnheard):], whose)
	u.fresh = min(u.fresh+1, len(u.Latest))
}

func (u *unheard) report() Unheard {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.fresh = 0
	return Unheard{Count: u.Count, Latest: slices.Clone(u.Latest)}
}

// noteUnheard follows a machine's request that failed. First says that this is the node that it came to.
func (f *Fleet) noteUnheard(host string, err error, first bool) {
	_, refused := errors.AsType[*spec.RequestError](err)
	_, ownerKnows := errors.AsType[remoteError](err)
	if !refused && !ownerKnows && !f.touchUnheard(host) && first && spec.CheckHostName(host) == nil {
		f.unheard.note(host)
	}
}

// touchUnheard starts the silence of a host again, and says whether the host is this node's.
func (f *Fleet) touchUnheard(whose string) bool {
	box := f.macs.find(spec.MAC(whose))
	if t := f.owned[ShardOf(whose)].Load(); box == nil && t != nil {
		box = t.find(whose)
	}
	if box != nil {
		box.heardSince.touch()
	}
	return box != nil
}

// hearOfUnheard acts on what the other nodes have turned away since the renewal before.
func (f *Fleet) hearOfUnheard(before, now *Site) {
	for _, member := range now.Nodes {
		if before == nil || member.Name == f.node.Name {
			continue
		}
		news := member.Count - before.member(member.Name).Count
		if news < 0 {
			news = member.Count // it has restarted
		}
		if news > int64(len(member.Latest)) {
			f.unheard.anyHost.touch()
			continue
		}
		for _, whose := range member.Latest[int64(len(member.Latest))-news:] {
			f.touchUnheard(whose)
		}
	}
}
