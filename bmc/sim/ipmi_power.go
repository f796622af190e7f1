package sim

import "github.com/bougou/go-ipmi/pkg/types"

var chassisControls = map[byte]string{
	0: resetForceOff, 1: resetOn, 2: resetPowerCycle, 3: resetForceRestart, 5: resetShutdown,
}

// chassisStatus knows no state between on and off: the power is what it was until a change is complete.
func (b *BMC) chassisStatus([]byte) ([]byte, types.CompletionCode) {
	state := b.m.status.Power
	if reported := b.reportedPower(); reported != nil && (*reported == On || *reported == Off) {
		state = *reported
	}
	if state == On || state == PoweringOff {
		return []byte{1, 0, 0}, codeOK
	}
	return []byte{0, 0, 0}, codeOK
}

func (b *BMC) chassisControl(data []byte) ([]byte, types.CompletionCode) {
	if b.faults.has(NoResetAction) {
		return nil, codeUnknownCommand
	}
	if len(data) != 1 {
		return nil, codeBadLength
	}
	kind, known := chassisControls[data[0]]
	power := b.m.status.Power
	restartsWhileOff := !stops(kind) && kind != resetOn && power != On
	switch {
	case !known, b.faults.has(ResetTypeMissing) && kind != resetOn && kind != resetForceOff:
		return nil, codeBadField
	case (stops(kind) && power == Off || kind == resetOn && power == On) && b.faults.has(AlreadyInState),
		restartsWhileOff && (kind == resetPowerCycle || b.faults.has(RestartWhileOff)):
		return nil, codeNotInThisState
	case restartsWhileOff: // Unlike Redfish's restart, a hard reset switches nothing on.
	case !stops(kind) && b.faults.strikes(AcceptedButIgnored):
	default:
		b.restartFlagsCountdown()
		b.m.command(kind)
	}
	return nil, codeOK
}

func (b *BMC) coldReset([]byte) ([]byte, types.CompletionCode) {
	b.m.after(b.m.config.Timing.PowerChange, b.reboot)
	return nil, codeOK
}
