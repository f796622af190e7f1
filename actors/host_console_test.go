package actors_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

var errNoAnswer = &driver.BMCError{Kind: driver.Temporary, Message: "the BMC at 127.0.0.1 does not answer"}

func unreachable(context.Context) error { return errNoAnswer }

// withConsole runs a test on one host that has a console at an address.
func withConsole(t *testing.T, address string, test func(b *bubble)) {
	inBubble(t, 1, func(b *bubble) {
		b.ask(lifecycle.Configure{HostFields: spec.HostFields{BMC: spec.EndpointFields{Console: spec.Some(address)}}})
		test(b)
	})
}

const sameBMC = "ipmi://127.0.0.1:2"

func (b *bubble) instanceID() string { return b.stored(0).Instance.ID }

func (b *bubble) print(text string) {
	b.serial.print(text)
	b.pass(time.Second)
}

func (b *bubble) wantText(what, got, want string) {
	b.t.Helper()
	if got != want {
		b.t.Fatalf("%s is %q, want %q", what, got, want)
	}
}

func (b *bubble) wantSession(want bool) {
	b.t.Helper()
	if open, _, _ := b.serial.state(); open != want {
		b.t.Fatalf("a session is open: %v, want %v", open, want)
	}
}

func (b *bubble) explanation() lifecycle.Explanation {
	b.t.Helper()
	_, explanation, err := b.Explain(b.t.Context(), hostName(0))
	if err != nil {
		b.t.Fatal(err)
	}
	return explanation
}

func TestAFailureHasTheLastLinesWithoutTheToken(t *testing.T) {
	withConsole(t, sameBMC, func(b *bubble) {
		b.wantSession(false)
		b.provision(0, lifecycle.CompletionPhoneHome)
		b.print("cmdline: seed=/" + string(b.served(0)) + "/\r\n\x1b[31mKernel panic - not syncing")
		const want = "cmdline: seed=/[redacted]/\nKernel panic - not syncing"
		b.wantText("the running attempt's explanation", b.explanation().Console.Of(b.instanceID()), want)
		b.pass(2 * time.Hour)
		b.want(0, lifecycle.Failed)
		b.wantText("the failure", b.stored(0).Failure.Console.Of(b.instanceID()), want)
		b.wantText("the explanation", b.explanation().Console.Of(b.instanceID()), want)
		b.wantText("the log", b.store.consoleLog(b.instanceID()), want+"\n")
		b.wantSession(false)
	})
}

func TestARecordingGoesOnAfterALostSessionARestartAndAnOutage(t *testing.T) {
	withConsole(t, sameBMC, func(b *bubble) {
		b.provision(0, lifecycle.CompletionPhoneHome)
		b.served(0)
		b.print("one\n")
		b.serial.drop(unreachable)
		b.pass(time.Minute)
		b.wantText("the problem", b.explanation().ConsoleProblem, errNoAnswer.Message)
		if _, opens, _ := b.serial.state(); opens > 25 {
			t.Errorf("a BMC that is away was tried %d times in a minute", opens)
		}
		b.serial.drop(nil)
		b.pass(10 * time.Second)
		b.print("two\n")

		b.Close(b.t.Context())
		b.wantSession(false)
		b.print("three, which the BMC keeps\n")
		b.start()

		b.store.set(func() { b.store.away = true })
		b.print("four\n")
		b.store.set(func() { b.store.away = false })
		b.pass(2 * time.Hour)
		const back = "[reeve: the serial console is back; output may be missing]\n"
		const want = "one\n[reeve: the serial console cannot be reached]\n" + back + "two\n" + back +
			"three, which the BMC keeps\nfour"
		b.wantText("the failure", b.stored(0).Failure.Console.Text, want)
		b.wantText("the log", b.store.consoleLog(b.instanceID()), want+"\n")
	})
}

func TestANodeWithoutItsLeaseRecordsNothing(t *testing.T) {
	withConsole(t, sameBMC, func(b *bubble) {
		b.provision(0, lifecycle.CompletionPhoneHome)
		b.store.set(func() { b.store.unrenewable = true })
		b.pass(2 * time.Minute)
		b.print("the next tenant's, perhaps\n")
		b.wantSession(false)
		b.store.set(func() { b.store.unrenewable = false })
		b.pass(time.Minute)
		b.wantSession(true)
		if log := b.store.consoleLog(""); strings.Contains(log, "tenant") {
			t.Errorf("the log is %q", log)
		}
	})
}

func TestAConsoleThatFailsDelaysNoInstall(t *testing.T) {
	for name, before := range map[string]func(context.Context) error{
		"refuses": unreachable,
		"hangs":   func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
		"panics":  func(context.Context) error { panic("a short reply") },
	} {
		t.Run(name, func(t *testing.T) {
			withConsole(t, sameBMC, func(b *bubble) {
				b.serial.drop(before)
				b.provision(0, lifecycle.CompletionPhoneHome)
				signal := lifecycle.Signal{What: lifecycle.SignalPhoneHome, Token: b.served(0)}
				if err := b.Signal(b.t.Context(), hostName(0), signal); err != nil {
					t.Fatal(err)
				}
				b.want(0, lifecycle.AssignedReady)
				if _, opens, _ := b.serial.state(); opens == 0 {
					t.Error("the console was never tried")
				}
			})
		})
	}
}

func TestAPowerOnWaitsBrieflyAndOnlyForAConsoleThatDiscards(t *testing.T) {
	const step = 10 * time.Millisecond
	hangs := func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
	for name, c := range map[string]struct {
		before            func(context.Context) error
		discardTime, want time.Duration
	}{
		"until it is open":    {discardTime: 200 * time.Millisecond, want: 200 * time.Millisecond},
		"but not for long":    {discardTime: 3 * time.Second, want: 400 * time.Millisecond},
		"nor for a dead port": {before: hangs, want: 100 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			withConsole(t, sameBMC, func(b *bubble) {
				b.serial.with(func() { b.serial.before, b.serial.discardTime = c.before, c.discardTime })
				b.bmc.misbehave(func(context.Context, string) error { time.Sleep(step); return nil })
				b.reserve(0, lifecycle.CompletionPhoneHome)
				b.TakeUp(b.t.Context(), []string{hostName(0)})
				began := time.Now()
				for !strings.HasSuffix(b.bmc.written(hostName(0)), " on]") {
					b.pass(step)
				}
				if took := time.Since(began); took > c.want+2*step || took < c.want-100*time.Millisecond {
					t.Errorf("the host was switched on after %s, want about %s", took, c.want)
				}
			})
		})
	}
}

func TestTheNextTenantGetsNothingThatTheBMCHasKept(t *testing.T) {
	withConsole(t, sameBMC, func(b *bubble) {
		b.provision(0, lifecycle.CompletionPhoneHome)
		b.print("the first tenant's secret")
		b.ask(lifecycle.Delete{InstanceID: b.instanceID()})
		b.print("its last words\n")
		b.pass(time.Minute)
		b.provision(0, lifecycle.CompletionPhoneHome)
		b.print("second\n")
		b.wantText("the log", b.store.consoleLog(b.instanceID()), "second\n")
		b.wantText("the operators' log", b.store.consoleLog(""), "the first tenant's secret\nsecond\n")
	})
}

func TestATenantGetsNothingThatTheBMCHasKeptFromALock(t *testing.T) {
	withConsole(t, sameBMC, func(b *bubble) {
		b.provision(0, lifecycle.CompletionPhoneHome)
		b.print("before\n")
		b.ask(lifecycle.Lock{Reason: "repair"})
		b.Close(b.t.Context())
		b.start()
		b.print("the operator's\n")
		b.ask(lifecycle.Unlock{})
		b.print("after\n")
		b.wantText("the log", b.store.consoleLog(b.instanceID()),
			"before\n[reeve: the serial console is back; output may be missing]\nafter\n")
	})
}

// Each case takes the session away, and gives the function that ends its absence after the unlock.
func TestATenantGetsNothingThatTheBMCHasKeptWhileASessionOnlySeemedOpen(t *testing.T) {
	for name, lose := range map[string]func(*bubble) (end func()){
		"dropped without notice": func(b *bubble) func() { return b.serial.dropSilently() },
		"still opening": func(b *bubble) func() {
			answers := make(chan struct{})
			b.serial.drop(func(ctx context.Context) error {
				select {
				case <-answers:
				case <-ctx.Done():
				}
				return ctx.Err()
			})
			return func() { close(answers) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			withConsole(t, sameBMC, func(b *bubble) {
				b.attach(operatorsRequest(false))
				b.provision(0, lifecycle.CompletionPhoneHome)
				end := lose(b)
				b.pass(time.Second)
				b.ask(lifecycle.Lock{Reason: "repair"})
				b.print("the operator's\n")
				b.ask(lifecycle.Unlock{})
				end()
				b.pass(5 * time.Second)
				b.print("own\n")
				if log := b.store.consoleLog(b.instanceID()); strings.Contains(log, "operator") || !strings.Contains(log, "own") {
					t.Errorf("the log is %q", log)
				}
			})
		})
	}
}

func TestTheNextTenantGetsNothingThatTheBMCHasKeptWhileASessionCloses(t *testing.T) {
	withConsole(t, sameBMC, func(b *bubble) {
		b.provision(0, lifecycle.CompletionPhoneHome)
		b.serial.with(func() { b.serial.closeTime = 2 * time.Minute })
		b.ask(lifecycle.Delete{InstanceID: b.instanceID()})
		b.print("the first tenant's last words\n")
		b.pass(time.Minute)
		b.provision(0, lifecycle.CompletionPhoneHome)
		b.serial.with(func() { b.serial.closeTime = 0 })
		b.pass(2 * time.Minute)
		b.print("second\n")
		b.wantText("the log", b.store.consoleLog(b.instanceID()), "second\n")
	})
}

func TestAMachinesWordsOutlastASilentDropOnceItHasBeenHeard(t *testing.T) {
	withConsole(t, sameBMC, func(b *bubble) {
		b.provision(0, lifecycle.CompletionPhoneHome)
		b.print("heard\n")
		findOut := b.serial.dropSilently()
		b.print("kept\n")
		findOut()
		b.pass(5 * time.Second)
		if log := b.store.consoleLog(b.instanceID()); !strings.HasSuffix(log, "kept\n") {
			t.Errorf("the log is %q", log)
		}
	})
}

func TestTheNextTenantGetsNothingOfAFloodThatStillWaits(t *testing.T) {
	withConsole(t, sameBMC, func(b *bubble) {
		b.attach(operatorsRequest(false))
		b.print(strings.Repeat("earlier\n", 1<<17))
		b.pass(5 * time.Second)
		b.provision(0, lifecycle.CompletionPhoneHome)
		tenant := b.attach(b.tenantsRequest())
		b.pass(time.Minute)
		b.print("own\n")
		tenant.want("own\n", "", "")
		if log := b.store.consoleLog(b.instanceID()); log != "[reeve: output is left out here]\nown\n" {
			t.Errorf("the log has %d bytes, and starts with %.30q", len(log), log)
		}
	})
}

func TestTheNextTenantGetsNothingOfAFloodThatOutlastsTheFlush(t *testing.T) {
	withConsole(t, sameBMC, func(b *bubble) {
		flood := strings.Repeat("earlier\n", 1<<17)
		b.provision(0, lifecycle.CompletionPhoneHome)
		b.print(flood)
		b.ask(lifecycle.Delete{InstanceID: b.instanceID()})
		b.pass(time.Minute)
		b.wantSession(false)
		b.serial.with(func() { b.serial.unflushable = flood })
		b.provision(0, lifecycle.CompletionPhoneHome)
		b.pass(time.Minute)
		b.print("own\n")
		if log := b.store.consoleLog(b.instanceID()); log != "[reeve: output is left out here]\nown\n" {
			t.Errorf("the log has %d bytes, and starts with %.30q", len(log), log)
		}
	})
}

func TestAMachinesFirstWordsOutlastASessionThatEndsBeforeThem(t *testing.T) {
	withConsole(t, sameBMC, func(b *bubble) {
		b.provision(0, lifecycle.CompletionPhoneHome)
		b.serial.drop(nil)
		b.print("first words\n")
		b.pass(5 * time.Second)
		if log := b.store.consoleLog(b.instanceID()); !strings.HasSuffix(log, "first words\n") {
			t.Errorf("the log is %q", log)
		}
	})
}

func TestOutputIsTakenAtABoundedRate(t *testing.T) {
	withConsole(t, sameBMC, func(b *bubble) {
		b.provision(0, lifecycle.CompletionPhoneHome)
		b.serial.print(strings.Repeat("flood\n", 1<<20))
		b.pass(10 * time.Second)
		if size := len(b.store.consoleLog("")); size < 256<<10 || size > 400<<10 {
			t.Errorf("%d bytes were recorded in 10 s", size)
		}
	})
}

func TestAConsoleOfAnotherMachineIsNotOpened(t *testing.T) {
	withConsole(t, "ipmi://127.0.0.2", func(b *bubble) {
		own := driver.System{Serial: "OWN", UUID: "11111111-2222-3333-4444-555555555555"}
		b.bmc.mu.Lock()
		b.bmc.serial, b.bmc.uuid = own.Serial, own.UUID
		b.bmc.mu.Unlock()
		b.ask(lifecycle.Refresh{})
		b.serial.with(func() { b.serial.identity = driver.System{Serial: "OTHER", UUID: "other"} })
		b.provision(0, lifecycle.CompletionPhoneHome)
		b.wantSession(false)
		if problem := b.explanation().ConsoleProblem; !strings.Contains(problem, "another machine's BMC") {
			t.Errorf("the problem is %q", problem)
		}
		b.serial.with(func() { b.serial.identity = driver.System{Serial: "BOARD", UUID: own.UUID} })
		b.pass(10 * time.Second)
		b.wantSession(true)
	})
}

func refusalOf(err error) string {
	if refusal, refused := errors.AsType[*spec.RequestError](err); refused {
		return refusal.Message
	}
	return ""
}
