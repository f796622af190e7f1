package lifecycle_test

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// scenario is a named story about one host. The referee watches every one of them.
type scenario struct {
	name string
	play func(s *scene)
}

// scene is a world with the default settings, in which the test speaks for the machine.
type scene struct {
	*world
	t      *testing.T
	events []Event
	// token is the one in the last script that was served.
	token spec.Secret
}

func play(t *testing.T, scenarios []scenario) {
	for _, scenario := range scenarios {
		t.Run(scenario.name, func(t *testing.T) {
			s := &scene{world: newWorld(1), t: t}
			s.onEvent = func(event *Event) { s.events = append(s.events, *event) }
			s.step = func(host *Host, message Message, env Env) *Outcome {
				promise(3, s.turns < 10*maxTurns, "the host takes turn after turn without end")
				return Step(host, message, env)
			}
			defer func() {
				if reason := recover(); reason != nil {
					t.Error(reason)
				}
				if t.Failed() {
					t.Log("\n" + s.shortTrace())
				}
			}()
			scenario.play(s)
		})
	}
}

// soon is long enough for a few readings and commands, and far shorter than any timeout.
const soon = 20 * time.Second

func equal[T comparable](s *scene, got, want T) {
	s.t.Helper()
	if got != want {
		s.t.Fatalf("got %v, want %v", got, want)
	}
}

// alike is equal for values that hold a list.
func alike[T any](s *scene, got, want T) {
	s.t.Helper()
	if !reflect.DeepEqual(got, want) {
		s.t.Fatalf("got %+v, want %+v", got, want)
	}
}

func (s *scene) says(text, part string) {
	s.t.Helper()
	if !strings.Contains(text, part) {
		s.t.Fatalf("%q does not say %q", text, part)
	}
}

func (s *scene) attempt(message Message) error {
	if reservation, ok := message.(Reservation); ok {
		return s.reserve(reservation)
	}
	_, err := s.deliver(message)
	return err
}

func (s *scene) do(message Message) {
	s.t.Helper()
	if err := s.attempt(message); err != nil {
		s.t.Fatalf("%s: %v", message.Kind(), err)
	}
}

func (s *scene) refuses(message Message, code spec.Code) string {
	s.t.Helper()
	err := s.attempt(message)
	if err, ok := errors.AsType[*spec.RequestError](err); !ok || err.Code != code {
		s.t.Fatalf("%s: got %v, want a refusal with code %s", message.Kind(), err, code)
	}
	return err.Error()
}

func (s *scene) is(state State) {
	s.t.Helper()
	equal(s, s.stored.State, state)
}

// await lets time pass until something is so, and gives how long that took.
func (s *scene) await(what string, done func() bool) time.Duration {
	s.t.Helper()
	began := s.clock
	if !s.runUntil(30*time.Hour, done) {
		s.t.Fatalf("never came: %s", what)
	}
	return s.clock - began
}

func (s *scene) reach(state State) time.Duration {
	s.t.Helper()
	return s.await(string(state), func() bool { return s.stored.State == state })
}

// about checks that something came at its time, and not before.
func (s *scene) about(took, want time.Duration) {
	s.t.Helper()
	if took < want-time.Second || took > want+soon {
		s.t.Fatalf("it took %s, want %s", took, want)
	}
}

func (s *scene) stays(state State, length time.Duration) {
	s.t.Helper()
	if s.runUntil(length, func() bool { return s.stored.State != state }) {
		s.t.Fatalf("the host left %s for %s", state, s.stored.State)
	}
}

func (s *scene) fails(cause Cause, reason Reason) time.Duration {
	s.t.Helper()
	took := s.reach(Failed)
	equal(s, [2]string{string(s.stored.Failure.Cause), string(s.stored.Failure.Reason)},
		[2]string{string(cause), string(reason)})
	return took
}

// wrote checks the BMCs' log since the last look at it.
func (s *scene) wrote(want ...driver.Command) {
	s.t.Helper()
	var got []driver.Command
	for _, command := range s.log {
		got = append(got, command.action)
	}
	if s.log = nil; !slices.Equal(got, want) {
		s.t.Fatalf("the BMCs got %v, want %v", got, want)
	}
}

func (s *scene) awaitWrite(command driver.Command) time.Duration {
	s.t.Helper()
	return s.await(string(command), func() bool {
		return s.stored.PendingWrite.Command == command && s.stored.PendingWrite.Answer == ""
	})
}

// spoil gives the next writes of one action a fate; a negative count is all of them.
func (s *scene) spoil(command driver.Command, count int, fate writeFate) {
	s.nextWrite = func(write *Write) writeFate {
		if write.Command != command || count == 0 {
			return writeFate{}
		}
		count--
		return fate
	}
}

func (s *scene) count(kind EventKind) int {
	return len(slices.DeleteFunc(slices.Clone(s.events), func(event Event) bool { return event.Kind != kind }))
}

// restart takes Reeve away for a while.
func (s *scene) restart(downFor time.Duration) {
	s.crash(downFor)
	s.pass(downFor)
}

func (s *scene) boots(want BootKind) BootAnswer {
	s.t.Helper()
	answer, err := s.ask()
	if err != nil || answer.Kind != want {
		s.t.Fatalf("a boot request got %q (%s, %v), want %q", answer.Kind, answer.Note, err, want)
	}
	if want == RunScript {
		s.token = answer.Token
	}
	return answer
}

func (s *scene) signal(what SignalKind) {
	s.t.Helper()
	signal := Signal{What: what, Token: s.token, Source: machineAddress}
	if what == SignalFailed {
		signal.Errno = forbidden
	}
	s.do(signal)
}

func (s *scene) id() string { return s.stored.Instance.ID }

func (s *scene) reboot() Message       { return ChangeInstance{InstanceID: s.id(), Reboot: true} }
func (s *scene) reinstall() Message    { return ChangeInstance{InstanceID: s.id(), Reinstall: true} }
func (s *scene) applyUpdates() Message { return ChangeInstance{InstanceID: s.id(), ApplyUpdates: true} }
func (s *scene) delete() Message       { return Delete{InstanceID: s.id()} }

func desire(desired spec.DesiredPower) Message {
	return Configure{spec.HostFields{DesiredPower: spec.Some(desired)}}
}
func maintenance(on bool) Message { return Configure{spec.HostFields{Maintenance: spec.Some(on)}} }

func allocate(tenant string, wanted InstanceSpec) Message {
	return Allocate{Tenant: tenant, Name: "web", Spec: &wanted}
}

// free brings the host to Ready, unless it has been registered.
func (s *scene) free() {
	s.t.Helper()
	if s.stored.Name == "" {
		s.enrol(spec.HostFields{Maintenance: spec.Some(false)})
		s.reach(Ready)
	}
}

// waiting brings a new instance to where its machine is about to ask for the script.
func (s *scene) waiting(completion Completion) {
	s.t.Helper()
	s.free()
	s.do(allocate("a", InstanceSpec{Script: tenantScript, Completion: completion}))
	s.reach(AssignedWaitingForProvisioningComplete)
	s.log = nil
}

func (s *scene) served(completion Completion) {
	s.t.Helper()
	s.waiting(completion)
	s.boots(RunScript)
}

// running brings a new instance to Ready.
func (s *scene) running() {
	s.t.Helper()
	s.served(CompletionPhoneHome)
	s.pass(soon)
	s.signal(SignalPhoneHome)
	s.is(AssignedReady)
	s.log = nil
}

// failedInstall spends a new instance's serve budget.
func (s *scene) failedInstall() {
	s.t.Helper()
	s.waiting(CompletionPhoneHome)
	for range s.MaxServes {
		s.boots(RunScript)
		s.signal(SignalFailed)
	}
	s.boots(GoToDisk)
	s.is(Failed)
	s.pass(soon)
	s.log = nil
}

func (s *scene) readyOn(evidence Evidence) {
	s.t.Helper()
	s.is(AssignedReady)
	equal(s, s.stored.InstanceStatus(), StatusReady)
	equal(s, s.stored.Instance.Evidence, evidence)
}
