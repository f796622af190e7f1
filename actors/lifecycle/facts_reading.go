package lifecycle

import (
	"slices"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

const (
	// factsInterval is how often the BMC of a running host is asked again, so that what fails during a rental is
	// known before the next.
	factsInterval = 24 * time.Hour
	// factsTimeout is how long a result may take, queue and all, before it is asked for again.
	factsTimeout  = 6 * time.Hour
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

// askForFacts has the facts read again. It drops a reading that is under way, which may be from before a repair.
func (t *turn) askForFacts() {
	t.FactsRead, t.Live.Facts = false, nil
}

// scheduleFacts starts a reading after a good poll, which has shown that the BMC is this host's. A BMC that is
// writing firmware is spared it, unless an operator waits. Refreshes that overlap get one reading, after the last.
func (t *turn) scheduleFacts(awaited bool) {
	read := FactsRead{}
	if t.Live.Facts != nil {
		read = *t.Live.Facts
	}
	if read.ID != 0 && t.now.Sub(read.StartedAt) < factsTimeout {
		t.wait(Wait{
			Code: WaitFacts, Audience: Operators,
			For:  "the BMC to say what the host holds",
			Then: "store that; nothing else waits for it",
		})
		return
	}
	read.Awaited = read.Awaited || awaited
	if t.seen == nil || t.Refreshing || !t.env.CanStore(FormatConditions) || t.firmwareMayChange() && !read.Awaited ||
		!t.factsAreDue() {
		return
	}
	read.ID, read.StartedAt = t.newOperation(), t.now
	t.Live.Facts, t.factsRead = &read, &read
}

func (h *Host) firmwareMayChange() bool {
	return h.State.updating() || h.BMCRestart.running() || h.writingFirmware()
}

// factsAreDue reads unasked only a host at rest that has found all of its hardware: once after each start, and every
// day if its BMC would show a restart that Reeve has not caused. IPMI has no facts, as its first answer says.
func (t *turn) factsAreDue() bool {
	if t.AwaitsFacts() || t.Live.Facts != nil {
		return true
	}
	if t.speaksIPMI() || t.env.FactsBusy {
		return false
	}
	if t.workflow().name != WorkflowNone || !t.pastPOSTSince(t.seen.BMCs[spec.HostTarget].Reading, t.now) {
		return false
	}
	return t.FactsReadUpAt.IsZero() || t.BootProgress.Stage.PastPOST() && t.now.Sub(t.FactsReadUpAt) >= factsInterval
}

// noteStart is for a host that is known to be starting, and so may come up with other hardware.
func (t *turn) noteStart(starting bool) {
	if t.notePossibleStart(starting); starting {
		t.FactsReadUpAt = time.Time{}
	}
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
	if reading.Power != driver.On || t.Power != driver.On || t.PendingWrite.Command.Goal() != "" ||
		t.firmwareMayChange() || t.StateProgress.Sequence.running() || progressOf(reading).inFirmware() {
		return false
	}
	needed := t.env.BootTimeout
	switch {
	case t.State == InspectingWaitingForBMC:
		// The agent has run, and waits to be switched off.
		needed = 0
	case reading.Progress.PastPOST():
		// Just after a start, a BMC may still show the stage of the boot before.
		needed = t.env.steadyTime()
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
	if known.NewSerial != "" || serial != "" && known.Serial != "" && serial != known.Serial {
		// These are another machine's, which the next poll will report.
		return nil
	}
	if (m.Err != nil || m.Facts.WorthRetrying) && read.Failures+1 < maxFactsTries {
		t.Live.Facts = &FactsRead{Awaited: read.Awaited, Failures: read.Failures + 1}
	}
	switch {
	case m.Err == nil:
		t.takeBMCFacts(m)
	case t.Live.Facts == nil:
		if t.FactsRead = true; t.Power == driver.On {
			t.FactsReadUpAt = t.now
		}
		t.takeFacts(FromBMC, driver.Facts{Unread: []string{"the BMC's facts could not be read: " + m.Err.Text()}}, false)
	}
	return nil
}

func (t *turn) takeBMCFacts(m FactsObserved) {
	began, stored := t.now.Add(-m.Took), &t.editFacts().BMC
	complete := t.pastPOSTSince(m.Before, began) && t.pastPOSTSince(m.After, began)
	if mayListNothing(m.Before, &m.Facts) || mayListNothing(m.After, &m.Facts) {
		m.Facts.GPUs, m.Facts.Disks = unlessEmpty(m.Facts.GPUs), unlessEmpty(m.Facts.Disks)
		m.Facts.NICs = unlessEmpty(m.Facts.NICs)
	}
	if !complete {
		m.Facts.GPUs = withoutEmptySlots(m.Facts.GPUs, stored.GPUs, func(gpu driver.GPU) string { return gpu.Serial })
		m.Facts.Disks = withoutEmptySlots(m.Facts.Disks, stored.Disks, func(d driver.DiskFacts) string { return d.Serial })
	}
	// One disk may well have gone. Where several go at once, the BMC has more likely lost sight of them.
	if complete && m.Facts.NoDriveListed && len(stored.Disks) == 1 {
		m.Facts.Disks = []driver.DiskFacts{}
	}
	t.FactsRead = true
	seemsShort := t.takeFacts(FromBMC, m.Facts, complete)
	switch {
	case complete:
		t.FactsReadUpAt = t.now
	case seemsShort:
		t.FactsReadUpAt = time.Time{}
		stored.Unread = append(stored.Unread, "the BMC shows less than before, but the host was Off or "+
			"starting; it is asked again once the host has booted")
	}
}

// withoutEmptySlots is for a host that is not running, for which a BMC may list a slot whatever is in it. If it has
// named each part by its serial before, one that it does not name is no proof of a repair.
func withoutEmptySlots[Item any](shown, earlier []Item, serialOf func(Item) string) []Item {
	unnamed := func(item Item) bool { return serialOf(item) == "" }
	if len(earlier) == 0 || slices.ContainsFunc(earlier, unnamed) {
		return shown
	}
	return slices.DeleteFunc(slices.Clone(shown), unnamed)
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

// noteHealth keeps the last health that the BMC has reported, since many report none while the host is Off.
func (t *turn) noteHealth(health driver.Health) {
	if health == "" || health == t.Health || !t.env.CanStore(FormatConditions) {
		return
	}
	if t.Health != "" || health != driver.HealthOK {
		t.emitForOperator(Event{Kind: EventHardwareChanged, Message: "the BMC reports the health " + string(health)})
	}
	t.Health = health
}
