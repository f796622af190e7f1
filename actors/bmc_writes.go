package actors

import (
	"context"
	"errors"
	"time"

	"example.com/reeve/actors/lifecycle"
)

// startWrite is the one place from which a BMC is written to. The write's intent is committed.
func (f *Fleet) startWrite(box *mailbox, host *lifecycle.Host, write *lifecycle.Write) {
	permitted, access := host.Permits(write), host.Access(write.Target)
	box.tenure.writing.Add(1)
	go func() {
		result := lifecycle.Written{ID: write.ID}
		switch {
		case !permitted:
			f.log.Error("refused a BMC write that does not come from the power token", "host", box.name, "holder", write.Holder(), "action", write.Action)
			result.Fault = &lifecycle.Fault{Kind: lifecycle.Refused, Message: "the write does not come from the holder of the power token"}
		case f.lease.paused.Load() || !f.lease.valid() || !time.Now().Before(write.Expires):
			result.Fault = &lifecycle.Fault{Kind: lifecycle.Temporary, Message: "not sent, because the site was paused or this node fell behind"}
		default:
			ctx, cancel := context.WithDeadline(box.tenure.ctx, write.Expires)
			defer cancel()
			// A successor takes the write for ended, however long it was allowed.
			defer f.lease.held.whenClosed(cancel)()
			// An update or an erase that is cut short leaves more doubt than a pause is worth.
			if write.Action != lifecycle.StartUpdate && write.Action != lifecycle.EraseDrive {
				defer f.lease.running.whenClosed(cancel)()
			}
			result.Fault = f.callBMC(string(write.Action), func() (err error) {
				result.Task, err = f.send(ctx, access, write)
				return err
			})
		}
		f.metrics.commands.WithLabelValues(string(write.Holder()), string(write.Action), commandResult(result.Fault)).Inc()
		post(box, result)
	}()
}

func (f *Fleet) send(ctx context.Context, access lifecycle.Access, write *lifecycle.Write) (task string, err error) {
	switch write.Action {
	case lifecycle.BootNetwork, lifecycle.BootDisk:
		_, err := f.bmc.SetBoot(ctx, access, write.Action, "")
		return "", err
	case lifecycle.StartUpdate:
		return f.bmc.StartUpdate(ctx, access, write.Update)
	case lifecycle.EraseDrive:
		return f.bmc.EraseDrive(ctx, access, write.Drive)
	default:
		_, err := f.bmc.Reset(ctx, access, write.Action)
		return "", err
	}
}

func commandResult(fault *lifecycle.Fault) string {
	switch {
	case fault == nil:
		return "accepted"
	case fault.Unanswered:
		return "unanswered"
	}
	return string(fault.Kind)
}

// callBMC measures one call. A BMC whose reply makes the client panic must harm only its own
// host, and nothing is known of a write that ends so.
func (f *Fleet) callBMC(operation string, call func() error) (fault *lifecycle.Fault) {
	began := time.Now()
	defer func() {
		if reason := recover(); reason != nil {
			f.logPanic("a BMC call panicked", reason, "operation", operation)
			fault = &lifecycle.Fault{Kind: lifecycle.Temporary, Unanswered: true, Message: "the BMC's reply could not be handled; Reeve's log has the details"}
		}
		f.metrics.bmcLatency.WithLabelValues(operation).Observe(time.Since(began).Seconds())
		if fault != nil {
			f.metrics.bmcErrors.WithLabelValues(string(fault.Kind)).Inc()
		}
	}()
	err := call()
	if err == nil || errors.As(err, &fault) {
		return fault
	}
	return &lifecycle.Fault{Kind: lifecycle.Temporary, Unanswered: true, Message: err.Error()}
}
