package lifecycle

import (
	"hash/fnv"
	"time"
)

// Query is what a read must find out beside the host's power.
type Query struct {
	DPUs bool
	// Firmware asks for the versions of the running update's components, on its targets.
	Firmware bool
	Drives   bool
}

func (q Query) covers(need Query) bool {
	return (q.DPUs || !need.DPUs) && (q.Firmware || !need.Firmware) && (q.Drives || !need.Drives)
}

// Read asks for an [Observed]. Every read also identifies the systems that it touches, if they
// have not been, and polls the host's tasks.
type Read struct {
	ID OperationID
	Query
}

// Sight is what one BMC showed. With a Fault, the rest but System means nothing.
type Sight struct {
	// System is set when the read had to identify it.
	System *System
	Reading
	Inventory Inventory
	Fault     *Fault
}

// Observed is the result of a [Read].
type Observed struct {
	Read
	// Sights is indexed by [Target]: the host, and its DPUs when they were asked for.
	Sights []Sight
	// Tasks answers the host's task list, in its order.
	Tasks  []TaskReport
	Drives []Drive
}

// Kind names the message.
func (Observed) Kind() string { return "observed" }

func (m Observed) apply(t *turn) *Refusal {
	if m.ID == 0 || m.ID != t.Live.Reading {
		return nil
	}
	t.Live.Reading, t.Live.LastReadAt = 0, t.now
	m.Sights = t.checkHardware(m.Sights)
	t.followTasks(m.Tasks)
	t.Live.Steady++
	for _, sight := range m.Sights {
		if sight.Fault != nil {
			t.Live.Steady = 0
		}
	}
	if fault := m.Sights[HostTarget].Fault; fault != nil {
		t.readFailed(fault)
		return nil
	}
	t.seen = &m
	t.readSucceeded(m.power())
	return nil
}

func (m *Observed) power() PowerState { return m.Sights[HostTarget].Power }

func (t *turn) readSucceeded(power PowerState) {
	live := &t.Live
	live.ReadFaults, live.Refusals = 0, 0
	if power != live.Seen {
		if power == On && live.Seen != "" {
			live.CameOnAt = t.now
		}
		live.Seen, live.Streak = power, 0
	}
	if live.Streak++; live.Streak == 1 {
		live.SeenSince = t.now
	}
	if t.Flight.Answer == accepted && t.Flight.Action.goal() == power {
		t.Flight = Flight{}
	}
	if t.Trouble.BMC != "" {
		t.Trouble.BMC, t.Trouble.BMCKind = "", ""
		t.record(Event{Kind: EventProblemCleared, Message: "the BMC answers again"})
	}
	t.setPower(power)
	if power == Off {
		t.seenOff()
	}
}

// troubleRefresh limits how often a BMC that keeps failing in new words costs a commit.
const troubleRefresh = 10 * time.Minute

func (t *turn) readFailed(fault *Fault) {
	live := &t.Live
	if live.ReadFaults++; live.ReadFaults == 1 {
		live.UnreadSince = t.now
	}
	live.Streak = 0
	live.NotBefore = t.now.Add(t.pause(live.ReadFaults, fault))
	if live.Refusals++; fault.Kind == Temporary {
		live.Refusals = 0
		// One missed reading is no news, except to someone who has just registered the host.
		if live.ReadFaults == 1 && t.State != Registering {
			return
		}
	}
	t.setPower(PowerUnknown)
	text := fault.text()
	if fault.Kind == t.Trouble.BMCKind && (text == t.Trouble.BMC || t.now.Sub(live.TroubleAt) < troubleRefresh) {
		return
	}
	if fault.Kind != t.Trouble.BMCKind {
		t.record(Event{Kind: EventProblem, Message: text})
	}
	t.Trouble.BMC, t.Trouble.BMCKind, live.TroubleAt = text, fault.Kind, t.now
}

func (t *turn) setPower(power PowerState) {
	// A host is neither On nor Off on its way from one to the other, which is no news.
	switching := power == PowerUnknown && t.Flight.Action.goal() != ""
	if power != t.Power && !switching {
		t.tell(Event{Kind: EventPowerChanged, Message: "power is " + string(power)})
	}
	t.Power = power
}

// maxRetryAfter caps the pause that a BMC may ask for.
const maxRetryAfter = 5 * time.Minute

// pause doubles with each failure in a row, up to 16 retry intervals or the poll interval.
func (t *turn) pause(failures int, fault *Fault) time.Duration {
	doubled := t.env.BMCRetryInterval << min(failures-1, 4)
	capped := min(doubled, max(t.env.PowerPollInterval, t.env.BMCRetryInterval))
	return max(capped, min(fault.RetryAfter, maxRetryAfter))
}

// look gives this turn's reading if it answers the query, and keeps readings coming at a
// workflow's pace.
func (t *turn) look(need Query) *Observed {
	t.need, t.working = need, true
	if t.seen != nil && !t.seen.covers(need) {
		t.Live.Eager = true
		return nil
	}
	return t.seen
}

// forgetReadings drops what was read, or is being read, before something that changes its meaning.
func (t *turn) forgetReadings() {
	t.seen, t.Live.Reading, t.Live.Eager = nil, 0, true
}

// readingPatience is how many BMC timeouts a read may take before another replaces it. A read is
// several requests, and may queue behind other hosts'.
const readingPatience = 10

// scheduleReading starts a read if one is due, and otherwise wakes the host when it is.
func (t *turn) scheduleReading() {
	live := &t.Live
	patience := readingPatience * t.env.BMCTimeout
	switch {
	case t.Flight.ID != 0 && t.Flight.Answer == unanswered && t.now.Before(t.Flight.Expires):
		t.wakeAt(t.Flight.Expires)
		return
	case live.Reading != 0 && t.now.Sub(live.ReadStartedAt) < patience:
		t.wakeAt(live.ReadStartedAt.Add(patience))
		return
	}
	due := t.now
	switch {
	case live.Eager:
	case t.working || t.Tasks != nil:
		due = live.LastReadAt.Add(t.env.BMCRetryInterval)
	default:
		due = nextPoll(t.Name, live.LastReadAt, t.env.PowerPollInterval)
	}
	if due = latest(due, live.NotBefore); due.After(t.now) {
		t.wait(due, "the next reading of the BMC", "read it")
		return
	}
	t.read = &Read{ID: t.newOperation(), Query: t.need}
	live.Reading, live.ReadStartedAt, live.Eager = t.read.ID, t.now, false
	t.wakeAt(t.now.Add(patience))
}

// nextPoll gives each host a fixed place in the interval, which spreads a fleet's polls evenly.
func nextPoll(name string, after time.Time, interval time.Duration) time.Time {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name))
	// FNV leaves similar names close together; the multiplication scatters them.
	phase := time.Duration((hash.Sum64() * 0x9e3779b97f4a7c15 >> 1) % uint64(interval))
	return after.Add(-phase).Truncate(interval).Add(phase + interval)
}
