package drivertest

import (
	"errors"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/sim"
)

func asBMCError(err error) *driver.BMCError {
	bmcErr, _ := errors.AsType[*driver.BMCError](err)
	return bmcErr
}

// retrying gives the first result of a call that is not a harmless failure, if the subject retries at all.
func (r *rig) retrying(call func() error) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		if err := call(); !r.subject.Retries || !asBMCError(err).Harmless() || time.Now().After(deadline) {
			return err
		}
	}
}

func switchesPower(write sim.Request) bool { return write.ResetType != "" }

func setsBootDevice(write sim.Request) bool { return write.BootTarget != "" }

func anyWrite(sim.Request) bool { return true }

func (r *rig) countWrites(counts func(sim.Request) bool) (count int) {
	for _, write := range r.machine.BMC().Writes() {
		if counts(write) {
			count++
		}
	}
	return count
}

// write has a call take effect. It holds each try to its word: no write twice, and none after a harmless failure.
func (r *rig) write(counts func(sim.Request) bool, call func() error) {
	r.Helper()
	r.eventually("a write to get through", func() bool {
		before := r.countWrites(counts)
		err := call()
		failure, carriedOut := asBMCError(err), r.countWrites(counts)-before
		if carriedOut > 1 || carriedOut == 1 && failure.Harmless() {
			r.Fatalf("the BMC carried out %d writes for a call that gave %#v", carriedOut, err)
		}
		if !r.subject.Retries || failure == nil || failure.Kind != driver.Temporary {
			r.ok(err)
			return true
		}
		if failure.Unanswered && carriedOut == 0 {
			// The rules look before they write again, and a slow write lands meanwhile.
			r.read()
		}
		return r.countWrites(counts) > before
	})
}
