package network

import (
	"context"
	"log/slog"
	"slices"
	"time"
)

const (
	// bootInterfaceAlone is how long no other interface is tried. Spanning tree can block a port for 50 seconds.
	bootInterfaceAlone = 90 * time.Second
	linkPoll           = 250 * time.Millisecond
	remindEvery        = 30 * time.Second
)

// Interface is an Ethernet port.
type Interface struct {
	Name, MAC string
	Up, Link  bool
}

// System is the machine's network stack.
type System interface {
	Interfaces() []Interface
	SetUp(name string) error
	// Lease asks for a lease, and for the address of last if there is one.
	Lease(ctx context.Context, name string, last *Lease) (*Lease, error)
	Configure(name string, lease *Lease) error
	Unconfigure(name string) error
	// Reaches says whether Reeve's boot listener takes a connection.
	Reaches(ctx context.Context) bool
}

// Connect returns when the machine has an address, or ctx has ended. The lease is kept until ctx ends.
// bootMAC is that of the interface that booted, or empty.
func Connect(ctx context.Context, system System, bootMAC string, log *slog.Logger) {
	began := time.Now()
	reminded := began
	for ; ctx.Err() == nil; time.Sleep(linkPoll) {
		// The driver of a slow card may show its ports only later.
		all := system.Interfaces()
		booted := func(port Interface) bool { return port.MAC == bootMAC }
		for _, port := range all {
			if !booted(port) && bootMAC != "" && time.Since(began) < bootInterfaceAlone {
				continue
			}
			if !port.Up {
				if err := system.SetUp(port.Name); err != nil && time.Since(reminded) >= remindEvery {
					log.Warn(port.Name+" does not start", "error", err)
				}
			} else if port.Link && connect(ctx, system, port, booted(port), log) {
				return
			}
		}
		if time.Since(reminded) >= remindEvery {
			reminded = time.Now()
			if bootMAC != "" && !slices.ContainsFunc(all, booted) {
				log.Warn("No interface has the address " + bootMAC + " that booted; its driver or firmware may be missing")
			}
			for _, port := range all {
				log.Info("Waiting for the network", "interface", port.Name, "mac", port.MAC, "link", port.Link)
			}
		}
	}
}

func connect(ctx context.Context, system System, port Interface, booted bool, log *slog.Logger) bool {
	log.Info("Asking for an address on "+port.Name, "mac", port.MAC)
	lease, err := system.Lease(ctx, port.Name, nil)
	if err != nil {
		log.Warn("No DHCP server answers on "+port.Name, "error", err)
		// On a network without IPv4, the kernel has taken an address from a router by itself.
		return system.Reaches(ctx)
	}
	err = system.Configure(port.Name, lease)
	// Another port may lead to a storage network, or to the BMC, which has a DHCP server of its own.
	if err == nil && (booted || system.Reaches(ctx)) {
		log.Info(port.Name + " has the address " + lease.Address.String())
		go keep(ctx, system, port.Name, lease, log)
		return true
	}
	if err != nil {
		log.Warn("The lease on "+port.Name+" cannot be used", "error", err)
	} else {
		log.Warn("Reeve cannot be reached over " + port.Name)
	}
	if err := system.Unconfigure(port.Name); err != nil {
		log.Warn(port.Name+" keeps its address", "error", err)
	}
	return false
}

// keep renews a lease. While no server answers, the address stays in use: a silent server gives it to nobody else.
func keep(ctx context.Context, system System, name string, lease *Lease, log *slog.Logger) {
	const retryAfter = 30 * time.Second
	for wait := lease.RenewAfter; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		next, err := system.Lease(ctx, name, lease)
		if err == nil && next.Address != lease.Address {
			log.Warn(name + " now has the address " + next.Address.String())
			if err = system.Unconfigure(name); err == nil {
				err = system.Configure(name, next)
			}
		}
		if err != nil {
			log.Warn("The lease on "+name+" was not renewed", "error", err)
			wait = retryAfter
			continue
		}
		lease, wait = next, next.RenewAfter
	}
}
