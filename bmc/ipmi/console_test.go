package ipmi

import (
	"bytes"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bougou/go-ipmi/pkg/types"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/ipmi/ipmitest"
	"example.com/reeve/bmc/sim"
)

func (r *rig) console(backlog driver.Backlog) *console {
	r.Helper()
	port, err := r.client.OpenConsole(r.Context(), r.access, backlog)
	r.ok(err)
	return port.(*console)
}

// wantOutput also checks that nothing follows.
func (r *rig) wantOutput(port *console, want string) {
	r.Helper()
	time.AfterFunc(time.Minute, func() { _ = port.Close() })
	if got, _ := io.ReadAll(port); string(got) != want {
		r.Errorf("read %d bytes, want %d: %.200q", len(got), len(want), got)
	}
}

func (r *rig) typeKeys(port *console, keys string) {
	r.Helper()
	if written, err := port.Write([]byte(keys)); written != len(keys) || err != nil {
		r.Fatalf("wrote %d of %d bytes: %v", written, len(keys), err)
	}
}

func randomLetters(count int) string {
	text, chance := make([]byte, count), rand.New(rand.NewPCG(3, 0))
	for i := range text {
		text[i] = 'a' + byte(chance.IntN(26))
	}
	return string(text)
}

// unruly loses a tenth of the datagrams, and has another tenth come again behind the next.
func unruly() tamper {
	chance, late := rand.New(rand.NewPCG(4, 0)), map[ipmitest.Direction][][]byte{}
	return func(way ipmitest.Direction, datagram []byte) [][]byte {
		arriving := append([][]byte{datagram}, late[way]...)
		late[way] = nil
		switch chance.IntN(10) {
		case 0:
			return nil
		case 1:
			// go-ipmi's server would take an overtaken packet for a new one.
			if way == ipmitest.ToBMC {
				return append(arriving, datagram)
			}
			late[way] = [][]byte{datagram}
		}
		return arriving
	}
}

func TestConsoleNeitherLosesNorDoublesBytes(t *testing.T) {
	inFakeTime(t, running, func(r *rig) {
		port, text := r.console(driver.KeepBacklog), randomLetters(50_000)
		r.setTamper(unruly())
		r.machine.WriteSerial([]byte(text))
		got := make([]byte, len(text))
		if _, err := io.ReadFull(port, got); err != nil || string(got) != text {
			r.Fatalf("the output differs: %v", err)
		}
		go func() { _, _ = io.Copy(io.Discard, port) }()
		if r.typeKeys(port, text[:20_000]); string(r.machine.Typed()) != text[:20_000] {
			r.Errorf("the machine got %d other bytes", len(r.machine.Typed()))
		}
	})
}

func TestSlowReaderHoldsTheBMCBack(t *testing.T) {
	inFakeTime(t, running, func(r *rig) {
		port, text := r.console(driver.KeepBacklog), randomLetters(10*maxUnread)
		r.machine.WriteSerial([]byte(text))
		time.Sleep(time.Second)
		first := make([]byte, len(text))
		held, err := port.Read(first)
		if held > maxUnread || err != nil || string(first[:held]) != text[:held] {
			r.Fatalf("the console held %d bytes: %v", held, err)
		}
		r.wantOutput(port, text[held:])
	})
}

func TestSilentConsoleAsksOnceInAPause(t *testing.T) {
	inFakeTime(t, running, func(r *rig) {
		port := r.console(driver.KeepBacklog)
		before := r.counts().Requests
		time.Sleep(100*defaultConsoleTimeouts.pause + time.Second)
		if asked := r.counts().Requests - before; asked != 100 {
			r.Errorf("the BMC got %d requests", asked)
		}
		r.machine.WriteSerial([]byte("still here"))
		r.wantOutput(port, "still here")
	})
}

func TestEndOfAConsoleIsNoticed(t *testing.T) {
	restart := func(r *rig) { r.ok(r.reset(driver.ForceOff)) }
	for name, c := range map[string]struct {
		fault  sim.Fault
		end    func(*rig)
		within time.Duration
	}{
		"with notice":    {sim.SOLDrops, restart, time.Second},
		"without notice": {sim.SOLDropsSilently, restart, 5 * time.Second},
		"BMC is gone":    {sim.Unreachable, func(*rig) {}, 10 * time.Second},
	} {
		inFakeTime(t, running, func(r *rig) {
			port, began := r.console(driver.KeepBacklog), time.Now()
			r.machine.Inject(c.fault)
			c.end(r)
			end := r.wantError(errorOf(io.ReadAll(port)), driver.Temporary, "")
			if end.Announced != (c.fault == sim.SOLDrops) {
				r.Errorf("%s: the end counts as announced: %v", name, end.Announced)
			}
			noticed := time.Since(began)
			if r.ok(port.Close()); noticed > c.within || time.Since(began)-noticed > 3*time.Second {
				r.Errorf("%s: noticed after %s, and closed after %s", name, noticed, time.Since(began))
			}
		})
	}
}

func TestCloseLeavesASuccessorAlone(t *testing.T) {
	inFakeTime(t, running, func(r *rig) {
		first := r.console(driver.KeepBacklog)
		// The notice of the takeover.
		r.lose(types.PayloadTypeSOL, 1)
		second := r.console(driver.KeepBacklog)
		if synctest.Wait(); first.open.Err() != nil {
			r.Fatal("the first console has heard of the takeover")
		}
		r.ok(first.Close())
		r.machine.WriteSerial([]byte("second"))
		r.wantOutput(second, "second")
	})
}

func TestConsoleOpensWhicheverReplyIsLost(t *testing.T) {
	for lost := 1; lost <= 10; lost++ {
		inFakeTime(t, sim.Config{Faults: []sim.Fault{sim.SOLAlreadyActive}}, func(r *rig) {
			replies := 0
			r.filter(func(way ipmitest.Direction, _ []byte) bool {
				if way == ipmitest.FromBMC {
					replies++
				}
				return way == ipmitest.ToBMC || replies != lost
			})
			port := r.console(driver.DiscardBacklog)
			r.machine.WriteSerial([]byte("open"))
			if r.wantOutput(port, "open"); r.counts().SOLActivations != 1 {
				r.Errorf("without reply %d, the BMC counts %+v", lost, r.counts())
			}
		})
	}
}

func TestBacklogIsKeptOrDiscarded(t *testing.T) {
	earlier := randomLetters(4000)
	for want, backlog := range map[string]driver.Backlog{earlier: driver.KeepBacklog, "": driver.DiscardBacklog} {
		inFakeTime(t, sim.Config{Faults: []sim.Fault{sim.SOLBacklog}}, func(r *rig) {
			r.machine.WriteSerial([]byte(earlier))
			port := r.console(backlog)
			r.machine.WriteSerial([]byte("now"))
			r.wantOutput(port, want+"now")
		})
	}
}

func TestEndlessOutputIsDiscardedForThreeSeconds(t *testing.T) {
	inFakeTime(t, running, func(r *rig) {
		done := make(chan struct{})
		go func() {
			defer close(done)
			for range 200 {
				r.machine.WriteSerial([]byte("."))
				time.Sleep(50 * time.Millisecond)
			}
		}()
		began := time.Now()
		r.console(driver.DiscardBacklog)
		if took := time.Since(began); took < longestBacklog-backlogSilence || took > longestBacklog {
			r.Errorf("it took %s", took)
		}
		<-done
	})
}

func TestInputCannotAddressTheBMC(t *testing.T) {
	for typed, want := range map[string]string{
		"a\x1b(b":             "a\x1b\x00(b",
		"a\x1b|(":             "a\x1b\x00(",
		"a\x1b\x1b(":          "a\x1b\x1b\x00(",
		"a\x1bR\x1br\x1b|R":   "a\x1b\x00R\x1br\x1b\x00R",
		"(":                   "\x00(", // The console before may have ended with ESC.
		"ls (R)\x1b[A\x1bOR|": "ls (R)\x1b[A\x1bOR",
	} {
		inFakeTime(t, running, func(r *rig) {
			port := r.console(driver.KeepBacklog)
			for write := range strings.SplitSeq(typed, "|") {
				r.typeKeys(port, write)
			}
			if got := string(r.machine.Typed()); got != want {
				r.Errorf("%q reached the machine as %q, want %q", typed, got, want)
			}
		})
	}
}

// playBMC answers a console's packets in the BMC's place, and gives a way to send it others.
func (r *rig) playBMC(port *console, answer func(types.SOLPayloadPacket) *types.SOLPayloadPacket) (
	send func(types.SOLPayloadPacket),
) {
	m, inbox := r.middleOf(port.keys), port.session.conn.(*endpoint).inbox
	send = func(packet types.SOLPayloadPacket) {
		inbox <- arrival{datagram: m.asBMC.seal(types.PayloadTypeSOL, packet.Pack())}
	}
	r.filter(func(_ ipmitest.Direction, datagram []byte) bool {
		kind, payload, genuine := m.asBMC.open(datagram)
		if !genuine || kind != types.PayloadTypeSOL {
			return true
		}
		var packet types.SOLPayloadPacket
		if err := packet.Unpack(payload); err != nil || packet.ControlByte != 0 {
			r.Errorf("the console sent %+v: %v", packet, err)
		}
		if reply := answer(packet); reply != nil {
			send(*reply)
		}
		// The BMC takes no command whose sequence number is far from the last that it has seen.
		port.keys.sent.Add(^uint32(0))
		return false
	})
	return send
}

func TestRepeatedPacketThatHasGrownGetsTheSameReceipt(t *testing.T) {
	inFakeTime(t, running, func(r *rig) {
		port := r.console(driver.KeepBacklog)
		var counts []byte
		send := r.playBMC(port, func(packet types.SOLPayloadPacket) *types.SOLPayloadPacket {
			counts = append(counts, packet.AcceptedCharacterCount)
			return nil
		})
		send(types.SOLPayloadPacket{SequenceNumber: 1, CharacterData: []byte("abc")})
		send(types.SOLPayloadPacket{SequenceNumber: 1, CharacterData: []byte("abcde")})
		send(types.SOLPayloadPacket{SequenceNumber: 2, CharacterData: []byte("de")})
		if r.wantOutput(port, "abcde"); !bytes.Equal(counts, []byte{3, 3, 2}) {
			r.Errorf("the acks count %v", counts)
		}
	})
}

func TestInputThatIsTakenInPartsOrNotAtAll(t *testing.T) {
	inFakeTime(t, running, func(r *rig) {
		port, room, taken := r.console(driver.KeepBacklog), []int{2, 0, 0, 1, 3}, ""
		r.playBMC(port, func(packet types.SOLPayloadPacket) *types.SOLPayloadPacket {
			count := 0
			if len(room) > 0 {
				count, room = min(room[0], len(packet.CharacterData)), room[1:]
			}
			taken += string(packet.CharacterData[:count])
			return &types.SOLPayloadPacket{
				AckedSequenceNumber: packet.SequenceNumber, AcceptedCharacterCount: byte(count), NACK: true,
			}
		})
		written, err := port.Write([]byte("abcdefgh"))
		if r.wantError(err, driver.Temporary, "takes no input"); written != 6 || taken != "abcdef" {
			r.Errorf("wrote %d bytes, and the BMC took %q", written, taken)
		}
	})
}

func TestUnacknowledgedInputEndsTheConsole(t *testing.T) {
	inFakeTime(t, running, func(r *rig) {
		port := r.console(driver.KeepBacklog)
		r.lose(types.PayloadTypeSOL, unlimited)
		r.wantError(errorOf(port.Write([]byte("a"))), driver.Temporary, "did not acknowledge")
		r.wantError(errorOf(io.ReadAll(port)), driver.Temporary, "did not acknowledge")
	})
}

func TestConsoleYieldsTheLastSession(t *testing.T) {
	inFakeTime(t, sim.Config{Faults: []sim.Fault{sim.SessionExhaustion}}, func(r *rig) {
		port := r.console(driver.KeepBacklog)
		r.ok(r.reset(driver.PowerOn))
		r.wantError(errorOf(io.ReadAll(port)), driver.Temporary, "no other session")
		r.wantError(errorOf(r.client.OpenConsole(r.Context(), r.access, driver.KeepBacklog)), driver.Temporary, "in use")
	})
}

func TestLostDatagramsDoNotEndTheDiscarding(t *testing.T) {
	for seed := range uint64(50) {
		inFakeTime(t, sim.Config{Faults: []sim.Fault{sim.SOLBacklog}}, func(r *rig) {
			r.ok(r.poll())
			r.machine.WriteSerial([]byte(randomLetters(4000)))
			r.filter(ipmitest.LoseATenth(seed))
			port := r.console(driver.DiscardBacklog)
			r.machine.WriteSerial([]byte("now"))
			r.wantOutput(port, "now")
		})
	}
}

func TestABacklogWithoutEndKeepsTheConsoleClosed(t *testing.T) {
	inFakeTime(t, sim.Config{}, func(r *rig) {
		var printing sync.WaitGroup
		printing.Go(func() {
			for range 200 {
				r.machine.WriteSerial([]byte(randomLetters(1000)))
				time.Sleep(25 * time.Millisecond)
			}
		})
		r.wantError(errorOf(r.client.OpenConsole(r.Context(), r.access, driver.DiscardBacklog)), driver.Temporary, "kept")
		printing.Wait()
		r.console(driver.DiscardBacklog)
	})
}
