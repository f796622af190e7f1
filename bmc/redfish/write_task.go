package redfish

import (
	"net/http"
	"regexp"

	"example.com/reeve/actors/driver"
)

var namesTask = regexp.MustCompile(`(?i)task|job|monitor`)

// startedTask gives the task with which a BMC has answered a reset or a boot override, if it has.
// A task that has failed already is a refusal.
func (v *conversation) startedTask(answer *reply, what string) (string, *failure) {
	var t task
	_ = answer.decode(&t) // The body is optional.
	if t.state(false) == driver.TaskFailed {
		f := taskRefusal(what, v.failureInWords(t.said(), t.phase()))
		_, f.Permanent = lastingCauseOf(t.said())
		return "", f
	}
	uri := v.taskOf(answer)
	// The Location of a write that is done may be the resource that it changed.
	if answer.status != http.StatusAccepted && t.phase() == "" && !namesTask.MatchString(uri) {
		return "", nil
	}
	return uri, nil
}

// taskRefusal takes words that are already quoted.
func taskRefusal(what, words string) *failure {
	f := fail(driver.Refused, "the BMC accepted %s, and then its task failed", what)
	f.status, f.words = http.StatusAccepted, " (the BMC says: "+words+")"
	f.Message += f.words
	return f
}
