package lifecycle

import (
	"cmp"
	"time"

	"example.com/reeve/actors/spec"
)

// installPurpose is the attempt in which a tenant's script installs its OS.
type installPurpose struct{}

// beginInstall arms a new attempt for the instance.
func (t *turn) beginInstall() decision {
	instance := &t.Instance
	number := instance.Attempt.Number
	// An allocation has numbered the first attempt before the actor arms it.
	if number == 0 || !instance.Attempt.ArmedAt.IsZero() {
		number++
	}
	osRunning := t.mayRunTenantsOS()
	instance.Evidence, instance.EvidenceWithdrawn = "", false
	instance.clearProblem()
	t.clearDoubtOfInstall()
	instance.Spec = instance.Spec.withoutArmedImage()
	overwritten := instance.Attempt.Agent.RootDisk == RootDiskOverwritten
	instance.Attempt = Attempt{Number: number, Completion: instance.Spec.Completion, Armed: instance.Spec.installs()}
	if instance.Spec.Image != nil {
		instance.Attempt.Agent.Job = ImageJob
		if overwritten {
			instance.Attempt.Agent.RootDisk = RootDiskOverwritten
		}
	} else {
		instance.BIOSDrive, instance.HostKeys = 0, nil
	}
	if t.State == Ready {
		t.setPowerAfterWorkflow(spec.DesiredOn)
	}
	return t.beginAttempt(installPurpose{}, cmp.Or(instance.Spec.Deadline, t.env.ProvisioningDeadline), osRunning)
}

func (installPurpose) name() string { return "install" }

func (installPurpose) attempt(h *Host) *Attempt { return &h.Instance.Attempt }

func (installPurpose) states() (restarting, waiting State) {
	return AssignedWaitingForRebootToReady, AssignedWaitingForProvisioningComplete
}

func (installPurpose) script(t *turn) Script { return t.Instance.Spec.Script }

func (installPurpose) seed(h *Host) Seed {
	instance := &h.Instance
	return Seed{
		InstanceID:    instance.Attempt.SeedID,
		Hostname:      instance.Name,
		UserData:      instance.Spec.UserData,
		NetworkConfig: instance.Spec.NetworkConfig,
		PhoneHome:     instance.Attempt.Completion == CompletionPhoneHome,
		SSHKeys:       instance.Spec.SSHKeys,
		Tenant:        instance.Tenant,
	}
}

func (installPurpose) limitsServes(h *Host) bool { return !h.alwaysPXE() }

// completedByPhoneHome takes no call for an image that the agent has not reported as installed.
func (installPurpose) completedByPhoneHome(attempt *Attempt) bool {
	mayBeOnDisk := !attempt.bootsAgent() || attempt.Agent.RootDisk == RootDiskInstalled
	return attempt.Completion == CompletionPhoneHome && mayBeOnDisk
}

// installed takes only the agent's word for an image.
func (installPurpose) installed(t *turn) {
	if !t.Instance.Attempt.bootsAgent() && !t.State.rescuing() {
		t.markInstalled()
	}
}

// markInstalled sends the machine's next boots to its disk.
func (t *turn) markInstalled() {
	attempt := &t.Instance.Attempt
	if attempt.Installed || attempt.Reports > 0 || t.alwaysPXE() {
		return
	}
	// The call proves that the script arrived, whatever doubt there was about its serve.
	attempt.Installed, attempt.ServeValid = true, true
	attempt.AwaitingSince, attempt.QuietSince = time.Time{}, t.now
	if t.State == AssignedWaitingForRebootToReady {
		t.StateProgress.Sequence.Boot = t.Instance.deviceOfInstalledOS()
	}
	if t.steersBoots() && (t.BootDevice.Network != "" || t.Instance.tellsOfInstall()) {
		t.pointNextBoot(t.Instance.deviceOfInstalledOS())
	}
	t.emitForTenant(Event{Kind: EventInstalled, Message: "the installer has finished"})
}

// succeed is the only place where an instance that Reeve installs gets its evidence.
func (installPurpose) succeed(t *turn, evidence Evidence) decision {
	attempt := &t.Instance.Attempt
	// With completion none, the machine has yet to come for its script.
	if evidence != EvidenceNone {
		attempt.Armed, attempt.AwaitingSince = false, time.Time{}
	}
	t.Instance.Evidence, t.Instance.EvidenceWithdrawn, t.Instance.NeverAsked = evidence, false, false
	t.Live.DiskBoots = 0
	return goTo(AssignedReady).then(func() {
		t.emitForTenant(Event{
			Kind: EventReady, Evidence: evidence, Took: t.now.Sub(attempt.ArmedAt),
			Message: "Ready, on evidence " + string(evidence),
		})
	})
}

// fail counts an instance that was never heard from against its host.
func (installPurpose) fail(t *turn, failure Failure) decision {
	instance := &t.Instance
	neverHeard := instance.Attempt.Serves == 0 && !instance.LastSeenAddress.IsValid()
	// A tenant must not be able to take hosts out of the pool by giving them no time to boot.
	limit, fair := instance.Spec.Deadline, min(t.env.BootTimeout, t.env.ProvisioningDeadline)
	rushed := failure.Reason == ReasonDeadline && limit != 0 && limit < fair
	// A failing DPU keeps the host from tenants by itself, and only until it is mended.
	if neverHeard && !rushed && !t.hasFailingDPU() {
		instance.NeverAsked, t.LastNoBootFailure = true, failure.Full()
	}
	if neverHeard {
		// Its BMC may show by now that it is another machine's.
		t.Stale = t.Stale.With(spec.HostTarget)
	}
	return failWith(failure)
}
