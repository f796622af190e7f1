package actors

import (
	"math"
	"strconv"
	"sync"

	"example.com/reeve/actors/spec"
)

// macIndex finds this node's hosts by MAC.
type macIndex struct {
	mu    sync.RWMutex
	boxes map[macKey]*mailbox
}

// macKey is a MAC as a number. Text would make the map three times as large, and cost a large fleet's boot requests
// cache misses.
type macKey uint64

// keyOf gives a key that no MAC has for any other text, such as a host's name.
func keyOf(mac spec.MAC) (key macKey) {
	if len(mac) != len("00:00:00:00:00:00") || mac[2] != ':' {
		return math.MaxUint64
	}
	for i := 0; i < len(mac); i += len("00:") {
		octet, err := strconv.ParseUint(string(mac[i:i+2]), 16, 8)
		if err != nil {
			return math.MaxUint64
		}
		key = key<<8 | macKey(octet)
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
