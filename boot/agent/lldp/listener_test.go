package lldp

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

type arrival struct {
	index int
	frame string
}

// stack has the boot port eth0, which is up, and eth1, which is down.
type stack struct {
	*Listener
	t        *testing.T
	arrivals chan arrival

	mu    sync.Mutex
	ports []Port
	calls []string
}

func listenTo(t *testing.T, leavePortsDown bool, test func(s *stack)) {
	synctest.Test(t, func(t *testing.T) {
		s := &stack{t: t, arrivals: make(chan arrival), ports: []Port{
			{Name: "eth0", MAC: "02:00:00:00:00:0a", Index: 2, Up: true, Link: true}, {Name: "eth1", Index: 3},
		}}
		ctx, stop := context.WithCancel(t.Context())
		s.Listener = Listen(ctx, s, leavePortsDown, slog.New(slog.DiscardHandler))
		synctest.Wait()
		test(s)
		stop()
		close(s.arrivals)
		time.Sleep(scanEvery)
	})
}

func (s *stack) change(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *stack) Ports() (ports []Port) {
	s.change(func() { ports = slices.Clone(s.ports) })
	return ports
}

func (s *stack) Join(port Port) error {
	s.change(func() { s.calls = append(s.calls, "join "+port.Name) })
	return nil
}

func (s *stack) SetUpSilently(port Port) error {
	s.change(func() { s.calls, s.ports[port.Index-2].Up = append(s.calls, "up "+port.Name), true })
	return nil
}

func (s *stack) Receive() (int, []byte, error) {
	if next, open := <-s.arrivals; open {
		return next.index, []byte(next.frame), nil
	}
	return 0, nil, io.EOF
}

// want compares the calls so far, the switch ports, and what Unheard gives, once some time has passed.
func (s *stack) want(after time.Duration, want string) {
	s.t.Helper()
	time.Sleep(after)
	synctest.Wait()
	unheard, settled := s.Unheard()
	heard := map[string]string{}
	for name, port := range s.Heard() {
		heard[name] = port.Port
	}
	var got string
	s.change(func() { got = fmt.Sprint(s.calls, heard, unheard, settled) })
	if got != want {
		s.t.Errorf("got %s, want %s", got, want)
	}
}

func TestPortsAreStartedOnlyWhenAskedAndGivenTimeForTheirLinks(t *testing.T) {
	listenTo(t, false, func(s *stack) {
		s.want(time.Minute, "[join eth0 join eth1] map[] [eth0] true")
		s.StartAllPorts()
		s.want(0, "[join eth0 join eth1] map[] [eth0] false")
		s.want(linkTimeout, "[join eth0 join eth1 up eth1] map[] [eth0] false")
		s.want(scanEvery, "[join eth0 join eth1 up eth1] map[] [eth0] true")

		s.change(func() { s.calls, s.ports = nil, append(s.ports, Port{Name: "eth2", Index: 4}) })
		s.want(scanEvery, "[join eth2 up eth2] map[] [eth0] false")
		s.change(func() { s.ports[2].Link = true })
		s.want(scanEvery, "[join eth2 up eth2] map[] [eth0 eth2] true")
		s.arrivals <- arrival{2, frameOf("\x07c", "\x07swp1")}
		s.arrivals <- arrival{4, frameOf("\x07c", "\x07swp2")}
		s.want(0, "[join eth2 up eth2] map[eth0:swp1 eth2:swp2] [] true")
	})
}

func TestAPortThatIsHeardEarlyStillWaitsForItsLink(t *testing.T) {
	listenTo(t, false, func(s *stack) {
		s.StartAllPorts()
		s.arrivals <- arrival{3, frameOf("\x07c", "\x07swp2")}
		s.want(2*scanEvery, "[join eth0 join eth1 up eth1] map[eth1:swp2] [eth0] false")
		s.change(func() { s.ports[1].Link = true })
		s.want(scanEvery, "[join eth0 join eth1 up eth1] map[eth1:swp2] [eth0] true")
	})
}

func TestPortsCanBeLeftDown(t *testing.T) {
	listenTo(t, true, func(s *stack) {
		s.StartAllPorts()
		s.want(scanEvery, "[join eth0 join eth1] map[] [eth0] true")
	})
}

func TestOnlyTheSwitchChangesWhatIsHeard(t *testing.T) {
	leaving := func(port string) string { return strings.Replace(frameOf("\x07c", port), "\x00\x78", "\x00\x00", 1) }
	listenTo(t, false, func(s *stack) {
		s.change(func() { s.calls = nil })
		s.arrivals <- arrival{2, frameOf("\x07c", "\x07swp1")}
		s.arrivals <- arrival{2, nearestBridge + "\x02\x00\x00\x00\x00\x0a" + frameOf("\x07c", "\x07itself")[12:]}
		s.arrivals <- arrival{2, header + "damaged"}
		s.arrivals <- arrival{2, leaving("\x07another")}
		s.arrivals <- arrival{9, frameOf("\x07c", "\x07the BMC")}
		s.want(0, "[] map[eth0:swp1] [] true")
		s.arrivals <- arrival{2, leaving("\x07swp1")}
		s.want(0, "[] map[] [eth0] true")
	})
}
