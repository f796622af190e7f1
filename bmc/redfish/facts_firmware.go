package redfish

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/driver"
)

var noVersion = regexp.MustCompile(`(?i)not (available|present|installed)`)

type listedComponent struct {
	component
	link
}

func (c *listedComponent) decode(m member) error {
	c.link = m.link
	return decodeResource(m.body, &c.SoftwareInventory, &c.extra)
}

// of says that the component is another system's, by its links or as in Node1.BIOS.
func (c *listedComponent) of(host system) bool {
	return strings.HasPrefix(c.id(), host.id()+".") || slices.ContainsFunc(c.extra.RelatedItem, func(item link) bool {
		return strings.HasPrefix(item.URI+"/", strings.TrimSuffix(host.path, "/")+"/")
	})
}

func (u *updateService) decode(m member) error {
	return decodeResource(m.body, &u.UpdateService, &u.extra)
}

func (m *manager) decode(listed member) error { return decodeResource(listed.body, &m.Manager, nil) }

// firmware gives what runs, under the ids by which an update names it.
func (s *survey) firmware() ([]driver.Component, *failure) {
	services, f := readParts[updateService](s, membersAt(present(s.root.UpdateService)...))
	var members []member
	if len(services) > 0 {
		members, f = s.list(services[0].extra.FirmwareInventory)
	}
	if f = unlessLasting(f); f != nil {
		return nil, f
	}
	if len(members) == 0 {
		return s.biosAndBMC()
	}
	slots := make([]slot, len(members))
	for i, m := range members {
		slots[i] = slotOf(m.link, m.id())
	}
	slots = runningSlots(slots)
	components, f := readParts[listedComponent](s, slices.DeleteFunc(members, func(m member) bool {
		return !slices.ContainsFunc(slots, func(running slot) bool { return running.link == m.link })
	}))
	n, unread := s.neighbours()
	if f = cmp.Or(f, unread); f != nil {
		return nil, f
	}
	var running []driver.Component
	for _, c := range components {
		version := factText(c.Version)
		ofNeighbour := slices.ContainsFunc(n.hosts, c.of) && !c.of(*s.system)
		if c.runs() && version != "" && !noVersion.MatchString(version) && !ofNeighbour {
			running = append(running, driver.Component{
				ID: factText(slotOf(c.link, c.id()).name), Name: factText(c.Name), Version: version,
			})
		}
	}
	if len(running) == 0 {
		return s.biosAndBMC()
	}
	return running, nil
}

// biosAndBMC is for a BMC without a firmware inventory.
func (s *survey) biosAndBMC() ([]driver.Component, *failure) {
	var running []driver.Component
	if version := factText(s.system.BiosVersion); version != "" {
		running = append(running, driver.Component{ID: "BIOS", Version: version})
	}
	members, f := membersAt(s.system.Links.ManagedBy...), (*failure)(nil)
	if len(members) == 0 {
		members, f = s.list(s.root.Managers)
	}
	managers, unread := readParts[manager](s, members)
	if f = unlessLasting(worstFailure(f, unread)); f != nil {
		return nil, f
	}
	for _, m := range managers {
		isBMC := m.ManagerType == schemas.BMCManagerType || len(managers) == 1
		if version := factText(m.FirmwareVersion); isBMC && version != "" {
			return append(running, driver.Component{ID: "BMC", Version: version}), nil
		}
	}
	if len(running) == 0 {
		return nil, notShown("the BMC shows no versions")
	}
	return running, nil
}
