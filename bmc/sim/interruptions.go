package sim

import (
	"fmt"
	"slices"
	"time"
)

// CauseBMCReset is the cause of an [Interruption] by a restart of the BMC that was writing.
const CauseBMCReset = "Manager.Reset"

// Interruption is an entry in a BMC's log: a flash or a drive erase lost its power, and was spoiled.
type Interruption struct {
	At time.Time
	// Device is "host", or "dpu0" and so on.
	Device string
	// Work is "Firmware update" or "Secure erase".
	Work string
	// Cause is that of a [PowerChange], or CauseBMCReset.
	Cause string
}

func (i Interruption) String() string {
	return fmt.Sprintf("%s %s: %s was cut short by %s", i.At.Format(time.StampMilli), i.Device, i.Work, i.Cause)
}

// Interruptions lists, from the logs of all the machine's BMCs, each flash or drive erase that met a
// power-off, a forced restart, or a restart of the BMC that was writing.
func (m *Machine) Interruptions() []Interruption {
	m.mu.Lock()
	defer m.mu.Unlock()
	var all []Interruption
	for _, b := range m.bmcs() {
		all = append(all, b.interruptions...)
	}
	slices.SortStableFunc(all, func(a, b Interruption) int { return a.At.Compare(b.At) })
	return all
}

// spoilable is true from the moment that the BMC accepts the work, because a client cannot tell when
// the writing begins. Work for the next boot is safe until that boot takes it up.
func (t *task) spoilable() bool {
	return t.kind != resetTask && (t.phase == writing || t.phase == preparing && t.style != atNextBoot)
}

func (m *Machine) spoilWrites(cause string) {
	for _, b := range m.bmcs() {
		b.spoilWrites(cause)
	}
}

// spoilWrites ends whatever is being written to the BMC's own system.
func (b *BMC) spoilWrites(cause string) {
	device := "host"
	if b.isDPU() {
		device = fmt.Sprint("dpu", b.slot-1)
	}
	for _, t := range b.front().tasks {
		if t.machine == b.m && t.spoilable() {
			t.finish("the device lost power while it was being written")
			entry := Interruption{At: time.Now(), Device: device, Work: string(t.kind), Cause: cause}
			b.interruptions = appendBounded(b.interruptions, entry, maxLogEntries)
		}
	}
}
