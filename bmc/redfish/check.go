package redfish

import (
	"cmp"
	"context"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/internal/check"
)

const (
	// maxComponentsShown bounds the firmware that a check reads.
	maxComponentsShown = 512
	// factsCheckTime bounds the time that a check spends on facts.
	factsCheckTime = 2 * time.Minute
)

// CheckOptions says how far a check goes, and whom it tells as it goes. The functions may be nil.
type CheckOptions struct {
	// Write tries a boot override, and puts back what was there.
	Write bool
	// OnSlow hears of the first slow reply.
	OnSlow func(took time.Duration)
	// OnWrite hears what the boot override is, just before it is changed. From then on the end of the
	// context stops nothing.
	OnWrite func(before string)
}

// Check reads what Reeve would use of a BMC, and changes nothing unless it is told to write. It fails
// only if it cannot get as far as the list of systems, or its context ends before any write.
func (c *Client) Check(ctx context.Context, endpoint spec.Endpoint, options CheckOptions) (Report, error) {
	return call(ctx, c, driver.Access{Endpoint: endpoint}, func(v *conversation) (Report, *failure) {
		v.replies = &replyLog{onSlow: options.OnSlow, timeout: c.timeout}
		root, f := v.root()
		if f != nil {
			return Report{}, f
		}
		members, f := v.listSystems(root)
		if f != nil {
			return Report{}, f
		}
		report := Report{
			Address: endpoint.Address, Vendor: printable(root.Vendor), Product: printable(root.Product),
			RedfishVersion: printable(root.RedfishVersion), Login: v.loginKind(), Certificate: v.access.Pin,
			Systems: []SystemReport{}, UpdateMethods: []UpdateMethod{}, Firmware: []ComponentReport{},
			Findings: check.NewFindings(),
		}
		chosen := v.checkSystems(&report, root, members)
		v.checkFirmware(&report)
		if chosen != nil {
			v.access.SystemURI = chosen.path
			v.checkManager(&report)
			report.Facts = v.checkFacts(root, chosen)
		}
		v.checkAccount(&report, root)
		if ctx.Err() != nil {
			return Report{}, fail(driver.Temporary, "the check was interrupted, and changed nothing")
		}
		if options.Write && chosen != nil {
			v.checkWrite(&report, options.OnWrite)
		}
		v.replies.judge(&report)
		report.conclude()
		return report, nil
	})
}

// checkFacts leaves out the firmware, which the report has already.
func (v *conversation) checkFacts(root serviceRoot, system *system) *driver.Facts {
	brief, cancel := v.within(factsCheckTime)
	defer cancel()
	// No command waits for these replies, so their times are not judged.
	brief.replies = nil
	return new(brief.newSurvey(root, system, factsLimits).hardware())
}

func (v *conversation) loginKind() string {
	switch current, _ := v.currentSession(); {
	case current.basic:
		return "basic"
	case current.open():
		return "session"
	}
	return "none"
}

func (v *conversation) checkFirmware(report *Report) {
	const noUpdate = "firmware cannot be updated: %s"
	service, f := v.updateService()
	if f != nil {
		report.Problem(noUpdate, f.Message)
		return
	}
	methods, obstacle := service.methods()
	report.UpdateMethods = append(report.UpdateMethods, methods...)
	inv, f := v.inventory(service)
	if f != nil {
		report.Problem(noUpdate, f.Message)
		return
	}
	if obstacle != "" || len(inv.running) == 0 {
		report.Problem(noUpdate, cmp.Or(obstacle, "the BMC has no firmware inventory by which to verify an update"))
	}
	for _, s := range inv.running[:min(len(inv.running), maxComponentsShown)] {
		c, f := inv.component(s)
		switch {
		case f != nil:
			report.Problem("firmware %s cannot be read: %s", printable(s.name), f.Message)
			if f.status == 0 {
				return
			}
		case c.runs():
			report.Firmware = append(report.Firmware, ComponentReport{
				ID: printable(s.name), Name: printable(c.Name), Version: printable(c.Version),
			})
		}
	}
}
