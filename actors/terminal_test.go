package actors_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/console"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// screen is a terminal that is read until the test ends.
type screen struct {
	*actors.Terminal
	b    *bubble
	stop context.CancelFunc

	mu                   sync.Mutex
	data, notices, ended string
}

func (b *bubble) tenantsRequest() actors.ConsoleRequest {
	return actors.ConsoleRequest{Host: hostName(0), InstanceID: b.instanceID(), ByTenant: true}
}

func operatorsRequest(force bool) actors.ConsoleRequest {
	return actors.ConsoleRequest{Host: hostName(0), Force: force}
}

func (b *bubble) attach(request actors.ConsoleRequest) *screen {
	b.t.Helper()
	terminal, err := b.AttachConsole(b.t.Context(), request)
	if err != nil {
		b.t.Fatal(err)
	}
	ctx, stop := context.WithCancel(b.t.Context())
	s := &screen{Terminal: terminal, b: b, stop: stop}
	go func() {
		for err == nil {
			var output console.Output
			output, err = terminal.Read(ctx)
			s.mu.Lock()
			s.data, s.notices = s.data+string(output.Data), s.notices+strings.Join(output.Notices, "\n")+"\n"
			if err != nil {
				s.ended = err.Error()
			}
			s.mu.Unlock()
		}
	}()
	b.pass(time.Second)
	return s
}

func (s *screen) typeIn(text string) {
	// Whether it arrived is read off the serial port.
	_ = s.Write(s.b.t.Context(), []byte(text))
	s.b.pass(time.Second)
}

func (s *screen) want(data, notice, ended string) {
	s.b.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.data != data || !strings.Contains(s.notices, notice) || !strings.Contains(s.ended, ended) ||
		ended == "" && s.ended != "" {
		s.b.t.Fatalf("the terminal got %q with the notices %q, and ended with %q; want %q, %q and %q",
			s.data, s.notices, s.ended, data, notice, ended)
	}
}

func (b *bubble) wantTyped(want string) {
	b.t.Helper()
	_, _, typed := b.serial.state()
	b.wantText("what was typed", typed, want)
}

func TestOneTerminalHasTheKeyboard(t *testing.T) {
	withConsole(t, sameBMC, func(b *bubble) {
		b.reserve(0, lifecycle.CompletionNone)
		b.TakeUp(b.t.Context(), []string{hostName(0)})
		b.pass(time.Minute)
		b.want(0, lifecycle.AssignedReady)
		first, second := b.attach(b.tenantsRequest()), b.attach(b.tenantsRequest())
		first.typeIn("a")
		second.typeIn("X")
		b.print("\x1b[1m$ ")
		first.want("\x1b[1m$ ", "connected", "")
		second.want("\x1b[1m$ ", "what you type is dropped", "")

		operator := b.attach(operatorsRequest(true))
		forced := b.tenantsRequest()
		forced.Force = true
		third := b.attach(forced)
		for _, s := range []*screen{first, second, third} {
			s.typeIn("X")
		}
		operator.typeIn("b")
		first.want("\x1b[1m$ ", "has taken the keyboard", "")
		third.want("", "an operator has the keyboard", "")

		// As when its node dies.
		operator.stop()
		b.pass(20 * time.Second)
		first.typeIn("c")
		b.wantTyped("abc")
		b.wantText("the log of a Ready instance", b.store.consoleLog(""), "")

		for _, s := range []*screen{first, second, third} {
			s.stop()
			s.Detach()
		}
		b.pass(time.Second)
		b.wantSession(false)
	})
}

func TestATenantsTerminalEndsAndAnOperatorsStays(t *testing.T) {
	for why, stop := range map[string]func(id string) lifecycle.Message{
		"the instance":           func(id string) lifecycle.Message { return lifecycle.Delete{InstanceID: id} },
		"an operator has locked": func(string) lifecycle.Message { return lifecycle.Lock{Reason: "repair"} },
		"another script to boot": func(string) lifecycle.Message { return lifecycle.SetOverride{Script: "#!ipxe\nshell"} },
	} {
		t.Run(why, func(t *testing.T) {
			withConsole(t, sameBMC, func(b *bubble) {
				b.provision(0, lifecycle.CompletionPhoneHome)
				request := b.tenantsRequest()
				tenant, operator := b.attach(request), b.attach(operatorsRequest(false))
				b.print("before")
				b.ask(stop(request.InstanceID))
				b.print("after")
				tenant.typeIn("X")
				operator.typeIn("a")
				tenant.want("before", "", why)
				operator.want("beforeafter", "has the keyboard now", "")
				b.wantTyped("a")
				b.wantText("the log", b.store.consoleLog(request.InstanceID), "before\n")
				if _, err := b.AttachConsole(b.t.Context(), request); !strings.Contains(refusalOf(err), why) {
					t.Errorf("attaching again gives %v", err)
				}
			})
		})
	}
}

func TestKeysWaitForTheNextSessionWhileTheLastCloses(t *testing.T) {
	withConsole(t, sameBMC, func(b *bubble) {
		b.serial.with(func() { b.serial.closeTime = 3 * time.Second })
		first := b.attach(operatorsRequest(false))
		first.stop()
		b.pass(time.Second)
		first.Detach()
		second := b.attach(operatorsRequest(false))
		second.typeIn("root\n")
		b.wantTyped("root\n")
		b.serial.with(func() { b.serial.closeTime = 0 })
	})
}

func TestATenantLearnsNothingOfTheBMC(t *testing.T) {
	withConsole(t, sameBMC, func(b *bubble) {
		b.serial.drop(unreachable)
		b.provision(0, lifecycle.CompletionPhoneHome)
		tenant, operator := b.attach(b.tenantsRequest()), b.attach(operatorsRequest(false))
		operator.want("", errNoAnswer.Message, "")
		tenant.want("", "cannot be reached, and is tried again\n", "")
		b.wantText("the log", b.store.consoleLog(b.instanceID()), "[reeve: the serial console cannot be reached]\n")
	})
}

func TestTenantsLeaveRoomForAnOperatorsTerminal(t *testing.T) {
	withConsole(t, sameBMC, func(b *bubble) {
		b.provision(0, lifecycle.CompletionPhoneHome)
		for range console.MaxTenantTerminals {
			b.attach(b.tenantsRequest())
		}
		if _, err := b.AttachConsole(b.t.Context(), b.tenantsRequest()); !strings.Contains(refusalOf(err), "too many") {
			t.Errorf("one more gives %v", err)
		}
		b.attach(operatorsRequest(false))
	})
}

func TestTerminalsEndWithTheirConsoleOrHost(t *testing.T) {
	for why, message := range map[string]lifecycle.Message{
		"has no serial console": lifecycle.Configure{
			HostFields: spec.HostFields{BMC: spec.EndpointFields{Console: spec.Some("")}},
		},
		"there is no host": lifecycle.Remove{},
	} {
		t.Run(why, func(t *testing.T) {
			withConsole(t, sameBMC, func(b *bubble) {
				operator := b.attach(operatorsRequest(false))
				b.wantSession(true)
				b.ask(message)
				operator.want("", "", why)
				b.wantSession(false)
			})
		})
	}
}
