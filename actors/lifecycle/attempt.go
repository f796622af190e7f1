package lifecycle

import (
	"cmp"
	"fmt"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// maxRestarts is how often one attempt restarts a host that does not boot or goes Off.
const maxRestarts = 2

// Attempt is one try at getting a script to do its work, for a [purpose] such as an install or a wipe.
type Attempt struct {
	Number     int        `json:"number,omitzero"`
	Completion Completion `json:"completion,omitzero"`
	// Token is in each of the attempt's URLs. It is stored apart, and encrypted.
	Token spec.Secret `json:"-"`
	// SeedID is the cloud-init instance id.
	SeedID  string    `json:"seedId,omitzero"`
	ArmedAt time.Time `json:"armedAt,omitzero"`

	// An instance's Armed, Serves and LastServedAt are stored in columns of their own.
	Armed        bool      `json:"armed,omitzero"`
	Serves       int       `json:"serves,omitzero"`
	LastServedAt time.Time `json:"lastServedAt,omitzero"`

	// ServeValid says that the last serve has not been made void.
	ServeValid bool `json:"standing,omitzero"`
	// MACRemoved says that the host has lost a MAC since its last boot request, which may have come from that one.
	MACRemoved bool `json:"macRemoved,omitzero"`
	// Reports counts the failures that have been reported of the last serve.
	Reports   int    `json:"reports,omitzero"`
	LastError string `json:"lastError,omitzero"`
	Installed bool   `json:"installed,omitzero"`
	// DiskBoots counts the boot requests since the installer said that it was done.
	DiskBoots  int  `json:"diskBoots,omitzero"`
	PhonedHome bool `json:"phonedHome,omitzero"`

	Agent AgentState `json:"agent,omitzero"`
	// Progress is the last stored phase of the last serve, and Phases counts those that a script has had stored.
	Progress Progress `json:"progress,omitzero"`
	Phases   int      `json:"phases,omitzero"`

	// QuietSince is the last boot request or restart.
	QuietSince time.Time `json:"quietSince,omitzero"`
	// AwaitingSince is when the wait for a boot request began; zero when none is expected.
	AwaitingSince time.Time `json:"awaitingSince,omitzero"`
	Restarts      int       `json:"restarts,omitzero"`
	// OutageSince and OutageUntil span the last time in which Reeve could not answer the machine.
	OutageSince time.Time `json:"outageSince,omitzero"`
	OutageUntil time.Time `json:"outageUntil,omitzero"`
	// PointAtDisk and PointAtNetwork are a boot override that is yet to be sent.
	PointAtDisk    bool `json:"pointAtDisk,omitzero"`
	PointAtNetwork bool `json:"pointAtNetwork,omitzero"`
}

// RunningAttempt is nil in a state that runs no attempt.
func (h *Host) RunningAttempt() *Attempt {
	if !h.attempting() {
		return nil
	}
	return h.purpose().attempt(h)
}

func (s *Status) attempting() bool { return s.purpose() != nil }

// serving says whether a boot request is the attempt's to answer.
func (s *Status) serving() bool {
	if !s.attempting() {
		return false
	}
	_, waiting := s.purpose().states()
	return s.State == waiting
}

// beginAttempt restarts the host into the network, for an attempt whose number and completion are set.
func (t *turn) beginAttempt(purpose purpose, limit time.Duration, graceful bool) decision {
	attempt := purpose.attempt(&t.Host)
	attempt.SeedID, attempt.ArmedAt = "iid-"+t.newUUID(), t.now
	attempt.Token = spec.Secret(fmt.Sprintf("%016x%016x", t.env.Random(), t.env.Random()))
	restarting, _ := purpose.states()
	return goTo(restarting).within(limit).running(restart(driver.BootNetwork, graceful)).then(func() {
		t.emitForTenant(Event{Kind: EventArmed, Message: attempt.describeArming()})
	})
}

func (a *Attempt) describeArming() string {
	switch {
	case a.Agent.Job == EraseJob:
		return "the agent is armed to erase the disks"
	case a.Agent.Job == InspectJob:
		return "the agent is armed to inspect the host"
	case a.Completion == "":
		return "the rescue script is armed"
	}
	return fmt.Sprintf("attempt %d is armed, with completion %s", a.Number, a.Completion)
}

// doneOnRestart says that the tenant wants no evidence. An image must still be written first.
func (a *Attempt) doneOnRestart() bool { return a.Completion == CompletionNone && !a.bootsAgent() }

// awaitAttemptDeadline comes last in both of an attempt's handlers, so that evidence is judged first.
func (t *turn) awaitAttemptDeadline() decision {
	if !t.awaitsQuietWindowReading() && t.awaitDeadline() {
		return t.failAtDeadline()
	}
	return keepWaiting()
}

func (t *turn) failAtDeadline() decision {
	return t.failAttempt(ReasonDeadline, t.deadlineMessage(), t.heldUpBy())
}

// restartForAttempt is the handler of an attempt's first state. Both states share one deadline.
func (t *turn) restartForAttempt() decision {
	done, stepErr := t.runSequence()
	if stepErr != nil {
		return t.failAttempt(stepErr.reason, stepErr.message, stepErr.detail)
	}
	if !done {
		return t.awaitAttemptDeadline()
	}
	attempt := t.RunningAttempt()
	attempt.QuietSince = t.now
	if !attempt.Installed {
		attempt.AwaitingSince = t.now
	}
	if attempt.doneOnRestart() {
		return t.purpose().succeed(t, EvidenceNone)
	}
	_, waiting := t.purpose().states()
	return goTo(waiting).keepingDeadline()
}

// watchAttempt is the handler of an attempt's second state, in which the script is served.
func (t *turn) watchAttempt() decision {
	attempt := t.RunningAttempt()
	seen := t.requestReading(Query{})
	if seen != nil && seen.power() == driver.Off && !t.PendingWrite.mayUndo(driver.Off) {
		return t.restartAttempt("the host was seen Off")
	}
	if t.quietWindowProves(seen) {
		return t.purpose().succeed(t, EvidenceQuiet)
	}
	if attempt.bootsAgent() {
		if next := t.watchAgent(); !next.waits() {
			return next
		}
	}
	if t.bootTimedOut() {
		return t.restartAttempt(fmt.Sprintf("no boot request came within %s", t.env.BootTimeout))
	}
	if attempt.Completion == CompletionPhoneHome && attempt.Serves > 0 && !attempt.awaitsAgent() {
		t.wait(Wait{
			Code: WaitPhoneHome, Audience: Everyone,
			For:  "the machine to phone home",
			Then: "take that as evidence",
		})
	}
	t.sendNextBoot()
	return t.awaitAttemptDeadline()
}

func (t *turn) bootTimedOut() bool {
	since := t.RunningAttempt().AwaitingSince
	if since.IsZero() {
		return false
	}
	limit := latest(since, t.listeningSince()).Add(t.env.BootTimeout)
	t.wait(Wait{
		Code: WaitBootRequest, Audience: Everyone, Until: limit,
		For:  "the machine to ask for its script",
		Then: "restart it into the network, if its budget allows",
	})
	return !t.now.Before(limit)
}

func (t *turn) restartAttempt(why string) decision {
	attempt := t.RunningAttempt()
	if attempt.Restarts >= maxRestarts {
		message := t.withProgress(fmt.Sprintf("%s, after %d restarts", why, attempt.Restarts))
		if attempt.LastError != "" {
			message += "; the last error was: " + attempt.LastError
		} else if attempt.Serves == 0 && !t.BootProgress.inFirmware() {
			message += "; check the cabling and the MACs, that the host boots from the network, and that DHCP points it at Reeve"
		}
		return t.failAttempt(ReasonNeverBooted, message, cmp.Or(t.raised(ForeignBootSource).Message, t.progressDetail()))
	}
	if t.deadlineHasPassed() {
		// No restart could be carried out now, and the failure should tell what the machine was left doing.
		return t.failAtDeadline()
	}
	attempt.Restarts++
	attempt.AwaitingSince, attempt.PointAtDisk, attempt.PointAtNetwork = time.Time{}, false, false
	device, where := driver.BootNetwork, "into the network"
	if attempt.Installed {
		device, where = t.Instance.deviceOfInstalledOS(), "from its disk"
	}
	t.emitForTenant(Event{Kind: EventRestarted,
		Message: fmt.Sprintf("%s; starting it %s (%d of %d)", t.withProgress(why), where, attempt.Restarts, maxRestarts)})
	restarting, _ := t.purpose().states()
	// A machine that has not come for its rescue may have booted its own OS.
	graceful := t.State.rescuing() && t.mayRunTenantsOS()
	return goTo(restarting).keepingDeadline().running(restart(device, graceful))
}

func (t *turn) deadlineMessage() string {
	attempt := t.RunningAttempt()
	message := "the deadline passed "
	switch {
	case !t.serving() && cmp.Or(t.hostBMCError(), t.StateProgress.Sequence.LastError) != "":
		message += "while the host's BMC was busy or failing, so the host could not be restarted"
	case !t.serving() && attempt.Restarts == 0:
		message += "before the host could be restarted"
	case attempt.Serves == 0:
		message += "and the machine never asked for its script"
	case attempt.awaitsAgent():
		message += "before the agent had finished, in its phase " + string(t.Progress().Phase)
	case attempt.Completion == CompletionPhoneHome:
		message += "and the machine never phoned home"
	case t.cannotHearMachine():
		message += "and the machine was not heard from after its MACs or boot addresses had changed"
	default:
		message += "before a quiet window had ended with the host On and out of firmware setup"
	}
	if t.serving() {
		message = t.withProgress(message)
	}
	if attempt.LastError != "" {
		message += "; the last error was: " + attempt.LastError
	}
	return message
}

func (t *turn) failAttempt(reason Reason, message, detail string) decision {
	if line := t.kernelPanic(); line != "" {
		message += "; its console shows: " + line
	}
	return t.purpose().fail(t, Failure{Reason: reason, Message: message, Detail: detail})
}
