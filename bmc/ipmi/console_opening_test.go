package ipmi

import (
	"context"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/ipmi/ipmitest"
	"example.com/reeve/bmc/sim"
)

// openDisturbed loses the client's datagram of that number, so that disturb is over before its second sending. It gives
// no console if the opening fails, and says whether the opening had that many datagrams.
func (r *rig) openDisturbed(backlog driver.Backlog, number int, disturb func(*rig) error) (driver.Console, bool) {
	var disturbing sync.WaitGroup
	r.filter(func(way ipmitest.Direction, _ []byte) bool {
		if way != ipmitest.ToBMC {
			return true
		}
		if number--; number == 0 {
			disturbing.Go(func() {
				if err := disturb(r); err != nil {
					r.Error(err)
				}
			})
		}
		return number != 0
	})
	port, err := r.client.OpenConsole(r.Context(), r.access, backlog)
	r.setTamper(nil)
	if disturbing.Wait(); err != nil {
		r.wantError(err, driver.Temporary, "ended Serial over LAN")
	}
	return port, number <= 0
}

func (r *rig) hears(port driver.Console) bool {
	r.machine.WriteSerial([]byte("heard"))
	time.AfterFunc(time.Minute, func() { _ = port.Close() })
	got, _ := io.ReadAll(port)
	return strings.HasSuffix(string(got), "heard")
}

func switchOff(r *rig) error { return r.reset(driver.ForceOff) }

// takeOver has a client of its own, whose login does not wait for the rig's.
func takeOver(r *rig) error {
	other, err := New(driver.Options{})
	if err != nil {
		return err
	}
	other.dial = r.client.dial
	r.Cleanup(func() { other.Close(context.Background()) })
	return errorOf(other.OpenConsole(r.Context(), r.access, driver.KeepBacklog))
}

// A console opens while its machine is being switched, so the two can meet at any step. One that opened all the same
// would record nothing, and its caller would take the backlog for discarded.
func TestConsoleThatLosesThePortWhileItOpensFails(t *testing.T) {
	for name, c := range map[string]struct {
		faults  []sim.Fault
		disturb func(*rig) error
	}{
		"dropped with notice":             {[]sim.Fault{sim.SOLDrops}, switchOff},
		"dropped without notice":          {[]sim.Fault{sim.SOLDropsSilently}, switchOff},
		"taken over":                      {nil, takeOver},
		"dropped with no notice or owner": {[]sim.Fault{sim.SOLDropsSilently, sim.SOLOwnerUnknown}, switchOff},
		"taken over with no owner":        {[]sim.Fault{sim.SOLOwnerUnknown}, takeOver},
	} {
		t.Run(name, func(t *testing.T) {
			for _, backlog := range []driver.Backlog{driver.KeepBacklog, driver.DiscardBacklog} {
				for number, disturbed := 1, true; disturbed; number++ {
					inFakeTime(t, running, func(r *rig) {
						r.machine.Inject(c.faults...)
						var port driver.Console
						if port, disturbed = r.openDisturbed(backlog, number, c.disturb); port != nil && !r.hears(port) {
							r.Errorf("before datagram %d, with %+v: the console opened, and hears nothing", number, backlog)
						}
					})
				}
			}
		})
	}
}

func TestDropIsNoticedOnABMCThatNamesNoOwner(t *testing.T) {
	inFakeTime(t, running, func(r *rig) {
		r.machine.Inject(sim.SOLOwnerUnknown, sim.SOLDropsSilently)
		port := r.console(driver.KeepBacklog)
		time.Sleep(time.Minute)
		if port.open.Err() != nil {
			r.Fatalf("the console has ended by itself: %v", port.whyEnded())
		}
		r.ok(switchOff(r))
		time.AfterFunc(defaultConsoleTimeouts.pause+time.Second, func() { _ = port.Close() })
		r.wantError(errorOf(io.ReadAll(port)), driver.Temporary, "ended Serial over LAN")
	})
}
