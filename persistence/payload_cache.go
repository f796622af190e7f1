package persistence

import (
	"runtime"
	"sync"
	"weak"

	"example.com/reeve/actors/lifecycle"
)

// payloadCache finds a node's one copy of each payload, for as long as some instance spec uses it. Without it, hosts
// that are read one by one, as after an outage, would each bring their own.
type payloadCache struct {
	mutex sync.RWMutex
	byID  map[payloadID]weak.Pointer[payload]
}

// find gives nil for a payload that the node lacks.
func (c *payloadCache) find(id payloadID) *payload {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	return c.byID[id].Value()
}

// share gives the copy that the node has, which is this one if it had none.
func (c *payloadCache) share(id payloadID, value payload) *payload {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if known := c.byID[id].Value(); known != nil {
		return known
	}
	if c.byID == nil {
		c.byID = map[payloadID]weak.Pointer[payload]{}
	}
	c.byID[id] = weak.Make(&value)
	runtime.AddCleanup(&value, c.forget, id)
	return &value
}

func (c *payloadCache) forget(id payloadID) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.byID[id].Value() == nil {
		delete(c.byID, id)
	}
}

// attach fills a spec with shared payloads, unless find lacks one. They stay in the cache while the spec is in use.
func (ids payloadIDs) attach(to *lifecycle.InstanceSpec, find func(payloadID) *payload) (complete bool) {
	if ids == (payloadIDs{}) {
		return true
	}
	found := map[payloadID]*payload{}
	for _, id := range ids.list() {
		if found[id] = find(id); found[id] == nil {
			return false
		}
	}
	ids.fill(to, func(id payloadID) payload { return *found[id] })
	// A spec points only to the texts. The argument of a cleanup is kept alive until the spec is not.
	runtime.AddCleanup(to, func(map[payloadID]*payload) {}, found)
	return true
}
