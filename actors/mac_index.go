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

// macKey lies in the map itself, where a string would cost each boot request a cache miss.
type macKey [len("00:00:00:00:00:00")]byte

func keyOf(mac spec.MAC) (key macKey) {
	if len(mac) == len(key) {
		copy(key[:], mac)
	}
	return key
}

func (i *macIndex) find(mac spec.MAC) *mailbox {
	i.mu.RLock()
	defer i.mu.RUnlock()
	return i.boxes[keyOf(mac)]
}

func (i *macIndex) replace(box *mailbox, old, current []spec.MAC) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.boxes == nil {
		i.boxes = map[macKey]*mailbox{}
	}
	for _, mac := range old {
		// The MAC may have gone to another host, or to this host's next actor, already.
		if key := keyOf(mac); i.boxes[key] == box {
			delete(i.boxes, key)
		}
	}
	for _, mac := range current {
		i.boxes[keyOf(mac)] = box
	}
}
