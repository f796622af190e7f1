//go:build e2e

package multinode

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

// follow reads the event stream through all restarts and faults, from whichever node answers. The function
// that it gives waits for the last event, and returns them all.
func (s *Site) follow() func() []wire.Event {
	var mu sync.Mutex
	var events []wire.Event
	ctx, stop := context.WithCancel(s.t.Context())
	go func() {
		for last := int64(0); ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			for event, err := range s.API.Events(ctx, client.Watch{After: new(last)}) {
				if err == nil {
					mu.Lock()
					events, last = append(events, event), event.ID
					mu.Unlock()
				}
			}
		}
	}()
	return func() []wire.Event {
		defer stop()
		last := s.listHosts().Position
		var all []wire.Event
		s.Await("the stream's last event", func() bool {
			mu.Lock()
			defer mu.Unlock()
			all = slices.Clone(events)
			return len(all) > 0 && all[len(all)-1].ID >= last
		})
		for i, event := range all {
			if event.ID != int64(i+1) {
				s.t.Fatalf("the stream has a gap or a repeat: event %d came in place of %d", event.ID, i+1)
			}
		}
		return all
	}
}

// hostHistory is what the events have said of one host so far.
type hostHistory struct {
	instance          string
	armed, phonedHome bool
	serves            int
	servedAt          time.Time
	inRollout, locked bool
}

func (s *Site) auditHistory(events []wire.Event, told *ledger) {
	histories, attempts, slots := map[string]*hostHistory{}, map[string]int{}, 0
	rescues := map[string]int{}
	for name := range s.Machines {
		histories[name] = &hostHistory{}
	}
	for _, event := range events {
		l := histories[event.Host]
		wrong := func(what string) { s.t.Errorf("%s: %+v", what, event) }
		switch event.Kind {
		case "instance-created":
			if l.instance != "" {
				wrong("a host has two instances")
			}
			l.instance = event.InstanceID
		case "instance-ended":
			l.instance = ""
		case "host-locked", "host-unlocked":
			l.locked = event.Kind == "host-locked"
		case "power-command":
			if event.Action != "restart-bmc" && l.locked != (event.Holder == "operator") {
				wrong("a command does not agree with the host's lock")
			}
		case "attempt-armed":
			switch event.State {
			case "Assigned/RebootingToRescue":
				rescues[event.InstanceID]++
			case "Inspecting/Rebooting":
				if l.instance != "" {
					wrong("a host is inspected under its instance")
				}
			case "Releasing/RebootingToErase":
				if s.Count(erasesArmed); l.instance != "" {
					wrong("a host is erased under its instance")
				}
			default:
				attempts[event.InstanceID]++
			}
			l.armed, l.phonedHome, l.serves = true, false, 0
		case "script-served":
			if l.serves++; !l.armed || l.serves > maxServes && event.State != "Assigned/Rescue" {
				wrong("a script was served unasked or beyond its budget")
			}
			l.servedAt = event.Time
		case "phone-home":
			l.phonedHome = true
		case "instance-ready":
			quiet := event.Evidence == "quiet-window" && event.Time.Sub(l.servedAt) >= quietWindow
			if !l.armed || l.serves == 0 || !quiet && (event.Evidence != "phone-home" || !l.phonedHome) {
				wrong("an instance is Ready without its evidence")
			}
			l.armed = false
		case "failed", "delete-accepted":
			l.armed = false
		case "update-queued":
			if event.InstanceID == "" && strings.HasPrefix(event.By, "baseline:") {
				if l.inRollout, slots = true, slots+1; slots > RolloutSlots {
					wrong("a roll-out took more slots than it has")
				}
				s.Count("roll-out slots granted")
			}
		case "update-finished", "update-failed", "update-withdrawn":
			if s.Count(event.Kind); l.inRollout {
				l.inRollout, slots = false, slots-1
			}
		}
	}
	for id, asked := range told.installs {
		if attempts[id] != asked {
			s.t.Errorf("instance %s was acknowledged %d installs, and got %d", id, asked, attempts[id])
		}
	}
	if !maps.Equal(rescues, told.rescues) {
		s.t.Errorf("the rescues %v were acknowledged, and %v were armed", told.rescues, rescues)
	}
	for id := range attempts {
		if told.installs[id] == 0 {
			s.t.Errorf("instance %s was never acknowledged to anyone", id)
		}
	}
	for _, host := range s.Hosts() {
		if host.InstanceID != told.holders[host.Name] {
			s.t.Errorf("%s has instance %q, and its tenant was told %q", host.Name, host.InstanceID, told.holders[host.Name])
		}
		if machine := s.Machines[host.Name]; s.agent && host.DataOwner == "" && !machine.Disk().Blank {
			s.t.Errorf("%s counts as clean, and holds %+v", host.Name, machine.Drives())
		}
	}
}

func (s *Site) auditScripts() {
	s.scripts.mu.Lock()
	defer s.scripts.mu.Unlock()
	for _, scripts := range s.scripts.byAttempt {
		if s.Count("attempts served"); scripts > maxServes {
			s.t.Errorf("an attempt got %d scripts", scripts)
		}
	}
}

// auditWrites ends every test: no flash and no erase may have lost its power.
func (s *Site) auditWrites() {
	for name, machine := range s.Machines {
		for _, interruption := range machine.Interruptions() {
			s.t.Errorf("%s: %s", name, interruption)
		}
	}
}

// actions gives the name that events have for a reset type or boot target in a BMC's log.
var actions = map[string]string{
	"On": "on", "ForceOff": "force-off", "GracefulShutdown": "graceful-off", "ForceRestart": "restart",
	"Pxe": "boot-network", "Hdd": "boot-disk",
}

// Span is a stretch of time.
type Span struct{ From, To time.Time }

// auditPower holds each BMC's own log against the history. Every command that a BMC carried out
// must be the latest that the token's holder had committed, and be carried out once. The only
// excuse is a node that was frozen between its last check and its send.
func (s *Site) auditPower(events []wire.Event, freezes []Span) {
	for name, machine := range s.Machines {
		commands := slices.DeleteFunc(slices.Clone(events), func(e wire.Event) bool {
			return e.Host != name || e.Kind != "power-command"
		})
		carriedOut := map[int64]bool{}
		for _, write := range machine.BMC().Writes() {
			action := actions[write.ResetType+write.BootTarget]
			if strings.HasSuffix(write.Path, "/Manager.Reset") || write.Path == "Cold Reset" {
				action = "restart-bmc"
			}
			if action == "" || write.Status >= http.StatusMultipleChoices {
				continue
			}
			if s.Count("BMC commands"); write.Method == sim.MethodIPMI {
				s.Count(ipmiCommands)
			}
			sent := commands[:countUpTo(commands, write.At)]
			switch last := len(sent) - 1; {
			case last >= 0 && sent[last].Action == action && !carriedOut[sent[last].ID] && holds(sent[last]):
				carriedOut[sent[last].ID] = true
			case frozenSince(sent, action, write, freezes):
				s.Count("BMC commands late from a frozen node")
			default:
				s.t.Errorf("%s carried out %s at %s, which is not the token's last command",
					name, action, write.At.Format(time.StampMicro))
			}
		}
	}
}

func countUpTo(events []wire.Event, at time.Time) int {
	n, _ := slices.BinarySearchFunc(events, at, func(e wire.Event, at time.Time) int { return e.Time.Compare(at) })
	return n
}

// holds says whether a command's sender may have the token in its state.
func holds(command wire.Event) bool {
	if command.Action == "restart-bmc" || command.Holder == "operator" {
		return command.Holder == "operator" && (command.Action == "restart-bmc" || command.Action == "force-off")
	}
	resting := command.State == "Ready" || command.State == "Assigned/Ready" || command.State == "Failed"
	return command.Holder != "none" && (command.Holder == "power-manager") == resting
}

func frozenSince(commands []wire.Event, action string, write sim.Request, freezes []Span) bool {
	return slices.ContainsFunc(freezes, func(freeze Span) bool {
		return write.At.Sub(freeze.To).Abs() < bmcTimeout && slices.ContainsFunc(commands, func(command wire.Event) bool {
			return command.Action == action && freeze.From.Sub(command.Time).Abs() < bmcTimeout
		})
	})
}
