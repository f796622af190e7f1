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

// Attempt is one try at getting a script to do its work: a tenant's install, or the site's wipe.
type Attempt struct {
	Number     int        `json:"number,omitzero"`
	Completion Completion `json:"completion,omitzero"`
	// SeedID is the cloud-init instance id.
	SeedID  string    `json:"seedId,omitzero"`
	ArmedAt time.Time `json:"armedAt,omitzero"`

	// An instance's Armed, Serves and LastServedAt are stored in columns of their own.
	Armed        bool      `json:"armed,omitzero"`
	Serves       int       `json:"serves,omitzero"`
	LastServedAt time.Time `json:"lastServedAt,omitzero"`

	// ServeValid says that the last serve has not been made void.
	ServeValid bool `json:"standing,omitzero"`
	// Reports counts the failures that have been reported of the last serve.
	Reports   int    `json:"reports,omitzero"`
	LastError string `json:"lastError,omitzero"`
	Installed bool   `json:"installed,omitzero"`
	// DiskBoots counts the boot requests since the installer said that it was done.
	DiskBoots  int  `json:"diskBoots,omitzero"`
	PhonedHome bool `json:"phonedHome,omitzero"`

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

// attempt is the one that the host's boot token belongs to.
func (h *Host) attempt() *Attempt {
	if h.HasInstance() {
		return &h.Instance.Attempt
	}
	return &h.Wipe
}

// serving says whether a boot request is the attempt's to answer.
func (h *Host) serving() bool {
	return h.State == AssignedWaitingForProvisioningComplete || h.State == ReleasingErasing
}

func (h *Host) attemptStates() (restarting, waiting State) {
	if h.HasInstance() {
		return AssignedWaitingForRebootToReady, AssignedWaitingForProvisioningComplete
	}
	return ReleasingRebootingToErase, ReleasingErasing
}

func (t *turn) beginAttempt(limit time.Duration, graceful bool) decision {
	attempt := t.attempt()
	attempt.SeedID, attempt.ArmedAt = "iid-"+t.newUUID(), t.now
	t.BootToken = spec.Secret(fmt.Sprintf("%016x%016x", t.env.Random(), t.env.Random()))
	restarting, _ := t.attemptStates()
	return goTo(restarting).within(limit).running(restart(driver.BootNetwork, graceful)).then(func() {
		t.emitForTenant(Event{
			Kind:    EventArmed,
			Message: fmt.Sprintf("attempt %d is armed, with completion %s", attempt.Number, attempt.Completion),
		})
	})
}

// awaitAttemptDeadline comes last in both of an attempt's handlers, so that evidence is judged first.
func (t *turn) awaitAttemptDeadline() decision {
	if !t.awaitingVerdict() && t.awaitDeadline() {
		return t.failAtDeadline()
	}
	return keepWaiting()
}

func (t *turn) failAtDeadline() decision {
	return t.failAttempt(ReasonDeadline, t.deadlineMessage(), t.bmcTrouble())
}

// restartForAttempt is the handler of an attempt's first state. Both states share one deadline.
func (t *turn) restartForAttempt() decision {
	done, stuck := t.runSequence()
	if stuck != nil {
		return t.failAttempt(stuck.reason, stuck.message, stuck.detail)
	}
	if !done {
		return t.awaitAttemptDeadline()
	}
	attempt := t.attempt()
	attempt.QuietSince = t.now
	if !attempt.Installed {
		attempt.AwaitingSince = t.now
	}
	if attempt.Completion == CompletionNone {
		return t.complete(EvidenceNone)
	}
	_, waiting := t.attemptStates()
	return goTo(waiting).keepingDeadline()
}

// watchAttempt is the handler of an attempt's second state, in which the script is served.
func (t *turn) watchAttempt() decision {
	attempt := t.attempt()
	seen := t.requestReading(Query{})
	if seen != nil && seen.power() == driver.Off && !t.PendingWrite.mayUndo(driver.Off) {
		return t.restartAttempt("the host was seen Off")
	}
	if t.quietWindowProves(seen) {
		return t.complete(EvidenceQuiet)
	}
	if t.bootTimedOut() {
		return t.restartAttempt(fmt.Sprintf("no boot request came within %s", t.env.BootTimeout))
	}
	if attempt.Completion == CompletionPhoneHome && attempt.Serves > 0 {
		t.wait(time.Time{}, "the machine to phone home", "take that as evidence")
	}
	t.sendNextBoot()
	return t.awaitAttemptDeadline()
}

func (t *turn) bootTimedOut() bool {
	since := t.attempt().AwaitingSince
	if since.IsZero() {
		return false
	}
	limit := latest(since, t.listeningSince()).Add(t.env.BootTimeout)
	t.wait(limit, "the machine to ask for its script", "restart it into the network, if its budget allows")
	return !t.now.Before(limit)
}

func (t *turn) restartAttempt(why string) decision {
	attempt := t.attempt()
	if attempt.Restarts >= maxRestarts {
		message := t.withProgress(fmt.Sprintf("%s, after %d restarts", why, attempt.Restarts))
		if attempt.LastError != "" {
			message += "; the last error was: " + attempt.LastError
		} else if attempt.Serves == 0 && !t.BootProgress.inFirmware() {
			message += "; check the cabling and the MACs, that the host boots from the network, and that DHCP points it at Reeve"
		}
		return t.failAttempt(ReasonNeverBooted, message, cmp.Or(t.Trouble.Source, t.progressDetail()))
	}
	if !t.now.Before(t.StateProgress.Deadline) {
		// No restart could be carried out now, and the failure should tell what the machine was left doing.
		return t.failAtDeadline()
	}
	attempt.Restarts++
	attempt.AwaitingSince, attempt.PointAtDisk, attempt.PointAtNetwork = time.Time{}, false, false
	device, where := driver.BootNetwork, "into the network"
	if attempt.Installed {
		device, where = driver.BootDisk, "from its disk"
	}
	t.emitForTenant(Event{Kind: EventRestarted,
		Message: fmt.Sprintf("%s; starting it %s (%d of %d)", t.withProgress(why), where, attempt.Restarts, maxRestarts)})
	restarting, _ := t.attemptStates()
	return goTo(restarting).keepingDeadline().running(restart(device, false))
}

func (t *turn) deadlineMessage() string {
	attempt := t.attempt()
	message := "the deadline passed "
	switch {
	case !t.serving() && cmp.Or(t.Trouble.BMC, t.StateProgress.Sequence.LastError) != "":
		message += "while the host's BMC was busy or failing, so the host could not be restarted"
	case !t.serving() && attempt.Restarts == 0:
		message += "before the host could be restarted"
	case attempt.Serves == 0:
		message += "and the machine never asked for its script"
	case attempt.Completion == CompletionPhoneHome:
		message += "and the machine never phoned home"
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
	if instance := &t.Instance; t.HasInstance() && instance.Attempt.Serves == 0 && !instance.LastSeenAddress.IsValid() {
		// A tenant must not be able to take hosts out of the pool by giving them no time to boot.
		limit := instance.Spec.Deadline
		rushed := reason == ReasonDeadline && limit != 0 && limit < min(t.env.BootTimeout, t.env.ProvisioningDeadline)
		// A DPU's trouble keeps the host from tenants by itself, and only until it is mended.
		if !rushed && t.Trouble.DPUs == nil {
			instance.NeverAsked, t.LastNoBootFailure = true, withDetail(message, detail)
		}
	}
	if !t.HasInstance() {
		message = "the wipe script did not finish: " + message
	}
	return fail(reason, message, detail)
}

// complete is the only way to Ready for an instance that Reeve installs, and to clean for a wipe.
func (t *turn) complete(evidence Evidence) decision {
	if !t.HasInstance() {
		return t.erased("the wipe script has phoned home")
	}
	attempt := &t.Instance.Attempt
	// Under none, the machine has yet to come for its script.
	if evidence != EvidenceNone {
		attempt.Armed, attempt.AwaitingSince = false, time.Time{}
	}
	t.Instance.Evidence, t.Instance.NeverAsked = evidence, false
	return goTo(AssignedReady).then(func() {
		t.emitForTenant(Event{
			Kind: EventReady, Evidence: evidence, Took: t.now.Sub(attempt.ArmedAt),
			Message: "Ready, on evidence " + string(evidence),
		})
	})
}
