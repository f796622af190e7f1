package lldp

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"example.com/reeve/boot/agent/protocol"
)

const (
	// linkTimeout is how long a port may take to get its link. Training a fast one takes over ten seconds.
	linkTimeout = 20 * time.Second
	scanEvery   = time.Second
)

// Port is a network port that may lead to a switch.
type Port struct {
	Name, MAC string
	Index     int
	Up, Link  bool
}

// System is the machine's network stack.
type System interface {
	Ports() []Port
	// Join has a port pass on the frames that switches send.
	Join(Port) error
	// SetUpSilently switches a port on, which then takes no address and sends nothing.
	SetUpSilently(Port) error
	// Receive waits for the next frame of any port, and gives that port's index.
	Receive() (index int, frame []byte, err error)
}

// Listener keeps the last announcement of each port. None of its methods waits for the system.
type Listener struct {
	system System
	log    *slog.Logger
	// leavePortsDown overrules StartAllPorts.
	leavePortsDown bool

	mu sync.Mutex
	// ports is by index, and nil until they have been listed.
	ports map[int]*portState
	// allPorts has ports that are down switched on.
	allPorts bool
}

type portState struct {
	Port
	heard protocol.SwitchPort
	// startedAt is when the port was seen up, or was asked to go up.
	startedAt time.Time
}

// Listen listens on the ports that are up, and on any that come up, until ctx ends or the system fails.
func Listen(ctx context.Context, system System, leavePortsDown bool, log *slog.Logger) *Listener {
	l := &Listener{system: system, log: log, leavePortsDown: leavePortsDown}
	go func() {
		for ; ctx.Err() == nil; time.Sleep(scanEvery) {
			l.scan()
		}
	}()
	go func() {
		for {
			index, frame, err := system.Receive()
			if err != nil {
				log.Warn("The switches can no longer be heard", "error", err)
				return
			}
			l.hear(index, frame)
		}
	}()
	return l
}

// StartAllPorts has every port switched on from now on. Call it only once the machine has its address, since such a
// port cannot take one.
func (l *Listener) StartAllPorts() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.allPorts = !l.leavePortsDown
}

func (l *Listener) scan() {
	added, down := l.update(l.system.Ports())
	for _, port := range added {
		if err := l.system.Join(port); err != nil {
			l.log.Warn(port.Name+" cannot listen for its switch", "error", err)
		}
	}
	for _, port := range down {
		if err := l.system.SetUpSilently(port); err != nil {
			l.log.Warn(port.Name+" does not start", "error", err)
		}
		l.mu.Lock()
		l.ports[port.Index].startedAt = time.Now()
		l.mu.Unlock()
	}
}

// update gives the ports that are new, and those that are to be switched on.
func (l *Listener) update(ports []Port) (added, down []Port) {
	l.mu.Lock()
	defer l.mu.Unlock()
	present := map[int]*portState{}
	for _, port := range ports {
		state := l.ports[port.Index]
		if state == nil {
			state, added = &portState{}, append(added, port)
		}
		state.Port, present[port.Index] = port, state
		switch {
		case !state.startedAt.IsZero():
		case port.Up:
			state.startedAt = time.Now()
		case l.allPorts:
			down = append(down, port)
		}
	}
	l.ports = present
	return added, down
}

func (l *Listener) hear(index int, frame []byte) {
	heard, ok := parse(frame)
	l.mu.Lock()
	defer l.mu.Unlock()
	switch state := l.ports[index]; {
	// Some cards' firmware announces the port itself, and shows the host those frames.
	case !ok || state == nil || heard.sender == state.MAC:
	case !heard.withdrawn:
		state.heard = heard.SwitchPort
	case heard.ChassisID == state.heard.ChassisID && heard.Port == state.heard.Port:
		state.heard = protocol.SwitchPort{}
	}
}

// Heard gives the switch ports by the names of the machine's ports.
func (l *Listener) Heard() map[string]protocol.SwitchPort {
	l.mu.Lock()
	defer l.mu.Unlock()
	heard := map[string]protocol.SwitchPort{}
	for _, state := range l.ports {
		if state.heard != (protocol.SwitchPort{}) {
			heard[state.Name] = state.heard
		}
	}
	return heard
}

// Unheard names the ports that have a link, and no switch port yet. It is settled once no further port may get a link.
func (l *Listener) Unheard() (names []string, settled bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	settled = l.ports != nil
	for _, state := range l.ports {
		if state.Link && state.heard == (protocol.SwitchPort{}) {
			names = append(names, state.Name)
		}
		// A port may be heard before its driver knows of the link, and of its speed.
		if !state.Link && (state.startedAt.IsZero() && l.allPorts || time.Since(state.startedAt) < linkTimeout) {
			settled = false
		}
	}
	slices.Sort(names)
	return names, settled
}
