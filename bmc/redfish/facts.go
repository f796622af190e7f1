package redfish

import (
	"context"
	"fmt"
	"time"

	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/driver"
)

var factsLimits = surveyLimits{maxRequests: 1000, maxUnanswered: 3, background: true}

var _ driver.FactsReader = (*Client)(nil)

// Facts reads what a system holds. It fails only if the system itself cannot be read, or its context ends.
func (c *Client) Facts(ctx context.Context, access driver.Access) (driver.Facts, error) {
	return call(ctx, c, access, func(v *conversation) (driver.Facts, *failure) {
		if deadline, limited := ctx.Deadline(); limited {
			// What a slow BMC has shown by then is worth more than a failure.
			var cancel context.CancelFunc
			v.ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)*9/10)
			defer cancel()
		}
		system, f := v.ownSystem()
		if f != nil {
			return driver.Facts{}, f
		}
		root, f := v.root()
		if f != nil {
			return driver.Facts{}, f
		}
		s := v.newSurvey(root, system, factsLimits)
		facts := s.hardware()
		facts.Firmware, f = whole(s.firmware())
		noteUnknown(&facts, "the firmware is", f)
		if ctx.Err() != nil {
			return driver.Facts{}, fail(driver.Temporary, "reading the hardware was interrupted")
		}
		return facts, nil
	})
}

// hardware gives all facts but the firmware. What hosts are chosen by comes first, in case time runs out.
func (s *survey) hardware() (facts driver.Facts) {
	s.readCPUs(&facts)
	noteUnknown(&facts, "the memory is", s.readMemory(&facts))
	var f *failure
	facts.GPUs, f = whole(s.gpus())
	noteUnknown(&facts, "the GPUs are", f)
	facts.Disks, f = whole(s.disks())
	noteUnknown(&facts, "the disks are", f)
	facts.NoDriveListed = f == noDriveListed
	facts.NICs, f = whole(s.nics())
	noteUnknown(&facts, "the NICs are", f)
	return facts
}

// whole gives a list the form that [driver.Facts] has: nil if it is unknown, and empty if there are no such parts.
func whole[T any](parts []T, f *failure) ([]T, *failure) {
	switch {
	case f != nil:
		return nil, f
	case len(parts) > driver.MaxParts:
		return nil, fail(driver.Refused, "the BMC lists more than %d", driver.MaxParts)
	}
	return append([]T{}, parts...), nil
}

func noteUnknown(facts *driver.Facts, subject string, f *failure) {
	if f != nil {
		facts.Unread = append(facts.Unread, fmt.Sprintf("%s unknown: %s", subject, f.Message))
	}
	notePassing(facts, f)
}

func notePassing(facts *driver.Facts, f *failure) {
	facts.WorthRetrying = facts.WorthRetrying || unlessLasting(f) != nil && f.Kind == driver.Temporary
}

// notShown is why a part is unknown that no failed request hides.
func notShown(why string) *failure { return fail(driver.Unsupported, "%s", why) }

func absent(status schemas.Status) bool { return status.State == schemas.AbsentState }

// outOfUse is also true of a part that has failed and been switched off. The state alone does not say so: many
// BMCs show a sound GPU as offline while it has no driver.
func outOfUse(status schemas.Status) bool {
	switchedOff := status.State == schemas.DisabledState || status.State == schemas.UnavailableOfflineState
	ailing := status.Health == schemas.CriticalHealth || status.Health == schemas.WarningHealth
	return absent(status) || switchedOff && ailing
}
