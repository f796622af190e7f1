package actors

import (
	"errors"
	"log/slog"
	"time"

	"example.com/reeve/actors/cluster"
	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
)

// bmcCaller makes the calls to BMCs that the actors' turns ask for. The calls run outside the actors, and their
// results go back as messages, so a BMC that hangs holds up no request.
type bmcCaller struct {
	drivers  driver.Picker
	settings *lifecycle.Settings
	lease    *cluster.NodeLease
	clock    *cluster.Clock
	store    HostStore
	readers  readers
	log      *slog.Logger
	metrics  *metrics
}

// callBMC makes and measures one call to the driver of a BMC. A panic in the driver harms only this
// host, and counts as unanswered, since a write may have left before it.
func (c *bmcCaller) callBMC(
	operation string, access driver.Access, call func(driver.Driver) error,
) (bmcErr *driver.BMCError) {
	began := time.Now()
	defer func() {
		if reason := recover(); reason != nil {
			logPanic(c.log, "a BMC call panicked", reason, "operation", operation)
			bmcErr = &driver.BMCError{
				Kind: driver.Temporary, Unanswered: true,
				Message: "the BMC's reply could not be handled; Reeve's log has the details",
			}
		}
		c.metrics.bmcLatency.WithLabelValues(operation).Observe(time.Since(began).Seconds())
		if bmcErr != nil {
			c.metrics.bmcErrors.WithLabelValues(string(bmcErr.Kind)).Inc()
		}
	}()
	bmc, err := c.drivers.Pick(access.Endpoint)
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
