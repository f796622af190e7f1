package redfish

import (
	"net/http"
	"time"

	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/driver"
)

const (
	// overrideLag is how long after accepting an override a BMC may take to show it.
	overrideLag = 15 * time.Second
	// The pause before each read-back is a share of the wait so far, so that it adds little to any lag.
	minReadBackPause = 150 * time.Millisecond
	readBackShare    = 5
)

// bootPatch is what one write sets.
type bootPatch struct {
	override
	Mode driver.BootMode `json:"BootSourceOverrideMode,omitempty"`
	bootEntry
}

func (p bootPatch) request(s *system) request {
	return jsonRequest(http.MethodPatch, s.path, struct{ Boot bootPatch }{p})
}

// valuesTaken is true of a failure that came after the BMC had accepted the override.
func (f *failure) valuesTaken() bool { return f.status == http.StatusOK }

// writeOverride sends one patch and reads until it shows.
func (v *conversation) writeOverride(s *system, patch bootPatch) (confirmed, *failure) {
	r := patch.request(s)
	answer, f := v.sendWithETag(s, r)
	if f != nil {
		return confirmed{}, f
	}
	what := "the boot override " + v.describeBoot(patch.override, patch.Mode)
	task, f := v.startedTask(answer, what)
	if f != nil {
		return confirmed{}, f
	}
	for began := time.Now(); ; {
		last := time.Since(began) >= overrideLag
		if task, f = v.stillRunning(task, what); f != nil {
			return confirmed{}, f
		}
		// While the task runs, it may yet fail and take back what is shown.
		if task == "" || last {
			after, shown, f := v.readBack(s, patch)
			switch {
			case shown:
				return confirmed{on: after, stays: stays(patch.override, s.Boot.current(), after.Boot.current())}, nil
			case f != nil && (last || f.Kind != driver.Temporary):
				f.Message = "the BMC accepted " + what + ", which could not be read back: " + f.Message
				f.Unanswered, f.status = true, 0
				return confirmed{}, f
			case last && task != "":
				return confirmed{}, outcomeUnknown("the BMC accepted %s, and its task has not ended", what)
			case last:
				f = v.notShown(what, after.Boot, v.refusal(r, answer))
				f.MayBeUsedUp = f.valuesTaken() && patch.Enabled == once && after.Boot.current().off() &&
					after.PowerState != schemas.OffPowerState
				return confirmed{}, f
			}
		}
		if !v.pause(max(minReadBackPause, time.Since(began)/readBackShare)) {
			return confirmed{}, outcomeUnknown("the BMC accepted %s, and the wait for it to show was cut short", what)
		}
	}
}

// stays errs towards true, which costs one more write, where false would boot the network for ever.
func stays(written, before, shown override) bool {
	mayBeOld := shown == before && written.Enabled == continuous
	return !shown.off() && (shown.Enabled != once || mayBeOld)
}

// stillRunning gives the task back while it runs, and a failure only if it has failed. A task that
// cannot be read leaves the verdict to the read-back.
func (v *conversation) stillRunning(task, what string) (string, *failure) {
	if task == "" {
		return "", nil
	}
	report, f := v.readTask(task, false)
	switch {
	case f == nil && report.State == driver.TaskFailed:
		return "", taskRefusal(what, report.Message)
	case f == nil && report.State == driver.TaskRunning, f != nil && f.Kind == driver.Temporary:
		return task, nil
	}
	return "", nil
}

// readBack gives the resource that shows the patch, or else the one that was written to.
func (v *conversation) readBack(written *system, patch bootPatch) (after *system, shown bool, f *failure) {
	shows := func(s *system) bool {
		return s.Boot.shows(patch.override, written.Boot) && !s.Boot.inOtherMode(patch.Mode)
	}
	if after, f = v.readSystem(written.path); f != nil {
		return nil, false, f
	}
	// A change to the system may be held in its settings until the next boot, and one to the settings
	// may be applied at once. But the other resource's having no override proves nothing.
	other := after.Settings.SettingsObject.URI
	if written.path != v.access.SystemURI {
		other = v.access.SystemURI
	}
	if shows(after) || other == "" || patch.off() {
		return after, shows(after), nil
	}
	if twin, f := v.readSystem(other); f == nil && shows(twin) {
		return twin, true, nil
	}
	return after, false, nil
}

// notShown takes the BMC's answer to the write, which may hold a refusal under its status of success.
func (v *conversation) notShown(what string, shown *bootSettings, answer *failure) *failure {
	f := fail(driver.Refused, "the BMC accepted %s, but shows %s; look for a pending job or a locked boot order on it",
		what, v.describeBoot(shown.current(), shown.mode()))
	f.status = http.StatusOK
	if answer.Kind == driver.Unsupported {
		f.status, f.ids, f.words = http.StatusBadRequest, answer.ids, answer.words
		f.Message += f.words
	}
	return f
}

func (v *conversation) describeBoot(o override, mode driver.BootMode) string {
	if mode == "" {
		return v.word(o.String())
	}
	return v.word(o.String()) + " in " + v.word(string(mode)) + " mode"
}

func (v *conversation) pause(d time.Duration) bool {
	select {
	case <-time.After(d):
		return v.ctx.Err() == nil
	case <-v.ctx.Done():
		return false
	}
}
