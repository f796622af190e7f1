package lifecycle

import "slices"

// InstallPart is a part of a tenant's order that can keep an install from working.
type InstallPart string

// The parts of an install.
const (
	InstallScript   InstallPart = "script"
	InstallImage    InstallPart = "image"
	InstallRootDisk InstallPart = "root-disk"
)

// PartToCorrect is the likely cause of an install's trouble, which a plain reinstall would only meet again. It is empty
// if the install has no trouble, or one that lies with the host or the site.
func (h *Host) PartToCorrect() InstallPart {
	if h.State == Failed && h.Failure.Cause == ProvisioningFailed {
		return h.partThatFailed()
	}
	if h.State.provisioning() && h.attemptProblem() != "" || h.HasRaised(BootLoop) || h.HasRaised(FailureAfterReady) {
		return h.scriptOrImage()
	}
	return ""
}

func (h *Host) partThatFailed() InstallPart {
	switch reason := h.Failure.Reason; {
	case slices.Contains([]Reason{ReasonServeBudget, ReasonDeadline, ReasonEvidenceWithdrawn}, reason):
		return h.scriptOrImage()
	case slices.Contains(rootDiskReasons, reason):
		return InstallRootDisk
	case slices.Contains(imageReasons, reason):
		return InstallImage
	}
	return ""
}

func (h *Host) scriptOrImage() InstallPart {
	if h.HasInstance() && h.Instance.Spec.Image != nil {
		return InstallImage
	}
	return InstallScript
}

// powerCycleMayHelp leaves out an install that is known to have left no OS which a restart could bring up. One that has
// only run out of time may have.
func (h *Host) powerCycleMayHelp() bool {
	if h.State != Failed {
		return h.HasRaised(PowerNotKept)
	}
	return h.Failure.Cause != ProvisioningFailed || h.Failure.Reason == ReasonDeadline || h.partThatFailed() == ""
}
