package lifecycle_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

var dawn = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// errUnavailable is the 503 of a Reeve that is down, or whose commit has failed.
var errUnavailable = errors.New("unavailable")

type stepFunc func(*Host, Message, Env) *Outcome

// commitFate is how one commit ends.
type commitFate int

const (
	committed commitFate = iota
	commitFailed
	// commitUnknown is stored, and reported as failed.
	commitUnknown
)

// world is one host on fake time: a stand-in for its actor and its row, a model of the machine and
// its BMCs, and a referee that checks the promises after every turn.
type world struct {
	Settings
	machine
	bmc
	contents
	accounts
	referee referee

	step   stepFunc
	random *rand.Rand
	uint64 func() uint64
	clock  time.Duration
	agenda []appointment
	// wallOffset is the sum of the wall clock's steps, and unheardStep of those that the host has yet to store.
	wallOffset  time.Duration
	unheardStep ClockStepped

	// host is the actor's copy, and stored the row.
	host, stored Host
	cached       *CachedBootAnswer
	removed      bool
	paused       bool
	restoredAt   time.Time
	format       Format
	refusedAt    time.Time
	// standing is that of the baseline, and leftData what the store knows of removed hosts.
	standing BaselineStanding
	leftData map[string]string
	// downSince is set while the host is not served, and process counts Reeve's restarts.
	downSince time.Time
	process   int
	// uncommitted holds the results of writes that the actor has yet to store.
	uncommitted []Written
	// nextCommit, when set, decides each commit's fate, and how long a failure keeps the store away.
	nextCommit func() (commitFate, time.Duration)

	// agentAnswer is that of the last turn.
	agentAnswer AgentAnswer

	turns, commits int
	onEvent        func(*Event)
	onMessage      func(Message)
	trace          [traceLength]traceLine
}

type appointment struct {
	at time.Duration
	do func()
}

func newWorld(seed uint64) *world {
	w := &world{step: Step, random: rand.New(rand.NewPCG(seed, 0)), machine: newMachine(), Settings: Settings{
		QuietWindow: 15 * time.Minute, ProvisioningDeadline: time.Hour, MaxServes: 4,
		RetryDelay: 30 * time.Second, BootTimeout: 15 * time.Minute,
		PowerPollInterval: time.Minute, PowerMismatchReadings: 2, PowerMaxAttempts: 3,
		PowerSettleTimeout: 2 * time.Minute, GracefulShutdownTimeout: 5 * time.Minute,
		PowerDownWait: 2 * time.Minute, StepTimeout: 30 * time.Minute,
		BMCTimeout: 30 * time.Second, BMCRetryInterval: 5 * time.Second,
		ReleaseErase: EraseNone, EraseScript: wipeScript, RescueScript: rescueScript,
	}}
	w.uint64, w.standing, w.leftData = w.random.Uint64, BaselineRolling, map[string]string{}
	return w
}

func (w *world) now() time.Time { return dawn.Add(w.clock + w.wallOffset) }

func (w *world) env() Env {
	return Env{
		Settings: &w.Settings, Now: w.now(), Paused: w.paused, RestoredAt: w.restoredAt,
		Format: w.format, ListeningSince: w.refusedAt, FactsBusy: w.factsBusy,
		Random: w.uint64,
	}
}

func (w *world) after(delay time.Duration, do func()) {
	w.agenda = append(w.agenda, appointment{w.clock + delay, do})
}

// runUntil lets time pass until done says so or the limit has passed, and gives done's last word.
func (w *world) runUntil(limit time.Duration, done func() bool) bool {
	end := w.clock + limit
	for !done() {
		next, at := -1, end+1
		for i, appointment := range w.agenda {
			if appointment.at < at {
				next, at = i, appointment.at
			}
		}
		wake := w.host.Live.Wake.Sub(dawn) - w.wallOffset
		switch {
		case w.serves() && wake < at:
			w.clock = wake
			_, _ = w.deliver(Tick{})
		case next >= 0:
			do := w.agenda[next].do
			w.agenda, w.clock = slices.Delete(w.agenda, next, next+1), at
			do()
		default:
			w.clock = end
			return false
		}
	}
	return true
}

func (w *world) pass(limit time.Duration) { w.runUntil(limit, func() bool { return false }) }

func (w *world) serves() bool { return w.host.Name != "" && w.downSince.IsZero() && !w.removed }

func dpuFields(count int) spec.Optional[[]spec.DPUFields] {
	dpus := make([]spec.DPUFields, count)
	for i := range dpus {
		dpus[i].BMC.Address = spec.Some(fmt.Sprintf("192.0.2.%d", 11+i))
		dpus[i].BMC.Username, dpus[i].BMC.Password = spec.Some("admin"), spec.Some(firstPassword)
	}
	return spec.Some(dpus)
}

// enrol registers the machine, with the given fields beside its addresses.
func (w *world) enrol(fields spec.HostFields) {
	if !fields.MACs.Set {
		fields.MACs = spec.Some([]string{machineMAC})
	}
	fields.BMC.Username, fields.BMC.Password = spec.Some("admin"), spec.Some(firstPassword)
	fields.BMC.Address = spec.Some("192.0.2.10")
	if w.ipmi {
		fields.BMC.Address = spec.Some("ipmi://192.0.2.10")
	}
	fields.DPUs = dpuFields(w.dpus)
	outcome, errs := Register("n1", fields, w.now())
	if len(errs) > 0 {
		panic(errs[0])
	}
	w.host, w.stored, w.removed, w.cached = outcome.Host, outcome.Host, false, nil
	w.storedFacts, w.accounts = FactsRecord{}, accounts{nextChange: w.nextChange, overruled: w.overruled}
	_, _ = w.deliver(Loaded{})
}

// deliver is one turn of the actor. Its error is a refusal or errUnavailable.
func (w *world) deliver(message Message) (BootAnswer, error) {
	if !w.serves() {
		return BootAnswer{}, errUnavailable
	}
	line := w.note(message.Kind())
	env := w.env()
	outcome := w.step(&w.host, message, env)
	if outcome.NeedsFacts {
		env.Facts = new(w.storedFacts)
		outcome = w.step(&w.host, message, env)
	}
	w.referee.checkTurn(w, message, outcome)
	w.checkCachedAnswer(message, outcome.Boot)
	if outcome.Err != nil {
		line.result = "refused"
		return BootAnswer{}, outcome.Err
	}
	fate, away := committed, time.Duration(0)
	if outcome.Changed && w.nextCommit != nil {
		fate, away = w.nextCommit()
	}
	if fate != commitFailed {
		w.store(message, outcome)
	}
	if fate != committed {
		line.result = [...]string{commitFailed: "commit failed", commitUnknown: "committed, and reported as failed"}[fate]
		w.goDown(away)
		return BootAnswer{}, errUnavailable
	}
	w.agentAnswer = outcome.Agent
	w.host, line.result = outcome.Host, string(outcome.Boot.Kind)
	if !w.cached.Holds(w.paused) {
		w.cached = CacheBootAnswer(&w.host, w.env())
	}
	if outcome.Write != nil {
		line.result = string(outcome.Write.Command)
		w.referee.checkWrite(w, message, outcome.Write)
		w.startWrite(outcome.Write)
	}
	if outcome.Read != nil {
		w.startRead(*outcome.Read)
	}
	if outcome.FactsRead != nil {
		w.startFactsRead(*outcome.FactsRead)
	}
	if outcome.PasswordCall != nil {
		w.startPasswordCall(*outcome.PasswordCall)
	}
	return outcome.Boot, nil
}

// checkCachedAnswer holds the answer that the fleet would give without a turn to the one that the turn gave.
func (w *world) checkCachedAnswer(message Message, answer BootAnswer) {
	request, isBoot := message.(BootRequest)
	if cached, stands := w.cached.For(w.host.Name, request.Source, w.paused); isBoot && stands {
		promise(5, cached == answer || request.Peek && cached.Kind == answer.Kind,
			"a standing boot answer differs from the rules' own")
		promise(4, cached.Kind != RunScript && cached.Kind != RunOverride,
			"a script would leave without its serve being stored")
	}
}

func (w *world) store(message Message, outcome *Outcome) {
	w.referee.checkChange(w, message, outcome)
	if w.onMessage != nil {
		w.onMessage(message)
	}
	if !outcome.Changed {
		return
	}
	w.commits++
	w.cached = nil
	w.stored, w.removed = outcome.Host, outcome.Removed
	w.stored.Live = Live{}
	for _, data := range outcome.InheritedData {
		delete(w.leftData, data.Key)
	}
	for _, data := range outcome.LeftData {
		w.leftData[data.Key] = data.Owner
	}
	for i := range outcome.Events {
		if w.onEvent != nil {
			w.onEvent(&outcome.Events[i])
		}
	}
}

// reserve changes the row behind the actor's back, and then tells the actor, if it is there.
func (w *world) reserve(reservation Reservation) error {
	line := w.note("reserve " + reservation.Kind())
	outcome := Reserve(w.stored, reservation, w.env())
	if outcome.Err != nil {
		line.result = "refused"
		return outcome.Err
	}
	w.store(reservation, &outcome)
	live := w.host.Live
	w.host = w.stored
	w.host.Live = live
	_, _ = w.deliver(Loaded{})
	return nil
}

// goDown stops serving the host for a while, as a failed commit does.
func (w *world) goDown(length time.Duration) {
	if !w.downSince.IsZero() {
		return
	}
	w.downSince, w.cached = w.now(), nil
	w.after(length, w.comeUp)
}

// crash is goDown with the loss of the process, and of every call that it was making.
func (w *world) crash(length time.Duration) {
	w.note("crash")
	w.process++
	w.uncommitted, w.sending, w.uploading = nil, 0, false
	w.goDown(length)
}

func (w *world) comeUp() {
	since := w.downSince
	w.host, w.downSince = w.stored, time.Time{}
	if !w.tellOfClockSteps() {
		w.downSince = since
		return
	}
	if _, err := w.deliver(Loaded{DownSince: since, StillSending: w.sending > 0, Held: w.uncommitted}); err != nil {
		w.downSince = since
		return
	}
	w.uncommitted = nil
}

// stepClock moves the wall clock, while no time passes.
func (w *world) stepClock(by time.Duration) {
	w.note("the clock steps by " + by.String())
	w.wallOffset, w.refusedAt = w.wallOffset+by, time.Time{}
	w.unheardStep = ClockStepped{ID: cmp.Or(w.unheardStep.ID, OperationID(w.turns)), By: w.unheardStep.By + by}
	if w.downSince.IsZero() {
		w.tellOfClockSteps()
	} else {
		w.downSince = w.downSince.Add(by)
	}
}

// tellOfClockSteps says whether all are stored.
func (w *world) tellOfClockSteps() bool {
	if w.unheardStep.ID != 0 {
		if _, err := w.deliver(w.unheardStep); err != nil {
			return false
		}
	}
	w.unheardStep = ClockStepped{}
	return true
}

func (w *world) storeResults() {
	for len(w.uncommitted) > 0 {
		if _, err := w.deliver(w.uncommitted[0]); err != nil {
			return
		}
		w.uncommitted = w.uncommitted[1:]
	}
}

func (w *world) setPaused(paused bool) {
	w.note(map[bool]string{true: "pause", false: "resume"}[paused])
	if w.paused = paused; !paused {
		w.restoredAt = time.Time{}
	}
	w.after(time.Millisecond, func() { _, _ = w.deliver(Tick{}) })
}

// pauseAsRestored is the pause after a restore. The host's record stays as it is.
func (w *world) pauseAsRestored() {
	w.restoredAt, w.referee.lockIsFromBackup = time.Unix(1, int64(w.clock)).UTC(), true
	w.setPaused(true)
}

const traceLength = 32

type traceLine struct {
	at           time.Duration
	state        State
	what, result string
}

func (w *world) note(what string) *traceLine {
	line := &w.trace[w.turns%traceLength]
	*line = traceLine{at: w.clock, state: w.stored.State, what: what}
	w.turns++
	return line
}

func (w *world) shortTrace() string {
	var text strings.Builder
	for i := max(0, w.turns-traceLength); i < w.turns; i++ {
		line := w.trace[i%traceLength]
		fmt.Fprintf(&text, "%12s  %-42s %-18s %s\n", line.at.Round(time.Millisecond), line.state, line.what, line.result)
	}
	fmt.Fprintf(&text, "%12s  %s; the machine is %s; %s", w.clock.Round(time.Millisecond), w.stored.State, w.power,
		w.stored.Problem())
	return text.String()
}
