package lifecycle

import (
	"cmp"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// Query is what a read must find out beside the host's power.
type Query struct {
	DPUs bool
	// Firmware asks for the versions of the running update's components, on its targets.
	Firmware bool
	// AllFirmware asks for all that those targets list, too.
	AllFirmware bool
	// Drives fails the reading if they cannot be listed, and DrivesIfListed does not.
	Drives, DrivesIfListed bool
	// Baseline asks the store, after the BMCs, how the running update's baseline stands.
	Baseline bool
	// Activity asks each BMC that is read for the updates and erases that it runs or has scheduled.
	Activity bool
}

func (q Query) covers(need Query) bool {
	return (q.DPUs || !need.DPUs) && (q.Firmware || !need.Firmware) && (q.AllFirmware || !need.AllFirmware) &&
		(q.Drives || !need.Drives) && (q.Drives || q.DrivesIfListed || !need.DrivesIfListed)
}

// Read asks for an [Observed]. Every read also identifies the systems that it touches, if they
// have not been, and polls the host's tasks and that of its last command.
type Read struct {
	ID OperationID
	Query
	// RetryLogin is for [driver.Access.RetryLogin].
	RetryLogin bool
	stale      spec.TargetSet
}

// Refreshes says whether the read must identify a system although that has been done before.
func (r Read) Refreshes(target spec.Target) bool { return r.stale.Has(target) }

// BMCReading is what one BMC showed. With an Err, only System and Activity mean anything.
type BMCReading struct {
	// System is set when the read had to identify it.
	System *driver.System
	driver.Reading
	Inventory  driver.Inventory
	Components []driver.Component
	// LeftData is what removed hosts with this system's serial or the host's MACs had on their disks.
	LeftData []LeftData
	// SameAs names the host that has claimed this machine.
	SameAs string
	// Activity may be incomplete when there is an ActivityErr.
	Activity    []driver.TaskReport
	ActivityErr *driver.BMCError
	Err         *driver.BMCError
}

// Observed is the result of a [Read].
type Observed struct {
	Read
	// BMCs is indexed by [spec.Target]: the host, and its DPUs when they were asked for.
	BMCs []BMCReading
	// Tasks answers the host's task list, in its order.
	Tasks []driver.TaskReport
	// CommandTask answers the task of the pending write.
	CommandTask driver.TaskReport
	Drives      []driver.Drive
	BaselineAnswer
	// TakenMAC is set when the commit of the MACs that this reading shows has been refused.
	TakenMAC TakenMAC
}

// Kind names the message.
func (Observed) Kind() string { return "observed" }

func (m Observed) apply(t *turn) *spec.RequestError {
	if m.ID == 0 || m.ID != t.Live.Reading {
		return nil
	}
	t.Live.Reading, t.Live.LastReadAt = 0, t.now
	m.BMCs = t.checkHardware(m.BMCs)
	t.learnMACs(&m)
	t.observed = &m
	t.followTasks(m.Tasks)
	t.followCommand(m.CommandTask)
	t.watchBMCRestart(m.BMCs)
	if m.Activity {
		t.noteActivity(m.BMCs)
	}
	if m.DPUs {
		t.noteDPUs(m.BMCs)
	}
	t.Live.Steady++
	for target, bmc := range m.BMCs {
		if bmc.Err != nil && (spec.Target(target) == spec.HostTarget || t.hasSentImageTo(spec.Target(target))) {
			t.Live.Steady = 0
		}
	}
	if bmcErr := m.BMCs[spec.HostTarget].Err; bmcErr != nil {
		t.readFailed(bmcErr)
	} else {
		t.seen = &m
		t.readSucceeded(m.BMCs[spec.HostTarget].Reading)
		if m.Drives = cleanDrives(m.Drives); m.Query.Drives || m.DrivesIfListed {
			t.rememberDrives()
		}
	}
	t.Refreshing = false
	return nil
}

func (m *Observed) power() driver.PowerState { return m.BMCs[spec.HostTarget].Power }

func (t *turn) readSucceeded(reading driver.Reading) {
	live, power := &t.Live, reading.Power
	live.ReadErrors, live.RefusedReads, live.OtherPower = 0, 0, driver.OtherPower(otherPower(reading))
	if power != live.Seen {
		// Memory is empty after a restart, and then only the stored power shows that the host has come on.
		if power == driver.On && (live.Seen != "" || t.Power != driver.On) {
			live.CameOnAt = t.now
			if t.State.updating() {
				t.FirmwareJob.CameOnAt = t.now
			}
		}
		live.Seen, live.Streak = power, 0
	}
	if live.Streak++; live.Streak == 1 {
		live.SeenSince = t.now
	}
	if t.PendingWrite.Answer == accepted && t.PendingWrite.Command.Goal() == power {
		t.PendingWrite = PendingWrite{}
	}
	if t.hostBMCError() != "" {
		t.setBMCCondition(spec.HostTarget, Condition{})
		t.emitForOperator(Event{Kind: EventProblemCleared, Message: "the BMC answers again"})
	}
	t.notePossibleStart(t.Power != driver.On)
	t.noteStart(t.Power == driver.Off || progressOf(reading).inFirmware())
	t.setPower(power)
	t.noteProgress(reading)
	t.noteHealth(reading.Health)
	t.noteBootForTasks(power)
	t.watchBootLoop(reading)
	t.watchForNewPOST(reading)
	t.watchShutdown(power)
	if power == driver.Off {
		t.seenOff()
	}
}

// errorRefresh limits how often a BMC that keeps failing in new words costs a commit.
const errorRefresh = 10 * time.Minute

func (t *turn) readFailed(bmcErr *driver.BMCError) {
	live := &t.Live
	if live.ReadErrors++; live.ReadErrors == 1 {
		live.UnreadSince = t.now
	}
	live.Streak = 0
	live.NotBefore = t.now.Add(t.retryDelay(live.ReadErrors, bmcErr))
	if bmcErr.Permanent {
		live.RefusedReads = t.env.PowerMaxAttempts
	}
	if live.RefusedReads++; bmcErr.Kind == driver.Temporary {
		live.RefusedReads = 0
		// One missed reading is no news, except to someone who has just asked for one.
		if live.ReadErrors == 1 && !t.awaitsFirstReading() {
			return
		}
	}
	t.setPower(driver.PowerUnknown)
	t.BootProgress = ShownProgress{}
	known, text := t.bmcCondition(spec.HostTarget), bmcErr.Text()
	switch {
	case bmcErr.Kind != known.BMCError || bmcErr.WantsNewPassword != known.WantsNewPassword:
		t.emitForOperator(Event{Kind: EventProblem, Message: text})
	case text == known.Message || t.now.Sub(live.ErrorStoredAt) < errorRefresh:
		return
	}
	found := unreadableBMC("", bmcErr.Kind, text, cmp.Or(known.Since, live.UnreadSince))
	found.WantsNewPassword = bmcErr.WantsNewPassword
	t.setBMCCondition(spec.HostTarget, found)
	live.ErrorStoredAt = t.now
}

func (s *Status) awaitsFirstReading() bool { return s.State == Registering || s.Refreshing }

func (t *turn) setPower(power driver.PowerState) {
	// A host is neither On nor Off on its way from one to the other, which is no news.
	switching := power == driver.PowerUnknown && t.PendingWrite.Command.Goal() != ""
	if power != t.Power && !switching {
		t.emitForTenant(Event{Kind: EventPowerChanged, Message: "power is " + string(power)})
	}
	t.Power = power
	if power == driver.Off && !t.PendingWrite.mayUndo(driver.Off) {
		t.Instance.MayRunOtherSystem = false
	}
}

func otherPower(reading driver.Reading) string {
	return spec.Printable(string(reading.OtherPower), maxBMCWordBytes)
}
