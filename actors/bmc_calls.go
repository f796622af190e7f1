package actors

import (
	"errors"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
)

// callBMC makes and measures one call to the driver of a BMC. A panic in the driver harms only this
// host, and counts as unanswered, since a write may have left before it.
func (f *Fleet) callBMC(
	operation string, access driver.Access, call func(driver.Driver) error,
) (bmcErr *driver.BMCError) {
	began := time.Now()
	defer func() {
		if reason := recover(); reason != nil {
			f.logPanic("a BMC call panicked", reason, "operation", operation)
			bmcErr = &driver.BMCError{
				Kind: driver.Temporary, Unanswered: true,
				Message: "the BMC's reply could not be handled; Reeve's log has the details",
			}
		}
		f.metrics.bmcLatency.WithLabelValues(operation).Observe(time.Since(began).Seconds())
		if bmcErr != nil {
			f.metrics.bmcErrors.WithLabelValues(string(bmcErr.Kind)).Inc()
		}
	}()
	bmc, err := f.drivers.Pick(access.Endpoint)
	if err == nil {
		err = call(bmc)
	}
	if err == nil || errors.As(err, &bmcErr) {
		return bmcErr
	}
	return &driver.BMCError{Kind: driver.Temporary, Unanswered: true, Message: err.Error()}
}

// driverUpdate is the part of an update that a BMC needs to know.
func driverUpdate(update *lifecycle.Update) driver.Update {
	return driver.Update{ImageURI: update.ImageURI, Components: update.Components(), Targets: update.Destinations}
}
