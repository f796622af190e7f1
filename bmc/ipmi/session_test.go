package ipmi

import (
	"context"
	"fmt"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/bougou/go-ipmi/pkg/protocol"
	"github.com/bougou/go-ipmi/pkg/types"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/ipmi/ipmitest"
	"example.com/reeve/bmc/sim"
)

func (r *rig) wantAllClosed() {
	r.Helper()
	if sessions, sockets := r.counts().OpenSessions, r.openSockets(); sessions != 0 || sockets != 0 {
		r.Errorf("%d sessions and %d sockets are open", sessions, sockets)
	}
}

// neverIdle is a BMC whose sessions end only by a logout.
var neverIdle = sim.Config{OS: "linux", On: true, Timing: sim.Timing{IPMISessionIdle: 1000 * time.Hour}}

func TestPollsEveryMinuteShareOneSession(t *testing.T) {
	inFakeTime(t, sim.Config{}, func(r *rig) {
		r.ok(r.poll())
		before := r.counts().Requests
		for range 10 {
			time.Sleep(69 * time.Second)
			r.ok(r.poll())
		}
		if counts := r.counts(); counts.Logins != 1 || counts.Requests-before != 20 {
			r.Errorf("ten polls took %d requests and %d logins, want a keep-alive and a read each", counts.Requests-before,
				counts.Logins)
		}
	})
}

func TestBMCThatDropsSessionsEarlyHasThemKeptAliveMoreOften(t *testing.T) {
	inFakeTime(t, sim.Config{Timing: sim.Timing{IPMISessionIdle: 30 * time.Second}}, func(r *rig) {
		for range 10 {
			r.ok(r.poll())
			time.Sleep(time.Minute)
		}
		if logins := r.counts().Logins; logins != 2 {
			r.Errorf("ten polls took %d logins, want one more after the first session was lost", logins)
		}
	})
}

func TestSessionsAreClosed(t *testing.T) {
	for name, leave := range map[string]func(r *rig){
		"when unused":       func(*rig) { time.Sleep(keepFor) },
		"with the client":   func(r *rig) { r.client.Close(r.Context()) },
		"after a rare poll": func(r *rig) { time.Sleep(time.Hour); r.ok(r.poll()) },
		"for other credentials": func(r *rig) {
			r.access.Password = "wrong"
			r.wantError(r.poll(), driver.Credentials, "")
		},
		"after an unanswered write": func(r *rig) {
			r.machine.Inject(sim.LostReply)
			r.wantError(r.reset(driver.WarmRestart), driver.Temporary, "may have been carried out")
		},
		"after a console that is refused": func(r *rig) {
			r.machine.Inject(sim.SOLDisabled)
			_, err := r.client.OpenConsole(r.Context(), r.access, driver.KeepBacklog)
			r.wantError(err, driver.Refused, "ipmitool sol set enabled true")
			time.Sleep(keepFor)
		},
		"with a console that is open": func(r *rig) {
			port := r.console(driver.KeepBacklog)
			r.client.Close(r.Context())
			r.wantError(errorOf(port.Read(make([]byte, 1))), driver.Temporary, "stopping")
			r.wantError(r.poll(), driver.Temporary, "stopping")
		},
	} {
		t.Run(name, func(t *testing.T) {
			inFakeTime(t, neverIdle, func(r *rig) {
				r.ok(r.poll())
				leave(r)
				r.wantAllClosed()
			})
		})
	}
}

func TestContextEndsAtAnyDatagram(t *testing.T) {
	for name, call := range map[string]func(context.Context, *rig) error{
		"Reset": func(ctx context.Context, r *rig) error {
			return errorOf(r.client.Reset(ctx, r.access, driver.WarmRestart))
		},
		"OpenConsole": func(ctx context.Context, r *rig) error {
			return errorOf(r.client.OpenConsole(ctx, r.access, driver.DiscardBacklog))
		},
	} {
		for last := 1; last <= 7; last++ {
			t.Run(fmt.Sprint(name, last), func(t *testing.T) {
				inFakeTime(t, neverIdle, func(r *rig) {
					ctx, cancel := context.WithCancel(r.Context())
					defer cancel()
					r.filter(func(ipmitest.Direction, []byte) bool {
						if len(r.sent) == last {
							cancel()
						}
						return true
					})
					failure := r.wantError(call(ctx, r), driver.Temporary, "stopped waiting")
					if counts := r.counts(); counts.Requests != last || failure.Unanswered != (counts.Writes > 0) {
						r.Errorf("the BMC counts %+v, and the error is %+v", counts, failure)
					}
					r.idle()
					r.wantAllClosed()
				})
			})
		}
	}
}

func TestSilentBMCFailsAtTheTimeout(t *testing.T) {
	inFakeTime(t, sim.Config{Faults: []sim.Fault{sim.Unreachable}}, func(r *rig) {
		began := time.Now()
		if r.wantError(r.reset(driver.PowerOn), driver.Temporary, "IPMI over LAN is enabled").Unanswered {
			r.Error("a write that never left is marked as unanswered")
		}
		if took := time.Since(began); took != defaultTimeout {
			r.Errorf("it took %s", took)
		}
		r.wantAllClosed()
	})
}

func TestClosedPortIsNamed(t *testing.T) {
	closed := ipmitest.Serve(t, func(conn net.PacketConn) { _ = conn.Close() })
	r := &rig{T: t, client: openClient(t), access: accessTo(closed)}
	r.wantError(r.poll(), driver.Temporary, "nothing listens")
}

func TestAddressesAreDialled(t *testing.T) {
	inFakeTime(t, sim.Config{}, func(r *rig) {
		for _, r.access.Address = range []string{"ipmi://bmc", "ipmi://bmc:6230", "ipmi://[::1]", "ipmi://[::1]:6230"} {
			r.ok(r.poll())
		}
		if want := []string{"bmc:623", "bmc:6230", "[::1]:623", "[::1]:6230"}; !slices.Equal(r.dialled, want) {
			r.Errorf("dialled %v, want %v", r.dialled, want)
		}
	})
}

func TestSilentBMCsLeaveSocketsForOthers(t *testing.T) {
	inFakeTime(t, sim.Config{}, func(r *rig) {
		const limit = 16
		r.open(driver.Options{MaxConnections: limit})
		r.machine.Inject(sim.Unreachable)
		var polls sync.WaitGroup
		for i := range 3 * limit {
			polls.Go(func() { _, _ = r.client.Read(r.Context(), accessTo(fmt.Sprint("ipmi://dead-", i))) })
		}
		if open := r.openSockets(); open == 0 || open > limit {
			r.Errorf("%d sockets are open", open)
		}
		r.machine.Clear(sim.Unreachable)
		began := time.Now()
		if r.ok(r.reset(driver.PowerOn)); time.Since(began) > 0 {
			r.Error("a write waited for the polls")
		}
		polls.Wait()
	})
}

func TestOnlyHalfOfTheSocketsAreKept(t *testing.T) {
	inFakeTime(t, sim.Config{}, func(r *rig) {
		r.open(driver.Options{MaxConnections: 4})
		for i := range 6 {
			r.access.Address = fmt.Sprint("ipmi://bmc-", i)
			r.ok(r.poll())
		}
		if sessions, sockets := r.counts().OpenSessions, r.openSockets(); sessions != 2 || sockets != 2 {
			r.Errorf("%d sessions and %d sockets are open", sessions, sockets)
		}
	})
}

func TestOnlyTheBMCsOwnReplyIsBelieved(t *testing.T) {
	saysOn := func(payload []byte) []byte {
		return protocol.BuildIPMIResponse(0, payload[5], payload[4]>>2, 0, []byte{1, 0, 0})
	}
	for name, forge := range map[string]func(m middle, reply []byte) []byte{
		"unsigned": func(m middle, reply []byte) []byte {
			return protocol.BuildRMCPPlusPacket(0, 0, m.asClient.ownID, 1<<21, saysOn(reply))
		},
		"signed with another key": func(m middle, reply []byte) []byte {
			m.asBMC.signing = make([]byte, len(m.asBMC.signing))
			return m.asBMC.seal(types.PayloadTypeIPMI, saysOn(reply))
		},
		"of another session": func(m middle, reply []byte) []byte {
			m.asBMC.bmcID++
			return m.asBMC.seal(types.PayloadTypeIPMI, saysOn(reply))
		},
		"overtaken": func(m middle, reply []byte) []byte {
			m.asBMC.sent.Store(0)
			return m.asBMC.seal(types.PayloadTypeIPMI, saysOn(reply))
		},
		"to another request": func(m middle, reply []byte) []byte {
			m.asBMC.sent.Store(m.asClient.newestIPMI - 1)
			reply[4] += 4
			return m.asBMC.seal(types.PayloadTypeIPMI, saysOn(reply))
		},
		"part of a block": func(m middle, _ []byte) []byte {
			const flags = types.PayloadFlagEncrypted | types.PayloadFlagAuthenticated
			datagram := protocol.BuildRMCPPlusPacket(0, flags, m.asClient.ownID, m.asClient.newestIPMI, make([]byte, 21))
			return append(datagram, m.asBMC.integrityCode(datagram)...)
		},
		"cut short": func(m middle, reply []byte) []byte { return m.asBMC.seal(types.PayloadTypeIPMI, reply)[:17] },
	} {
		t.Run(name, func(t *testing.T) {
			inFakeTime(t, sim.Config{}, func(r *rig) {
				r.ok(r.poll())
				m := r.middleOf(r.keptKeys())
				r.setTamper(func(_ ipmitest.Direction, datagram []byte) [][]byte {
					if _, reply, genuine := m.asClient.open(datagram); genuine {
						return [][]byte{forge(m, reply), datagram}
					}
					return [][]byte{datagram}
				})
				began := time.Now()
				reading, err := r.client.Read(r.Context(), r.access)
				if err != nil || reading.Power != driver.Off || time.Since(began) > 0 {
					r.Errorf("read %+v, %v after %s", reading, err, time.Since(began))
				}
			})
		})
	}
}
