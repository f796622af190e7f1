package lifecycle

import (
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

const (
	// factsInterval is how often the BMC of a running host is asked again, so that what fails during a rental is
	// known before the next.
	factsInterval = 24 * time.Hour
	// factsPatience is how long a result may take, queue and all, before it is asked for again.
	factsPatience = 6 * time.Hour
	maxFactsTries = 3
)

// WaitFacts is the wait for what the BMC says the host holds.
const WaitFacts WaitCode = "facts"

// FactsRead asks for a [FactsObserved]. It runs beside the host's other reads and writes, and none waits for it.
type FactsRead struct {
	// ID is zero between two tries.
	ID        OperationID
	StartedAt time.Time
	// Awaited says that an operator is waiting for it.
	Awaited  bool
	Failures int
}

// FactsObserved is the result of a [FactsRead].
type FactsObserved struct {
	ID    OperationID
	Facts driver.Facts
	// Before and After are the host's power on either side of the reading, which has lasted for Took.
	Before, After driver.Reading
	Took          time.Duration
	Err           *driver.BMCError
}

// Kind names the message.
func (FactsObserved) Kind() string { return "facts" }

// AwaitsFacts says that the BMC has yet to be asked what the host holds, since its registration or a refresh.
func (s *Status) AwaitsFacts() bool { return !s.FactsRead }

// askForFacts also drops a reading that is under way, which may be from before a repair.
func (t *turn) askForFacts() {
	t.FactsRead, t.Live.Facts = false, nil
}

// scheduleFacts starts a reading after a good poll, which has shown that the BMC is this host's. A BMC that is
// writing firmware is spared it, unless an operator waits.
func (t *turn) scheduleFacts(awaited bool) {
	read := FactsRead{}
	if t.Live.Facts != nil {
		read = *t.Live.Facts
	}
	if read.ID != 0 && t.now.Sub(read.StartedAt) < factsPatience {
		t.wait(Wait{
			Code: WaitFacts, Audience: Operators,
			For:  "the BMC to say what the host holds",
			Then: "store that; nothing else waits for it",
		})
		return
	}
	read.Awaited = read.Awaited || awaited
	if t.seen == nil || !t.env.CanStore(FormatConditions) || t.firmwareMayChange() && !read.Awaited || !t.factsAreDue() {
		return
	}
	read.ID, read.StartedAt = t.newOperation(), t.now
	t.Live.Facts, t.factsRead = &read, &read
}

func (h *Host) firmwareMayChange() bool {
	return h.State.updating() || h.BMCRestart.running() || h.writingFirmware()
}

// factsAreDue reads unasked only a host at rest that has found all of its hardware: once, after each boot for as long
// as something is lost, and every day if its BMC would show a restart that Reeve has not caused.
func (t *turn) factsAreDue() bool {
	if t.AwaitsFacts() {
		return true
	}
	if t.workflow().name != WorkflowNone || !t.pastPOSTSince(t.seen.BMCs[spec.HostTarget].Reading, t.now) {
		return false
	}
	return t.FactsReadUpAt.IsZero() || t.HasRaised(HardwareLost) && t.FactsReadUpAt.Before(t.Live.MayHaveStartedAt) ||
		t.BootProgress.Stage.PastPOST() && t.now.Sub(t.FactsReadUpAt) >= factsInterval
}

// notePossibleStart keeps the last time at which the host may have begun a POST. One that has been On since it was
// registered has none.
func (t *turn) notePossibleStart(possible bool) {
	if possible && t.State != Registering {
		t.Live.MayHaveStartedAt = t.now
	}
}

// pastPOSTSince says that the host had found all of its hardware by some time, and has not been restarted since.
func (t *turn) pastPOSTSince(reading driver.Reading, since time.Time) bool {
	if reading.Power != driver.On || t.Power != driver.On || t.PendingWrite.ID != 0 || t.firmwareMayChange() ||
		t.StateProgress.Sequence.running() || progressOf(reading).inFirmware() {
		return false
	}
	// Just after a start, a BMC may still show the stage of the boot before.
	needed := t.env.steadyTime()
	if !reading.Progress.PastPOST() {
		needed = t.env.BootTimeout
	}
	return !since.Before(t.Live.MayHaveStartedAt.Add(needed))
}

func (m FactsObserved) apply(t *turn) *spec.RequestError {
	read := t.Live.Facts
	if read == nil || m.ID == 0 || m.ID != read.ID {
		return nil
	}
	t.Live.Facts = nil
	known, serial := t.Hardware.Of(spec.HostTarget), spec.Printable(m.After.Serial, spec.MaxLabelValueLength)
	switch {
	case known.NewSerial != "" || serial != "" && known.Serial != "" && serial != known.Serial:
		// These are another machine's, which the next poll will report.
	case m.Err != nil && read.Failures+1 < maxFactsTries:
		t.Live.Facts = &FactsRead{Awaited: read.Awaited, Failures: read.Failures + 1}
	case m.Err != nil:
		t.FactsRead, t.FactsReadUpAt = true, t.now
		t.takeFacts(FromBMC, driver.Facts{Unread: []string{"the BMC's facts could not be read: " + m.Err.Text()}}, false)
	default:
		t.takeBMCFacts(m)
	}
	return nil
}

func (t *turn) takeBMCFacts(m FactsObserved) {
	began := t.now.Add(-m.Took)
	complete := t.pastPOSTSince(m.Before, began) && t.pastPOSTSince(m.After, began)
	if mayListNothing(m.Before, &m.Facts) || mayListNothing(m.After, &m.Facts) {
		m.Facts.GPUs, m.Facts.Disks = unlessEmpty(m.Facts.GPUs), unlessEmpty(m.Facts.Disks)
		m.Facts.NICs = unlessEmpty(m.Facts.NICs)
	}
	t.FactsRead = true
	seemsShort := t.takeFacts(FromBMC, m.Facts, complete)
	switch {
	case complete:
		t.FactsReadUpAt = t.now
	case seemsShort:
		t.FactsReadUpAt = time.Time{}
		t.facts.BMC.Unread = append(t.facts.BMC.Unread, "the BMC shows less than before, but the host was Off or "+
			"starting; it is asked again once the host has booted")
	}
}

// mayListNothing is true of a host whose cards and drives may have no power, or have yet to be found. A BMC that
// lists processors, memory and disks for a host that is Off has kept what the last POST found.
func mayListNothing(reading driver.Reading, shown *driver.Facts) bool {
	remembers := shown.Cores > 0 && shown.MemoryMiB > 0 && len(shown.Disks) > 0
	return reading.Power != driver.On && !remembers || reading.Progress == driver.ProgressPOST
}

func unlessEmpty[Item any](list []Item) []Item {
	if len(list) == 0 {
		return nil
	}
	return list
}

// noteHealth keeps the last word, since many BMCs have none while the host is Off.
func (t *turn) noteHealth(health driver.Health) {
	if health == "" || health == t.Health || !t.env.CanStore(FormatConditions) {
		return
	}
	if t.Health != "" || health != driver.HealthOK {
		t.emitForOperator(Event{Kind: EventHardwareChanged, Message: "the BMC reports the health " + string(health)})
	}
	t.Health = health
}
