package sim

import (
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

func (b *BMC) reset(c call) reply {
	var params struct{ ResetType string }
	return c.act(http.MethodPost, &params, func() reply {
		kind, power := params.ResetType, b.m.status.Power
		stops := kind == resetOff || kind == resetForceOff || kind == resetShutdown
		switch {
		case !slices.Contains(b.resetTypes(), kind):
			return refusal(http.StatusBadRequest, "ActionParameterUnknown", "The action was submitted with the invalid ResetType "+kind+".")
		case b.isDPU():
			b.restartDPU()
		case (stops && power == Off || kind == resetOn && power == On) && b.faults.has(AlreadyInState):
			return refusal(http.StatusConflict, "IDRAC.2.8.PSU501", "The server is already powered "+string(power)+".")
		case !stops && kind != resetOn && power != On && b.faults.has(RestartWhileOff):
			return internalError()
		case !stops && b.faults.strikes(AcceptedButIgnored):
		default:
			b.m.reset(kind, stops)
		}
		return noContent
	})
}

func (m *Machine) reset(kind string, stops bool) {
	switch {
	case kind == resetForceOff:
		m.powerOff(kind)
	case stops:
		m.shutDown(func() { m.powerOff(kind) })
	case kind == resetOn || m.status.Power != On:
		m.powerOn(kind)
	case kind == resetGracefulRestart:
		m.shutDown(m.restart)
	case kind == resetForceRestart:
		m.restart()
	default:
		m.powerOffThen(kind, func() { m.powerOn(kind) })
	}
}
