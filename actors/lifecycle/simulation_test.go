package lifecycle_test

import (
	"errors"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"reflect"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

var (
	schedules = flag.Uint64("schedules", 2000, "how many schedules the simulation runs")
	firstSeed = flag.Uint64("seed", 1, "the seed of the simulation's first schedule")
)

// maxTurns is far more than any schedule needs, so passing it means a loop.
const maxTurns = 20_000

// tally is what a run of schedules has reached.
type tally struct {
	turns, writes int
	moves         map[[2]State]int
	evidence      map[Evidence]int
	failures      map[Cause]int
	// taken is the types of the messages that the rules have not refused.
	taken map[string]bool
}

func newTally() *tally {
	return &tally{
		moves: map[[2]State]int{}, evidence: map[Evidence]int{}, failures: map[Cause]int{}, taken: map[string]bool{},
	}
}

func (t *tally) count(event *Event) {
	switch event.Kind {
	case EventStateChanged:
		t.moves[[2]State{event.From, event.State}]++
	case EventReady:
		t.evidence[event.Evidence]++
	case EventFailed:
		t.failures[event.Cause]++
	case EventPowerCommand:
		t.writes++
	default:
	}
}

// simulate runs the schedule of one seed.
func simulate(seed uint64, step stepFunc, tally *tally) (err error) {
	s := newSchedule(seed)
	s.onEvent, s.onMessage = tally.count, func(m Message) { tally.taken[reflect.TypeOf(m).Name()] = true }
	s.step = func(host *Host, message Message, env Env) *Outcome {
		promise(3, s.turns < maxTurns, "the host takes turn after turn without end")
		return step(host, message, env)
	}
	defer func() {
		tally.turns += s.turns
		switch reason := recover().(type) {
		case nil:
		case brokenPromise:
			err = fmt.Errorf("seed %d: %w\n%s", seed, reason, s.shortTrace())
		default:
			err = fmt.Errorf("seed %d: panic: %v\n%s\n%s", seed, reason, s.shortTrace(), debug.Stack())
		}
	}()
	s.run()
	return nil
}

func TestSimulation(t *testing.T) {
	// The heap is tiny and nearly all garbage, so the default would collect all the time.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	tally := newTally()
	for seed := *firstSeed; seed < *firstSeed+*schedules; seed++ {
		// A loop within one Step never comes back to be counted.
		watchdog := time.AfterFunc(5*time.Minute, func() { panic(fmt.Sprintf("seed %d: Step does not return", seed)) })
		err := simulate(seed, Step, tally)
		watchdog.Stop()
		if err != nil {
			t.Fatalf("%v\nrun it again with: go test ./actors/lifecycle -run 'TestSimulation$' -seed %d -schedules 1", err, seed)
		}
	}
	var unseen []string
	for _, from := range States() {
		for _, edge := range from.Edges() {
			if tally.moves[[2]State{from, edge.To}] == 0 {
				unseen = append(unseen, fmt.Sprintf("%s -> %s", from, edge.To))
			}
		}
	}
	t.Logf("%d schedules, %d turns, %d BMC writes\nReady by evidence: %v\nfailures by cause: "+
		"%v\n%d transitions taken; not taken: %q",
		*schedules, tally.turns, tally.writes, tally.evidence, tally.failures, len(tally.moves), unseen)
	if *schedules < 1000 {
		return
	}
	moves := slices.Collect(maps.Keys(tally.moves))
	for _, state := range States() {
		if !slices.ContainsFunc(moves, func(move [2]State) bool { return move[0] == state }) {
			t.Errorf("no schedule went through %s", state)
		}
	}
	for _, message := range messageTypes(t) {
		if !tally.taken[message] {
			t.Errorf("no schedule had a %s taken", message)
		}
	}
}

// messageTypes reads the rules' source, so that a new message cannot be left off a list.
func messageTypes(t *testing.T) (names []string) {
	files, _ := filepath.Glob("*.go") // The pattern is well formed.
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for _, declaration := range file.Decls {
			if method, ok := declaration.(*ast.FuncDecl); ok && method.Recv != nil && method.Name.Name == "apply" {
				names = append(names, types.ExprString(method.Recv.List[0].Type))
			}
		}
	}
	if !slices.Contains(names, "Tick") {
		t.Fatalf("the source has only these messages: %v", names)
	}
	return names
}

// readyOnFirstServe is the bug of calling an install done once its script has been served.
func readyOnFirstServe(host *Host, message Message, env Env) *Outcome {
	outcome := Step(host, message, env)
	if next := &outcome.Host; outcome.Boot.Kind == RunScript && next.State == AssignedWaitingForProvisioningComplete {
		next.State, next.StateProgress, next.Instance.Attempt.Armed = AssignedReady, StateProgress{}, false
		next.Instance.Evidence = EvidenceQuiet
		if next.Instance.Attempt.Completion == CompletionPhoneHome {
			next.Instance.Evidence = EvidencePhoneHome
		}
	}
	return outcome
}

// managerInPowerDown is the bug of a power manager that has not been told to leave a DPU update alone.
func managerInPowerDown(host *Host, message Message, env Env) *Outcome {
	if _, reading := message.(Observed); reading && host.State == ReprovisioningPowerDown {
		// The manager sees a host at rest, and knows nothing of DPUs.
		resting := *host
		resting.Spec = &spec.Host{BMC: host.Spec.BMC}
		resting.State, resting.StateProgress, resting.Queue, resting.Instance = Ready, StateProgress{}, nil, Instance{}
		if outcome := Step(&resting, message, env); outcome.Write != nil && outcome.Write.Command == driver.PowerOn {
			next := &outcome.Host
			next.Spec = host.Spec
			next.State, next.StateProgress, next.Queue, next.Instance = host.State, host.StateProgress, host.Queue, host.Instance
			return outcome
		}
	}
	return Step(host, message, env)
}

func TestSimulationFindsPlantedBugs(t *testing.T) {
	for _, bug := range []struct {
		name    string
		step    stepFunc
		promise int
	}{
		{"Ready on first serve", readyOnFirstServe, 1},
		{"power manager in PowerDown", managerInPowerDown, 2},
	} {
		t.Run(bug.name, func(t *testing.T) {
			for seed := range uint64(1000) {
				err := simulate(seed, bug.step, newTally())
				if err == nil {
					continue
				}
				if broken, _ := errors.AsType[brokenPromise](err); broken.number != bug.promise {
					t.Fatalf("want promise %d to be broken, got: %v", bug.promise, err)
				}
				t.Log(err)
				return
			}
			t.Fatal("1000 schedules did not find the bug")
		})
	}
}
