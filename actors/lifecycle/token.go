package lifecycle

import (
	"slices"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// Holder is who may change a host's power, boot device and firmware.
type Holder string

// The holders that are not a workflow's. Each workflow declares its own.
const (
	HolderNone         Holder = "none"
	HolderPowerManager Holder = "power-manager"
	HolderOperator     Holder = "operator"
)

// Holders gives every holder.
func Holders() []Holder {
	var holders []Holder
	for _, state := range states {
		if holder := state.row().workflow.holder; !slices.Contains(holders, holder) {
			holders = append(holders, holder)
		}
	}
	return append(holders, HolderOperator)
}

// Holder derives who holds the power token: the state's holder, unless an operator has taken it.
func (s *Status) Holder() Holder {
	if s.Lock != nil || s.BMCRestart.ByOperator {
		return HolderOperator
	}
	return s.stateHolder()
}

// stateHolder is the holder that the state's workflow names. So the power manager stays out of a new
// workflow without being told to.
func (s *Status) stateHolder() Holder {
	// After a failed install the tenant can still switch the host, to look at what is on it.
	if s.State == Failed && s.Failure.Cause == ProvisioningFailed {
		return HolderPowerManager
	}
	return s.workflow().holder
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
	// PassesPause is set on the one write that a paused site sends: the off of a lock.
	PassesPause bool
	holder      Holder
}

// Holder is whose token the write was built from.
func (w *Write) Holder() Holder { return w.holder }

// Permits says whether the write comes from the token's holder and is the one on record.
func (s *Status) Permits(w *Write) bool {
	return w.holder != HolderNone && w.holder == s.Holder() &&
		s.PendingWrite.ID == w.ID && s.PendingWrite.Command == w.Command && s.PendingWrite.Answer == unanswered
}
