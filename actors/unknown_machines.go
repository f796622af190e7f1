package actors

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"

	"example.com/reeve/actors/spec"
)

// unknownMachines gathers strangers between two writes, so that none of them can cause a query.
type unknownMachines struct {
	mu   sync.Mutex
	seen map[spec.MAC]UnknownMachine
}

func (u *unknownMachines) note(mac spec.MAC, address netip.Addr) {
	u.mu.Lock()
	defer u.mu.Unlock()
	machine, known := u.seen[mac]
	if !known && len(u.seen) >= MaxUnknownMachines {
		return
	}
	if u.seen == nil {
		u.seen = map[spec.MAC]UnknownMachine{}
	}
	u.seen[mac] = UnknownMachine{MAC: mac, Address: address, LastSeen: time.Now(), Requests: machine.Requests + 1}
}

func (f *Fleet) flushUnknown(ctx context.Context) {
	f.unknown.mu.Lock()
	seen := f.unknown.seen
	f.unknown.seen = nil
	f.unknown.mu.Unlock()
	if len(seen) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if err := f.store.RecordUnknownMachines(ctx, slices.Collect(maps.Values(seen))); err != nil {
		f.log.Debug("could not record unknown machines", "error", err)
	}
}
