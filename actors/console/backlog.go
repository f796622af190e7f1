package console

import "example.com/reeve/actors/lifecycle"

// backlog tracks whose output a BMC may still hold unread, so that a tenant never gets that of an earlier tenant or of
// an operator. A session discards the backlog as it opens, unless all of it is known to be the current instance's.
type backlog struct {
	// owner is the instance that all of the backlog belongs to; empty if that is not known.
	owner string
	// hadOperatorOutput says that the machine's output has at some time been for operators only.
	hadOperatorOutput bool
	// behind says that output has come faster than it is read, so that more may wait than a discard removes.
	behind bool
	// withheld says that the port was behind when the machine became a tenant's. Until it has caught up, only
	// operators' terminals get output.
	withheld bool
}

func (b *backlog) belongsTo(instanceID string) bool { return b.owner != "" && b.owner == instanceID }

func (b *backlog) noteScope(scope lifecycle.ConsoleScope) {
	b.hadOperatorOutput = b.hadOperatorOutput || scope.InstanceID == ""
}

// changeInstance forgets the owner even if a session is open, since the BMC may have dropped that without notice.
func (b *backlog) changeInstance(instanceID string) {
	b.owner, b.withheld = "", instanceID != "" && b.behind
}

// taken notes that a session has read all that the BMC held. What it holds from now on is the instance's.
func (b *backlog) taken(instanceID string) {
	if !b.withheld {
		b.owner = instanceID
	}
}

// resumed notes that an earlier port, here or on another node, has recorded the instance's running attempt.
func (b *backlog) resumed(instanceID string) {
	if !b.hadOperatorOutput {
		b.owner = instanceID
	}
}

// catchUp says whether output was withheld until now.
func (b *backlog) catchUp() (withheld bool) {
	withheld, b.behind, b.withheld = b.withheld, false, false
	return withheld
}
