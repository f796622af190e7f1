package actors

import (
	"context"
	"log/slog"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// unknownMachines gathers the machines that no host describes and stores them once a second, so that a flood of their
// requests causes no flood of queries.
type unknownMachines struct {
	store    HostStore
	log      *slog.Logger
	stop     context.CancelFunc
	flushing sync.WaitGroup

	mu   sync.Mutex
	seen map[spec.MAC]UnknownMachine
}

func startUnknownMachines(store HostStore, log *slog.Logger) *unknownMachines {
	running, stop := context.WithCancel(context.Background())
	u := &unknownMachines{store: store, log: log, stop: stop}
	u.flushing.Go(func() {
		for ticks := time.Tick(time.Second); ; {
			select {
			case <-running.Done():
				return
			case <-ticks:
				// A stop must not lose the machines that this write has taken from the list.
				u.flush(context.Background())
			}
		}
	})
	return u
}

// close stores what is left.
func (u *unknownMachines) close(ctx context.Context) {
	u.stop()
	u.flushing.Wait()
	u.flush(ctx)
}

func (u *unknownMachines) note(mac spec.MAC, address netip.Addr, id lifecycle.MachineID) {
	u.mu.Lock()
	defer u.mu.Unlock()
	machine, known := u.seen[mac]
	if !known && len(u.seen) >= MaxUnknownMachines {
		return
	}
	if u.seen == nil {
		u.seen = map[spec.MAC]UnknownMachine{}
	}
	// Copies, which do not keep a whole request alive.
	uuid := strings.Clone(strings.ToLower(spec.Printable(id.UUID, spec.MaxLabelValueLength)))
	serial := strings.Clone(spec.Printable(id.Serial, spec.MaxLabelValueLength))
	u.seen[mac] = UnknownMachine{
		MAC: mac, Address: address, MachineID: lifecycle.MachineID{UUID: uuid, Serial: serial},
		LastSeen: time.Now(), Requests: machine.Requests + 1,
	}
}

func (u *unknownMachines) flush(ctx context.Context) {
	u.mu.Lock()
	seen := u.seen
	u.seen = nil
	u.mu.Unlock()
	if len(seen) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if err := u.store.RecordUnknownMachines(ctx, slices.Collect(maps.Values(seen))); err != nil {
		u.log.Debug("could not record unknown machines", "error", err)
	}
}
