package lifecycle

import (
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// Holder is who may change a host's power, boot device and firmware.
type Holder string

// The holders.
const (
	HolderNone               Holder = "none"
	HolderPowerManager       Holder = "power-manager"
	HolderProvisioning       Holder = "provisioning"
	HolderReboot             Holder = "reboot"
	HolderDPUReprovisioning  Holder = "dpu-reprovisioning"
	HolderHostReprovisioning Holder = "host-reprovisioning"
	HolderRelease            Holder = "release"
	HolderOperator           Holder = "operator"
)

// Holders gives every holder.
func Holders() []Holder {
	return []Holder{HolderNone, HolderPowerManager, HolderProvisioning, HolderReboot,
		HolderDPUReprovisioning, HolderHostReprovisioning, HolderRelease, HolderOperator}
}

// Holder derives who holds the power token: the state's holder, unless an operator has borrowed it.
func (s *Status) Holder() Holder {
	if s.BMCRestart.ByOperator {
		return HolderOperator
	}
	return s.stateHolder()
}

// stateHolder gives the power manager the token only in the states named here, so a new workflow is
// safe from it without being exempted anywhere.
func (s *Status) stateHolder() Holder {
	switch {
	case s.State == Ready, s.State == AssignedReady, s.State == Failed && s.Failure.Cause == ProvisioningFailed:
		return HolderPowerManager
	case s.State.provisioning():
		return HolderProvisioning
	case s.State == AssignedRebooting, s.State == PowerCycling:
		return HolderReboot
	case s.State.updatingDPUs():
		return HolderDPUReprovisioning
	case s.State.updatingHost():
		return HolderHostReprovisioning
	case s.State.releasing():
		return HolderRelease
	}
	return HolderNone
}

// Write is a command for a BMC. Only this package can name its holder, so a Write made anywhere
// else is permitted by no host.
type Write struct {
	ID      OperationID
	Target  spec.Target
	Command driver.Command
	// Update is what StartUpdate sends, and Drive what EraseDrive erases.
	Update *Update
	Drive  string
	// BootMode is what a boot override must leave in force; empty when the BMC shows none.
	BootMode driver.BootMode
	// Expires is when the sender must have given up.
	Expires time.Time
	holder  Holder
}

// Holder is whose token the write was built from.
func (w *Write) Holder() Holder { return w.holder }

// Permits says whether the write comes from the token's holder and is the one on record.
func (s *Status) Permits(w *Write) bool {
	return w.holder != HolderNone && w.holder == s.Holder() &&
		s.PendingWrite.ID == w.ID && s.PendingWrite.Command == w.Command && s.PendingWrite.Answer == unanswered
}
