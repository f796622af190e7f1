package redfish

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/driver"
)

// updateExtension is what vendors add to the update service.
type updateExtension struct {
	State, UpdateStatus                  string
	Result                               messages
	UpdateTaskQueue, ComponentRepository link
}

// extensions gives the Oem section, and each vendor's part of it.
func (s *updateService) extensions() []updateExtension {
	var whole updateExtension
	var parts map[string]updateExtension
	// What is mistyped stays empty.
	_, _ = json.Unmarshal(s.OEM, &whole), json.Unmarshal(s.OEM, &parts)
	all := []updateExtension{whole}
	for _, vendor := range slices.Sorted(maps.Keys(parts)) {
		all = append(all, parts[vendor])
	}
	return all
}

// serviceProgress is an update service's own account of its latest update, which may be long past.
type serviceProgress struct {
	state  string // empty if it gives none
	result messages
}

func (s *updateService) progress() serviceProgress {
	var found serviceProgress
	for _, extension := range s.extensions() {
		p := serviceProgress{cmp.Or(extension.UpdateStatus, extension.State), extension.Result}
		if found.state == "" || p.mark() == markBusy {
			found = p
		}
	}
	updating := s.Status.State == schemas.UpdatingState
	// A client sets this for its update, and may forget to clear it, so it is work that says nothing of itself.
	if found.state == "" && s.HTTPPushURITargetsBusy && !updating {
		return serviceProgress{state: "reserved"}
	}
	if found.state == "" && s.Status.State == schemas.EnabledState || updating && found.mark() != markBusy {
		return serviceProgress{state: string(s.Status.State)}
	}
	return found
}

// serviceMark sums up a serviceProgress, so that a later look can tell a new end from an old one.
type serviceMark string

const (
	markIdle serviceMark = "idle"
	markBusy serviceMark = "busy"
	// markWriting is kept in place of markBusy once the work has come as far as the writing.
	markWriting  serviceMark = "writing"
	markComplete serviceMark = "complete"
	// markError is followed by a checksum of the error.
	markError serviceMark = "error-"
)

var (
	serviceFailed   = regexp.MustCompile(`(?i)error|fail|abort|exception|cancell?ed`)
	serviceComplete = regexp.MustCompile(`(?i)^(complete|done|success|finished)|(completed?|successful(ly)?)\.?$`)
	serviceIdle     = regexp.MustCompile(
		`(?i)^(idle.*|enabled|disabled|ready|none|null|ok|n/?a|standby\w*|not ?started|)$`)
	serviceWorks = regexp.MustCompile(
		`(?i)load|progress|updat|verif|writ|backing|flash|transfer|install|prepar|apply|activat`)
)

// mark takes a word that it does not know for work.
func (p serviceProgress) mark() serviceMark {
	switch {
	case serviceFailed.MatchString(p.state):
		return markError + serviceMark(fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(p.state+p.result.signs()))))
	case serviceComplete.MatchString(p.state) && !strings.Contains(p.state, "%") && !serviceStep.MatchString(p.state):
		return markComplete
	case serviceIdle.MatchString(p.state):
		return markIdle
	}
	return markBusy
}

// serviceStep matches the steps before the writing, whose end is not the update's.
var serviceStep = regexp.MustCompile(`(?i)load|verif|transfer|prepar`)

const serviceWatchScheme = "update:?was="

// uri is what the rules store as the task of an update that only the update service shows.
func (m serviceMark) uri() string { return serviceWatchScheme + string(m) }

func parseServiceWatch(uri string) (was serviceMark, ok bool) {
	if mark, ok := strings.CutPrefix(uri, serviceWatchScheme); ok {
		return serviceMark(mark), true
	}
	return "", false
}

// serviceReport counts an end only if the service showed something else before, which was gives.
func (v *conversation) serviceReport(p serviceProgress, was serviceMark) driver.TaskReport {
	now := p.mark()
	words := "the update service reads " + v.quote(p.state)
	switch {
	case now == markBusy:
		explained := serviceWorks.MatchString(p.state)
		if explained && !serviceStep.MatchString(p.state) {
			now = markWriting
		}
		return driver.TaskReport{State: driver.TaskRunning, URI: now.uri(), Message: words, Unexplained: !explained}
	case p.state == "":
		return missingTask
	case was == markWriting && now == markIdle:
		// Complete may show for less than the time between two looks. The running version tells the outcome.
		return driver.TaskReport{State: driver.TaskDone, Message: words}
	// What is complete after an upload may be only the upload.
	case was == "" || was == now || now == markIdle, was == markBusy && now == markComplete:
		return driver.TaskReport{State: driver.TaskMissing, URI: now.uri()}
	case now == markComplete:
		restart := p.result.restarts()
		return driver.TaskReport{
			State: driver.TaskDone, Message: words, NeedsBMCRestart: restart.ofBMC, NeedsHostRestart: restart.ofHost,
		}
	}
	return driver.TaskReport{
		State: driver.TaskFailed, Message: words + ": " + v.failureInWords(p.result, "it gives no reason"),
	}
}
