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

// maxManagers bounds the managers that are read of one BMC.
const maxManagers = 16

type manager struct {
	schemas.Manager
	link
	extra struct {
		Links struct {
			ManagerForServers, SoftwareImages []link
			ActiveSoftwareImage               link
		}
		Actions struct {
			Reset *action `json:"#Manager.Reset"`
		}
	}
}

// otherManagers are the types of manager that are never a system's BMC.
var otherManagers = []schemas.ManagerType{
	schemas.AuxiliaryControllerManagerType, schemas.RackManagerManagerType, schemas.FabricManagerManagerType,
}

// ownManager finds the manager of this system. It can do without the system's resource, since a
// BMC that fails to serve that is the one that needs a restart.
func (v *conversation) ownManager() (*manager, *failure) {
	root, f := v.root()
	if f != nil {
		return nil, f
	}
	candidates, f := v.managerLinks(root)
	if f != nil {
		return nil, f
	}
	var managers []*manager
	var unread *failure
	for _, candidate := range candidates[:min(len(candidates), maxManagers)] {
		m := manager{link: candidate}
		if m.Manager, f = getResource[schemas.Manager](v, m.URI, &m.extra); f == nil &&
			!slices.Contains(otherManagers, m.ManagerType) {
			managers = append(managers, &m)
		}
		unread = cmp.Or(unread, f)
	}
	managesSystem := func(m *manager) bool {
		return slices.ContainsFunc(m.extra.Links.ManagerForServers, link{v.access.SystemURI}.is)
	}
	isBMC := func(m *manager) bool { return m.ManagerType == schemas.BMCManagerType }
	answersHere := func(m *manager) bool {
		return root.UUID != "" && strings.EqualFold(m.ServiceEntryPointUUID, root.UUID)
	}
	for _, fits := range []func(*manager) bool{managesSystem, isBMC, answersHere} {
		if slices.ContainsFunc(managers, fits) {
			managers = slices.DeleteFunc(managers, func(m *manager) bool { return !fits(m) })
		}
	}
	switch {
	case len(managers) == 1 &&
		(unread == nil || isBMC(managers[0]) && (managesSystem(managers[0]) || answersHere(managers[0]))):
		return managers[0], nil
	case unread != nil:
		return nil, unread
	case len(managers) == 0:
		return nil, failPermanently(driver.Unsupported,
			"the BMC lists no manager of this system; restart it by its own interface")
	}
	var ids []string
	for _, m := range managers {
		ids = append(ids, m.id())
	}
	return nil, failPermanently(driver.Refused,
		"the BMC does not say which of the managers %s is this system's; restart the right one by the BMC's own interface",
		v.quote(join(ids)))
}

func (v *conversation) managerLinks(root serviceRoot) ([]link, *failure) {
	if v.access.SystemURI != "" {
		var s struct{ Links struct{ ManagedBy []link } }
		if _, f := v.get(v.access.SystemURI, &s); f == nil && len(present(s.Links.ManagedBy...)) > 0 {
			return present(s.Links.ManagedBy...), nil
		}
	}
	managers, f := v.members(cmp.Or(root.Managers.URI, rootPath+"Managers"))
	if f != nil && f.status == http.StatusNotFound {
		return nil, nil
	}
	return managers, f
}

// managerRestarts leave the BMC's settings and the host's power alone. The best is first.
var managerRestarts = []schemas.ResetType{schemas.GracefulRestartResetType, schemas.ForceRestartResetType}

// ResetBMC restarts the manager of the system.
func (c *Client) ResetBMC(ctx context.Context, access driver.Access) error {
	_, err := callToWrite(ctx, c, access, func(v *conversation) (struct{}, *failure) {
		return struct{}{}, v.resetManager()
	})
	return err
}

// restartsOf gives the reset types to try on a manager, and whether it lists them.
func (v *conversation) restartsOf(m *manager) (kinds []schemas.ResetType, listed bool, f *failure) {
	reset := m.extra.Actions.Reset
	if reset == nil {
		return nil, false, failPermanently(driver.Unsupported,
			"manager %s offers no reset; restart it by the BMC's own interface", v.quote(m.id()))
	}
	offered := allowedValues(v, reset, "ResetType", reset.ResetTypes)
	kinds = slices.DeleteFunc(slices.Clone(managerRestarts), func(kind schemas.ResetType) bool {
		return len(offered) > 0 && !slices.Contains(offered, kind)
	})
	if len(kinds) == 0 {
		return nil, false, failPermanently(driver.Unsupported,
			"manager %s offers no plain restart, only: %s; restart it by the BMC's own interface",
			v.quote(m.id()), v.quote(join(offered)))
	}
	return kinds, len(offered) > 0, nil
}

func (v *conversation) resetManager() *failure {
	m, f := v.ownManager()
	if f != nil {
		return f
	}
	kinds, listed, f := v.restartsOf(m)
	if f != nil {
		return f
	}
	target := cmp.Or(m.extra.Actions.Reset.Target, strings.TrimSuffix(m.URI, "/")+"/Actions/Manager.Reset")
	send := func(kind schemas.ResetType) *failure {
		answer, f := post(v, target, struct {
			ResetType schemas.ResetType `json:",omitempty"`
		}{kind})
		if f == nil {
			_, f = v.startedTask(answer, "its own restart")
		}
		// An iLO may word its yes as this error.
		if f != nil && f.mentions("resetinprogress") {
			return nil
		}
		return f
	}
	for _, kind := range kinds {
		if f = send(kind); f == nil || !f.final() || f.Permanent ||
			f.Kind == driver.Refused && f.status != http.StatusBadRequest {
			return f
		}
	}
	// An older manager has one way to restart, and takes no parameter.
	if !listed && f.mentions("actionparameterunknown", "actionparameternotsupported", "propertyunknown") {
		return send("")
	}
	return f
}
