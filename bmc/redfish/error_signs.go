package redfish

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
)

var (
	soundsGood   = regexp.MustCompile(`(?i)\bsuccess|\bcreated\b|TaskCompletedOK|^\s*(ok)?\s*$`)
	soundsFailed = regexp.MustCompile(`(?i)fail(ed|ure)|\bunable to\b|with errors`)
	countsNone   = regexp.MustCompile(`(?i)\b(0|no|without) (\w+ )?fail|fail\w*: ?0\b`)
	soundsDenied = regexp.MustCompile(`(?i)^\w+Error\b|denied|invalid|missing|cannot|could not|` +
		`not ?(supported|allowed|permitted|ready|in ?list)|unsupported|unavailable|` +
		`ResourceInUse|\bbusy|already (in progress|running)`)
)

func (m message) tellsOfFailure() bool {
	said := m.name() + " " + anyPath.ReplaceAllString(m.Message, "")
	return soundsFailed.MatchString(said) && !countsNone.MatchString(said)
}

// doubtful is true of a message that takes back the success of the status it came with.
func (m message) doubtful() bool {
	switch m.severity() {
	case "ok", "informational":
		return m.defers()
	case "":
		return m.defers() || !soundsGood.MatchString(m.ID+" "+m.Message)
	}
	return true
}

// tellOfError is true of messages that plainly refuse, whatever status they came with.
func (m messages) tellOfError() bool {
	if m.has("Success") && !slices.ContainsFunc(m, message.critical) {
		return false
	}
	return slices.ContainsFunc(m, func(one message) bool {
		if one.severity() == "ok" || one.severity() == "informational" || one.name() == "NoError" {
			return false
		}
		_, lasting := lastingCauseOf(messages{one})
		return lasting || one.critical() || one.tellsOfFailure() || soundsDenied.MatchString(one.name()+" "+one.Message)
	})
}

var soundsAccepted = regexp.MustCompile(
	`(?i)success|created|complete|accepted|started|initiated|in ?progress|NoOperation`)

// refusalUnderSuccess finds the error in the body of an action's 200. The form alone shows none,
// because some BMCs word every answer as an error, their yes too.
func (v *conversation) refusalUnderSuccess(r request, answer *reply) *failure {
	if r.method != http.MethodPost || !r.changesMachine {
		return nil
	}
	var body struct {
		task
		Error struct{ Code string }
	}
	// A task gives its own account.
	if _ = answer.decode(&body); body.phase() != "" || answer.status == http.StatusAccepted && v.taskOf(answer) != "" {
		return nil
	}
	said := readMessages(answer)
	accepts := func(m message) bool {
		return m.severity() == "ok" || m.defers() || soundsAccepted.MatchString(m.name()+" "+m.Message)
	}
	if said.tellOfError() || strings.HasSuffix(body.Error.Code, "GeneralError") && !slices.ContainsFunc(said, accepts) {
		return v.refusal(r, answer)
	}
	return nil
}
