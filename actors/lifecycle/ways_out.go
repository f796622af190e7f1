package lifecycle

import (
	"slices"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// WayOut is an action that would move a host on.
type WayOut struct {
	Action ActionID
	// Effect continues a sentence that begins with the action.
	Effect string
	// ForTenant says that the instance's tenant can take it, and that it names the instance.
	ForTenant bool
}

// WaysOut lists the actions that the rules would carry out right now. It needs only what is stored of the host.
func WaysOut(host Host, env Env) (ways []WayOut) {
	if env.Paused {
		ways = append(ways, WayOut{Action: ActionResumeSite, Effect: "ends the pause of the whole site"})
	}
	for _, action := range Actions() {
		if action.isWayOutFor(host, env) {
			ways = append(ways, WayOut{action.ID, action.effect, action.Permission == ChangeInstances})
		}
	}
	// Only the tenant's ways can end a failed install, so they come before a restart.
	restart := slices.IndexFunc(ways, func(way WayOut) bool { return way.Action == ActionPowerCycle })
	if restart >= 0 && host.Failure.Cause == ProvisioningFailed {
		return slices.Concat(ways[:restart], ways[restart+1:], ways[restart:restart+1])
	}
	return ways
}

func (a *Action) isWayOutFor(host Host, env Env) bool {
	if a.effect == "" || a.offeredIf != nil && !a.offeredIf(&host) {
		return false
	}
	message := a.Message
	if a.trial != nil {
		message = a.trial(&host)
	}
	trial := turn{Host: host, env: env, now: env.Now}
	return message.apply(&trial) == nil && !trial.SameRecord(&host)
}

// TenantWaysOut gives the ways out that the instance's tenant can take.
func (e *Explanation) TenantWaysOut() []WayOut {
	return slices.DeleteFunc(slices.Clone(e.WaysOut), func(way WayOut) bool { return !way.ForTenant })
}

// bmcSeemsStuck says whether the host has a problem that a restart of its BMC often mends.
func (h *Host) bmcSeemsStuck() bool {
	return h.bmcCondition(spec.HostTarget).BMCError == driver.Temporary || h.HasRaised(PowerNotKept) ||
		h.Failure.Reason == ReasonBMC
}

// anotherPassword stands for any correction of a BMC's entry.
func anotherPassword(h *Host) Message {
	// A longer one might not fit IPMI.
	other := spec.Secret("?")
	if h.Spec.BMC.Password == other {
		other = "!"
	}
	return Configure{spec.HostFields{BMC: spec.EndpointFields{Password: spec.Some(other)}}}
}
