package lifecycle

import "net/netip"

// WorkflowNone is the workflow of a host that is at rest or has failed.
const WorkflowNone Workflow = "none"

// The states of a host at rest, in which the power manager has the token.
const (
	Ready         State = "Ready"
	AssignedReady State = "Assigned/Ready"
)

// restingStates has few edges of its own: each workflow declares how it is entered from here.
func restingStates() *workflow {
	return &workflow{
		name:         WorkflowNone,
		holder:       HolderPowerManager,
		availability: Free,
		states: []stateRow{
			{
				state:   Ready,
				summary: "The host is at rest and has no instance.",
				status:  StatusReady,
				boot:    bootRule{summary: "wait, and ask again; disk in maintenance", answer: (*turn).answerFree},
				handler: (*turn).startWaitingWork,
				edges:   []Edge{{AssignedReady, "it is adopted"}},
			},
			{
				state:   AssignedReady,
				summary: "The host is at rest with its instance.",
				status:  StatusReady,
				boot:    bootInstance(),
				handler: (*turn).rest,
				edges:   []Edge{{Failed, "the installer reports a failure after the quiet window"}},
			},
		},
	}
}

// startWaitingWork starts what has been reserved or queued for a free host, which otherwise rests.
func (t *turn) startWaitingWork() decision {
	switch {
	case t.HasInstance():
		return t.beginInstance()
	case t.Queue != nil && t.env.CanStore(FormatConditions) && t.identityDoubt() == "":
		return t.beginUpdate(FirmwareJob{Update: t.dequeueUpdate()})
	}
	return t.rest()
}

// beginInstance takes up an instance that a reservation has put on a free host.
func (t *turn) beginInstance() decision {
	if t.Instance.Evidence == EvidenceAdopted {
		return t.finishWorkflow()
	}
	return t.beginInstall()
}

// rest is the work of the power manager.
func (t *turn) rest() decision {
	t.disarmUnserved()
	next := t.managePower()
	t.takeBackNetworkBoot()
	return next
}

func (t *turn) answerFree(netip.Addr) BootAnswer {
	switch {
	case t.Instance.Evidence != "":
		// An adoption has been reserved, and the actor has yet to take it up.
		return toDisk("the instance is ready")
	case t.Maintenance:
		return toDisk("the host is in maintenance")
	}
	return BootAnswer{Kind: AskAgain, Delay: t.env.RetryDelay, Note: "the host is free, and waits for an instance"}
}

// bootInstance is for an instance that has its evidence.
func bootInstance() bootRule {
	return bootRule{summary: "disk; the script if it is always-PXE or still armed", answer: (*turn).answerInstance}
}

func (t *turn) answerInstance(source netip.Addr) BootAnswer {
	// The request may have overtaken the tick that ends a pause.
	t.disarmUnserved()
	if t.Instance.Spec.AlwaysPXE || t.Instance.Attempt.Armed {
		t.Instance.Attempt.Armed = false
		return t.serve(installPurpose{}, source)
	}
	t.countDiskBoot()
	return toDisk("the instance is ready")
}
