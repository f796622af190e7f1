package lifecycle

// wipePurpose is the attempt in which the site's script or the agent erases a released host.
type wipePurpose struct{}

func (t *turn) beginWipe(method EraseMode) decision {
	t.Wipe = Attempt{Number: 1, Completion: CompletionPhoneHome, Armed: true}
	if method == EraseAgent {
		t.Wipe.Agent.Job = EraseJob
	}
	return t.beginAttempt(wipePurpose{}, t.env.ProvisioningDeadline, false)
}

func (wipePurpose) name() string { return "wipe" }

func (wipePurpose) attempt(h *Host) *Attempt { return &h.Wipe }

func (wipePurpose) states() (restarting, waiting State) {
	return ReleasingRebootingToErase, ReleasingErasing
}

func (wipePurpose) script(t *turn) Script { return t.env.EraseScript }

// seed has no phone-home: the script must call when it is done, and not when its OS has booted.
func (wipePurpose) seed(h *Host) Seed { return Seed{InstanceID: h.Wipe.SeedID, Hostname: h.Name} }

func (wipePurpose) limitsServes(*Host) bool { return true }

// completedByPhoneHome keeps a script that has reported a failure from passing by calling home anyway.
func (wipePurpose) completedByPhoneHome(attempt *Attempt) bool {
	return attempt.Reports == 0 && !attempt.bootsAgent()
}

// installed is ignored, since the host must not be sent to the disks that are to be erased.
func (wipePurpose) installed(*turn) {}

func (wipePurpose) succeed(t *turn, _ Evidence) decision {
	return t.erased("the wipe script has phoned home")
}

func (wipePurpose) fail(t *turn, failure Failure) decision {
	what := "the wipe script"
	if t.Wipe.bootsAgent() {
		what = "the agent's erase"
	}
	failure.Message = what + " did not finish: " + failure.Message
	return failWith(failure)
}
