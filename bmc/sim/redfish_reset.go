package sim

import (
	"context"
	"errors"
	"net/http"
	"slices"
)

// The reset types that a machine knows. Off is not in the schema, but some BMCs list it.
const (
	resetOn              = "On"
	resetOff             = "Off"
	resetForceOff        = "ForceOff"
	resetShutdown        = "GracefulShutdown"
	resetForceRestart    = "ForceRestart"
	resetGracefulRestart = "GracefulRestart"
	resetPowerCycle      = "PowerCycle"
)

func (b *BMC) resetTypes() []string {
	switch {
	case b.isDPU():
		return []string{resetForceRestart, resetGracefulRestart}
	case b.faults.has(ResetTypeMissing):
		return []string{resetOn, resetOff, resetForceOff}
	case b.faults.has(PowerPending):
		return []string{resetOn, resetForceOff, resetShutdown, resetForceRestart, resetGracefulRestart}
	default:
		return []string{resetOn, resetForceOff, resetShutdown, resetForceRestart, resetGracefulRestart, resetPowerCycle}
	}
}

func (b *BMC) resetTarget() string {
	if b.faults.has(ActionInfoOnly) {
		return b.systemPath() + "/Actions/Reset"
	}
	return b.systemPath() + "/Actions/ComputerSystem.Reset"
}

func (b *BMC) resetAction() object {
	if b.faults.has(ActionInfoOnly) {
		return object{"target": b.resetTarget(), "@Redfish.ActionInfo": b.systemPath() + "/ResetActionInfo"}
	}
	return object{"target": b.resetTarget(), "ResetType@Redfish.AllowableValues": b.resetTypes()}
}

func stops(kind string) bool {
	return kind == resetOff || kind == resetForceOff || kind == resetShutdown
}

func unknownResetType(kind string) reply {
	return refusal(http.StatusBadRequest, "ActionParameterUnknown",
		"The action was submitted with the invalid ResetType "+kind+".")
}

func (b *BMC) reset(c call) reply {
	var params struct{ ResetType string }
	return c.act(http.MethodPost, &params, func() reply {
		kind, power := params.ResetType, b.m.status.Power
		switch {
		case !slices.Contains(b.resetTypes(), kind):
			return unknownResetType(kind)
		case b.isDPU():
			b.spoilWrites(kind)
			b.restartDPU()
		case (stops(kind) && power == Off || kind == resetOn && power == On) && b.faults.has(AlreadyInState):
			return refusal(http.StatusConflict, "IDRAC.2.8.PSU501", "The server is already powered "+string(power)+".")
		case !stops(kind) && kind != resetOn && power != On && b.faults.has(RestartWhileOff):
			return internalError()
		case !stops(kind) && b.faults.strikes(AcceptedButIgnored):
		case b.faults.has(ResetTask) || b.faults.has(ResetTaskFails):
			return b.resetInTask(kind)
		default:
			b.m.command(kind)
		}
		return noContent
	})
}

func (b *BMC) resetInTask(kind string) reply {
	fails := b.faults.strikes(ResetTaskFails)
	return b.front().startTask(&task{kind: resetTask, machine: b.m}, func(ctx context.Context) (func(), error) {
		sleep(ctx, b.m.config.Timing.Glitch)
		if fails {
			return nil, errors.New("the power controller did not carry out the reset")
		}
		return func() { b.m.command(kind) }, nil
	})
}

func (m *Machine) reset(kind string) {
	switch {
	case kind == resetForceOff:
		m.powerOff(kind)
	case m.stuckPoweringOff():
	case stops(kind):
		m.shutDown(func() { m.powerOff(kind) })
	case kind == resetOn || m.status.Power != On:
		m.powerOn(kind)
	case kind == resetGracefulRestart:
		m.shutDown(m.restart)
	case kind == resetForceRestart:
		m.spoilWrites(kind)
		m.disturbSOL()
		m.restart()
	default:
		m.powerOffThen(kind, func() { m.powerOn(kind) })
	}
}
