//go:build e2e

package chaos

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

func (s *site) inDatabase(use func(*pgx.Conn) error) {
	s.t.Helper()
	conn, err := pgx.Connect(s.t.Context(), s.databaseURL)
	s.must(err)
	defer conn.Close(s.t.Context())
	s.must(use(conn))
}

// witnessCommits has the database note each change of a host, other than a reservation, that
// commits while another node holds the host's shard.
func (s *site) witnessCommits() {
	s.inDatabase(func(conn *pgx.Conn) error {
		_, err := conn.Exec(s.t.Context(), `
			CREATE TABLE stale_commits (what text);
			CREATE FUNCTION witness() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
				INSERT INTO stale_commits SELECT format('%s wrote %s, whose owner is %L', current_setting('application_name'), NEW.name, owner)
				FROM shards WHERE id = NEW.shard AND 'reeve ' || coalesce(owner, '') <> current_setting('application_name')
				AND NOT EXISTS (SELECT FROM reservations WHERE host = NEW.name AND version = NEW.version);
				RETURN NULL;
			END $$;
			CREATE CONSTRAINT TRIGGER witness AFTER UPDATE ON hosts DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION witness()`)
		return err
	})
}

func (s *site) auditCommits() {
	s.inDatabase(func(conn *pgx.Conn) error {
		rows, _ := conn.Query(s.t.Context(), `SELECT what FROM stale_commits`)
		stale, err := pgx.CollectRows(rows, pgx.RowTo[string])
		for _, what := range stale {
			s.t.Errorf("a stale owner committed: %s", what)
		}
		return err
	})
}

// follow reads the event stream through all the faults, from whichever node answers. The function
// that it gives waits for the last event, and returns them all.
func (s *site) follow() func() []wire.Event {
	var mu sync.Mutex
	var events []wire.Event
	ctx, stop := context.WithCancel(s.t.Context())
	go func() {
		for last := int64(0); ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			for event, err := range s.api.Events(ctx, client.Watch{After: new(last)}) {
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
		var last int64
		s.inDatabase(func(conn *pgx.Conn) error { return conn.QueryRow(ctx, `SELECT max(id) FROM events`).Scan(&last) })
		var all []wire.Event
		s.await("the stream's last event", func() bool {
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

// life is what the history has said of one host so far.
type life struct {
	instance          string
	armed, phonedHome bool
	serves            int
	servedAt          time.Time
	inRollout         bool
}

func (s *site) auditHistory(events []wire.Event, told *ledger) {
	lives, attempts, slots := map[string]*life{}, map[string]int{}, 0
	for name := range s.machines {
		lives[name] = &life{}
	}
	for _, event := range events {
		l := lives[event.Host]
		wrong := func(what string) { s.t.Errorf("%s: %+v", what, event) }
		switch event.Kind {
		case "instance-created":
			if l.instance != "" {
				wrong("a host has two instances")
			}
			l.instance = event.InstanceID
		case "instance-ended":
			l.instance = ""
		case "attempt-armed":
			attempts[event.InstanceID]++
			l.armed, l.phonedHome, l.serves = true, false, 0
		case "script-served":
			if l.serves++; !l.armed || l.serves > maxServes {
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
				if l.inRollout, slots = true, slots+1; slots > rolloutSlots {
					wrong("a roll-out took more slots than it has")
				}
				s.count("roll-out slots granted")
			}
		case "update-finished", "update-failed", "update-withdrawn":
			if s.count(event.Kind); l.inRollout {
				l.inRollout, slots = false, slots-1
			}
		}
	}
	for id, asked := range told.installs {
		if attempts[id] != asked {
			s.t.Errorf("instance %s was acknowledged %d installs, and got %d", id, asked, attempts[id])
		}
	}
	for id := range attempts {
		if told.installs[id] == 0 {
			s.t.Errorf("instance %s was never acknowledged to anyone", id)
		}
	}
	for _, host := range s.hosts() {
		if host.InstanceID != told.holders[host.Name] {
			s.t.Errorf("%s has instance %q, and its tenant was told %q", host.Name, host.InstanceID, told.holders[host.Name])
		}
	}
}

func (s *site) auditScripts() {
	s.scripts.mu.Lock()
	defer s.scripts.mu.Unlock()
	for _, scripts := range s.scripts.byAttempt {
		if s.count("attempts served"); scripts > maxServes {
			s.t.Errorf("an attempt got %d scripts", scripts)
		}
	}
}

// auditWrites ends every test: no flash and no erase may have lost its power.
func (s *site) auditWrites() {
	for name, machine := range s.machines {
		for _, interruption := range machine.Interruptions() {
			s.t.Errorf("%s: %s", name, interruption)
		}
	}
}

var actions = map[string]string{
	"On": "on", "ForceOff": "force-off", "GracefulShutdown": "graceful-off", "ForceRestart": "restart",
	"Pxe": "boot-network", "Hdd": "boot-disk",
}

// auditPower holds each BMC's own log against the history. Every command that a BMC carried out
// must be the latest that the token's holder had committed, and be carried out once. The only
// excuse is a node that was frozen between its last check and its send.
func (s *site) auditPower(events []wire.Event, freezes []span) {
	for name, machine := range s.machines {
		commands := slices.DeleteFunc(slices.Clone(events), func(e wire.Event) bool {
			return e.Host != name || e.Kind != "power-command"
		})
		carriedOut := map[int64]bool{}
		for _, write := range machine.BMC().Writes() {
			action := actions[write.ResetType+write.BootTarget]
			if strings.HasSuffix(write.Path, "/Manager.Reset") {
				action = "restart-bmc"
			}
			if action == "" || write.Status >= http.StatusMultipleChoices {
				continue
			}
			s.count("BMC commands")
			sent := commands[:countUpTo(commands, write.At)]
			switch last := len(sent) - 1; {
			case last >= 0 && sent[last].Action == action && !carriedOut[sent[last].ID] && holds(sent[last]):
				carriedOut[sent[last].ID] = true
			case frozenSince(sent, action, write, freezes):
				s.count("BMC commands late from a frozen node")
			default:
				s.t.Errorf("%s carried out %s at %s, which is not the token's last command", name, action,
					write.At.Format(time.StampMicro))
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
	if command.Action == "restart-bmc" {
		return command.Holder == "operator"
	}
	resting := command.State == "Ready" || command.State == "Assigned/Ready" || command.State == "Failed"
	return command.Holder != "none" && command.Holder != "operator" && (command.Holder == "power-manager") == resting
}

func frozenSince(commands []wire.Event, action string, write sim.Request, freezes []span) bool {
	return slices.ContainsFunc(freezes, func(freeze span) bool {
		return write.At.Sub(freeze.to).Abs() < bmcTimeout && slices.ContainsFunc(commands, func(command wire.Event) bool {
			return command.Action == action && freeze.from.Sub(command.Time).Abs() < bmcTimeout
		})
	})
}
