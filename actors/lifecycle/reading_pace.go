package lifecycle

import (
	"hash/fnv"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// maxRetryAfter caps the pause that a BMC may ask for.
const maxRetryAfter = 5 * time.Minute

// retryDelay doubles with each failure in a row, up to 16 retry intervals or the poll interval.
func (t *turn) retryDelay(failures int, bmcErr *driver.BMCError) time.Duration {
	doubled := t.env.BMCRetryInterval << min(failures-1, 4)
	capped := min(doubled, max(t.env.PowerPollInterval, t.env.BMCRetryInterval))
	return max(capped, min(bmcErr.RetryAfter, maxRetryAfter))
}

// requestReading gives this turn's reading if it answers the query, and keeps readings coming at a
// workflow's pace.
func (t *turn) requestReading(need Query) *Observed {
	t.need, t.working = need, true
	if t.seen != nil && !t.seen.covers(need) {
		t.Live.Eager = true
		return nil
	}
	return t.seen
}

// forgetReadings drops what was read, or is being read, before something that changes its meaning.
func (t *turn) forgetReadings() {
	t.seen, t.observed = nil, nil
	t.Live.Reading, t.Live.Eager = 0, true
}

// scheduleReading starts a read if one is due, and otherwise wakes the host when it is.
func (t *turn) scheduleReading() {
	live := &t.Live
	switch {
	case t.PendingWrite.ID != 0 && t.PendingWrite.Answer == unanswered && t.now.Before(t.PendingWrite.Expires):
		t.wakeAt(t.PendingWrite.Expires)
		return
	case live.Reading != 0:
		t.awaitReading()
		return
	}
	due := t.now
	switch {
	case live.Eager:
	case t.working || t.writingFirmware():
		due = live.LastReadAt.Add(t.readingInterval())
	default:
		due = nextPoll(t.Name, live.LastReadAt, t.env.PowerPollInterval)
	}
	if due = latest(due, live.NotBefore); due.After(t.now) {
		t.wait(Wait{
			Code: WaitNextReading, Audience: Operators, Until: due,
			For:  "the next reading of the BMC",
			Then: "read it",
		})
		return
	}
	live.Reading, live.ReadStartedAt, live.ReadRepeats = t.newOperation(), t.now, 0
	live.ReadQuery = t.nextQuery()
	live.Eager, live.NeedsActivity = false, false
	t.startRead()
	t.awaitReading()
}

// awaitReading starts a read again whose result may be lost. The id stays, so that the first one still
// counts if it is only slow.
func (t *turn) awaitReading() {
	const maxDoublings = 16
	live := &t.Live
	repeatAt := func() time.Time {
		return live.ReadStartedAt.Add(t.env.CallTimeout() << live.ReadRepeats)
	}
	if !t.now.Before(repeatAt()) {
		for live.ReadRepeats < maxDoublings && !t.now.Before(repeatAt()) {
			live.ReadRepeats++
		}
		t.startRead()
	}
	t.wakeAt(latest(repeatAt(), t.now.Add(t.env.BMCTimeout)))
}

func (t *turn) nextQuery() Query {
	query := t.need
	// What an operator has given up is watched until it is gone, or new work could hide under its name.
	query.Activity = t.Live.NeedsActivity || !t.working && t.Forgotten != nil
	query.Baseline = t.needsBaseline()
	query.DrivesIfListed = query.DrivesIfListed || t.drivesAreDue()
	if len(t.Spec.DPUs) > 0 {
		query.DPUs = query.DPUs || query.Activity || t.Refreshing || !t.working && t.dpusAreDue() ||
			t.macsAreDue().Without(spec.HostTarget) != 0
	}
	return query
}

func (t *turn) startRead() {
	t.read = &Read{
		ID: t.Live.Reading, Query: t.Live.ReadQuery, RetryLogin: t.Refreshing,
		stale: t.Stale | t.identitiesDue() | t.macsAreDue(),
	}
}

// soonestReading is the pause after a command before the first look for its effect.
const soonestReading = 250 * time.Millisecond

// readingInterval starts short after a command and grows with the time that has passed, so that
// Reeve adds at most half of a BMC's own delay.
func (t *turn) readingInterval() time.Duration {
	commandToShow := t.PendingWrite.Answer != unanswered
	bmcToGoAway := t.BMCRestart.sent() && !t.BMCRestart.WentAway
	if !commandToShow && !bmcToGoAway {
		return t.env.BMCRetryInterval
	}
	return min(max(t.Live.LastReadAt.Sub(t.Live.AnsweredAt)/2, soonestReading), t.env.BMCRetryInterval)
}

// nextPoll gives each host a fixed place in the interval, which spreads a fleet's polls evenly.
func nextPoll(name string, after time.Time, interval time.Duration) time.Time {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name))
	// FNV leaves similar names close together; the multiplication scatters them.
	phase := time.Duration((hash.Sum64() * 0x9e3779b97f4a7c15 >> 1) % uint64(interval))
	return after.Add(-phase).Truncate(interval).Add(phase + interval)
}
