package redfish

import (
	"slices"
	"strings"
)

// allOfBMC says whether components that have been read are all the firmware of this system's manager.
func (inv *inventory) allOfBMC(slots []slot) bool {
	ofSystem := func(item link) bool { return strings.Contains(item.URI, "/Systems/") }
	if len(slots) == 0 || slices.ContainsFunc(slots, func(s slot) bool {
		return slices.ContainsFunc(inv.read[s.link].extra.RelatedItem, ofSystem)
	}) {
		return false
	}
	m, f := inv.ownManager()
	return f == nil && !slices.ContainsFunc(slots, func(s slot) bool { return !m.runs(s, inv.read[s.link]) })
}

func (m *manager) runs(s slot, c component) bool {
	// The manager may link to another slot of the same component.
	same := func(image link) bool { return image.URI != "" && slotOf(image, image.id()).name == s.name }
	switch {
	case same(m.extra.Links.ActiveSoftwareImage):
		return true
	case len(c.extra.RelatedItem) > 0:
		return slices.ContainsFunc(c.extra.RelatedItem, m.is)
	case m.extra.Links.ActiveSoftwareImage.URI != "" || len(m.extra.Links.SoftwareImages) > 0:
		return slices.ContainsFunc(m.extra.Links.SoftwareImages, same)
	}
	// Without any link, the component must bear the manager's own id or model.
	return strings.EqualFold(s.name, m.uniqueID()) || m.Model != "" && strings.EqualFold(c.Name, m.Model)
}
