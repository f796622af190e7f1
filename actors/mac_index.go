package actors

import (
	"sync"

	"example.com/reeve/actors/spec"
)

// macIndex finds this node's hosts by MAC.
type macIndex struct {
	mu    sync.RWMutex
	boxes map[macKey]*mailbox
}

// macKey is a MAC's bytes. Text would make the map three times as large, and cost a large fleet's boot requests
// cache misses.
type macKey = [6]byte

func (i *macIndex) find(mac spec.MAC) *mailbox {
	i.mu.RLock()
	defer i.mu.RUnlock()
	return i.boxes[mac.Bytes()]
}

func (i *macIndex) replace(box *mailbox, old, current []spec.MAC) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.boxes == nil {
		i.boxes = map[macKey]*mailbox{}
	}
	for _, mac := range old {
		// The MAC may have gone to another host, or to this host's next actor, already.
		if key := mac.Bytes(); i.boxes[key] == box {
			delete(i.boxes, key)
		}
	}
	for _, mac := range current {
		i.boxes[mac.Bytes()] = box
	}
}
