package redfish

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/driver"
)

// plainOff is not in the schema. The BMCs that list it mean a graceful shutdown.
const plainOff schemas.ResetType = "Off"

// resetTypes lists what carries out each action, best first. The power button toggles, so it is no
// way to force a host off: that follows a shutdown, which may end at any moment.
var resetTypes = map[driver.Command][]schemas.ResetType{
	driver.PowerOn:     {schemas.OnResetType, schemas.ForceOnResetType, schemas.PushPowerButtonResetType},
	driver.GracefulOff: {schemas.GracefulShutdownResetType, plainOff, schemas.PushPowerButtonResetType},
	driver.ForceOff:    {schemas.ForceOffResetType, plainOff, schemas.GracefulShutdownResetType},
	driver.WarmRestart: {schemas.ForceRestartResetType, schemas.GracefulRestartResetType},
}

// resetOffer is a system's Reset action. It has no target if there is none, and no types if they are unknown.
type resetOffer struct {
	target string
	types  []schemas.ResetType
}

func (v *conversation) resetOffer(s *system) resetOffer {
	reset := s.Actions.Reset
	if reset == nil {
		return resetOffer{}
	}
	return resetOffer{
		target: cmp.Or(reset.Target, strings.TrimSuffix(s.path, "/")+"/Actions/ComputerSystem.Reset"),
		types:  allowedValues(v, reset, "ResetType", reset.ResetTypes),
	}
}

func (o resetOffer) candidates(action driver.Command) []schemas.ResetType {
	return slices.DeleteFunc(slices.Clone(resetTypes[action]), func(kind schemas.ResetType) bool {
		if len(o.types) == 0 {
			return o.target == "" || kind == plainOff || kind == schemas.PushPowerButtonResetType
		}
		return !slices.Contains(o.types, kind)
	})
}

func (o resetOffer) controlsPower() bool {
	return len(o.candidates(driver.PowerOn)) > 0 &&
		len(o.candidates(driver.ForceOff))+len(o.candidates(driver.GracefulOff)) > 0
}

// Reset carries out PowerOn, GracefulOff, ForceOff or WarmRestart. It gives the task that the BMC
// started for it, if any.
func (c *Client) Reset(ctx context.Context, access driver.Access, action driver.Command) (task string, err error) {
	return callToWrite(ctx, c, access, func(v *conversation) (string, *failure) { return v.reset(action) })
}

func (v *conversation) reset(action driver.Command) (string, *failure) {
	s, f := v.ownSystem()
	if f != nil {
		return "", f
	}
	goal := action.Goal()
	if s.power() == goal {
		return "", nil
	}
	offer := v.resetOffer(s)
	refused := fail(driver.Unsupported, "the BMC offers no reset type for %s; it lists: %s", action,
		v.quote(cmp.Or(join(offer.types), "none")))
	for i, kind := range offer.candidates(action) {
		switch {
		case action == driver.WarmRestart && s.power() != driver.On:
			return "", fail(driver.Temporary, "the host is not On, so it cannot be restarted")
		case kind == schemas.PushPowerButtonResetType && s.power() == driver.PowerUnknown:
			return "", fail(driver.Temporary, "the host is neither On nor Off, so its power button is not pressed")
		}
		answer, f := v.sendReset(s, offer.target, kind)
		if f == nil {
			return v.startedTask(answer, "the reset "+string(kind))
		}
		if f.status == 0 || f.Kind == driver.Credentials {
			return "", f
		}
		// An earlier command, or somebody else's, may have got there first.
		var unread *failure
		if s, unread = v.ownSystem(); unread != nil {
			return "", f
		}
		switch {
		case s.power() == goal:
			return "", nil
		case f.Permanent:
			return "", f
		case f.Kind == driver.Refused && (s.power() == driver.PowerUnknown || f.mentions("already")):
			f.Kind = driver.Temporary
			return "", f
		case f.Kind != driver.Unsupported && (f.Kind != driver.Refused || f.status != http.StatusBadRequest):
			return "", f
		case i == 0:
			refused = f
		}
	}
	if action == driver.WarmRestart {
		// The rules then restart by Off and On.
		refused.Kind = driver.Unsupported
	}
	return "", refused
}

func (v *conversation) sendReset(s *system, target string, kind schemas.ResetType) (*reply, *failure) {
	path, f := v.resolve(target)
	if f != nil {
		return nil, f
	}
	r := jsonRequest(http.MethodPost, path, struct{ ResetType schemas.ResetType }{kind})
	answer, f := v.send(r)
	if f != nil && f.wantsOtherETag() {
		return v.sendWithETag(s, r)
	}
	return answer, f
}
