package redfish

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/driver"
)

// maxComponentsSearched is the largest inventory that is read whole to find a component by its name.
const maxComponentsSearched = 64

var (
	// slottedID is an id made of a slot, a kind, a version and perhaps a device.
	slottedID = regexp.MustCompile(`^(Current|Installed|Previous|Available)-([^-]+)(?:-.*?)?(?:__(.+))?$`)
	spareSlot = regexp.MustCompile(`(?i)(^|[^a-z])(previous|available|backup|golden|staging|staged|` +
		`pending|recovery|redundant|inactive|rollback)([^a-z]|$)`)
	idVersion = regexp.MustCompile(`[-_:]v?\d+(\.\w+)+$`)
)

// slot is a member of the firmware inventory, as far as its id tells.
type slot struct {
	link
	// name stays the same when the firmware is updated.
	name string
	// current marks the running copy, where the installed one may still wait for a restart.
	current, spare bool
}

func slotOf(member link, id string) slot {
	s := slot{link: member, name: id, spare: spareSlot.MatchString(id)}
	if parts := slottedID.FindStringSubmatch(id); parts != nil {
		s.name, s.current = cmp.Or(parts[3], "Installed-"+parts[2]), parts[1] == "Current"
		s.spare = parts[1] == "Previous" || parts[1] == "Available"
	}
	return s
}

type component struct {
	schemas.SoftwareInventory
	extra struct {
		// Active is nil when the BMC does not say, which gofish takes for false.
		Active      *bool
		RelatedItem []link
	}
}

func (c component) runs() bool {
	idle := []schemas.State{
		schemas.StandbySpareState, schemas.StandbyOfflineState, schemas.DisabledState, schemas.AbsentState,
	}
	active := c.extra.Active == nil || c.Active
	return active && !slices.Contains(idle, c.Status.State) && !spareSlot.MatchString(c.Name)
}

// inventory reads each member at most once, and only when it is needed.
type inventory struct {
	*conversation
	all, running []slot
	read         map[link]component
}

func (v *conversation) inventory(service *updateService) (*inventory, *failure) {
	inv := &inventory{conversation: v, read: map[link]component{}}
	if service.extra.FirmwareInventory.URI == "" {
		return inv, nil
	}
	members, f := v.members(service.extra.FirmwareInventory.URI)
	if f != nil {
		return nil, f
	}
	if len(members) == 0 {
		return nil, fail(driver.Temporary, "the BMC lists no firmware, as it may for some minutes after its start")
	}
	for _, member := range members {
		inv.all = append(inv.all, slotOf(member, member.id()))
	}
	inv.running = runningSlots(inv.all)
	return inv, nil
}

func runningSlots(all []slot) []slot {
	hasCurrent := map[string]bool{}
	for _, s := range all {
		hasCurrent[s.name] = hasCurrent[s.name] || s.current
	}
	return slices.DeleteFunc(slices.Clone(all), func(s slot) bool { return s.spare || hasCurrent[s.name] && !s.current })
}

func (inv *inventory) component(s slot) (component, *failure) {
	c, known := inv.read[s.link]
	if !known {
		var f *failure
		if c.SoftwareInventory, f = getResource[schemas.SoftwareInventory](inv.conversation, s.URI, &c.extra); f != nil {
			return c, f
		}
		c.Version = strings.TrimSpace(c.Version)
		inv.read[s.link] = c
	}
	return c, nil
}

// find looks for components by ever looser readings of the operator's word for them.
func (inv *inventory) find(key string) ([]slot, *failure) {
	asked := slotOf(link{}, key)
	stem := func(id string) string { return idVersion.ReplaceAllString(id, "") }
	anyComponent := func(slot, component) bool { return true }
	for _, rule := range []struct {
		among     []slot
		id        func(slot) bool
		component func(slot, component) bool
	}{
		{inv.running, func(s slot) bool { return !asked.spare && s.name == asked.name }, anyComponent},
		{inv.all, func(s slot) bool { return s.name == key && s.id() == key }, anyComponent},
		{inv.running, func(s slot) bool { return strings.EqualFold(s.name, key) }, anyComponent},
		// BIOS for Installed-159-1.13.2__BIOS.Setup.1-1.
		{inv.running, func(s slot) bool { return s.name != s.id() && strings.HasPrefix(s.name, key+".") }, anyComponent},
		// BIOS or BIOS-1.2 for BIOS-1.3.
		{inv.running, func(s slot) bool { return stem(s.name) == stem(key) },
			func(s slot, c component) bool {
				return c.runs() && c.Version != "" && strings.HasSuffix(s.name, c.Version)
			}},
		// For ids that are numbers or hashes.
		{inv.running, func(slot) bool { return len(inv.running) <= maxComponentsSearched },
			func(_ slot, c component) bool {
				return c.runs() && (strings.EqualFold(c.Name, key) || strings.EqualFold(c.Description, key))
			}},
	} {
		var found []slot
		for _, s := range rule.among {
			if !rule.id(s) {
				continue
			}
			c, f := inv.component(s)
			if f != nil {
				return nil, f
			}
			if rule.component(s, c) {
				found = append(found, s)
			}
		}
		if len(found) > 0 {
			return found, nil
		}
	}
	return nil, nil
}

// version gives all the versions of components that differ, which can equal no single one that is expected.
func (inv *inventory) version(slots []slot) string {
	var versions []string
	for _, s := range slots {
		if version := inv.read[s.link].Version; !slices.Contains(versions, version) {
			versions = append(versions, version)
		}
	}
	return strings.Join(versions, " and ")
}

// Firmware gives the running versions of the update's components, and whether its image can be taken.
func (c *Client) Firmware(
	ctx context.Context, access driver.Access, update driver.Update,
) (driver.Inventory, error) {
	return call(ctx, c, access, func(v *conversation) (driver.Inventory, *failure) {
		result := driver.Inventory{Versions: map[string]string{}}
		service, f := v.updateService()
		if f != nil {
			return result, f
		}
		inv, f := v.inventory(service)
		if f != nil {
			return result, f
		}
		_, result.Obstacle = service.methodsFor(update)
		_, ofImage := service.methodsFor(driver.Update{ImageURI: update.ImageURI})
		result.OfTargets = result.Obstacle != "" && ofImage == ""
		for _, s := range inv.running {
			result.Known = append(result.Known, s.name)
		}
		var asked []slot
		for _, key := range update.Components {
			found, f := inv.find(key)
			if f != nil {
				return result, f
			}
			if len(found) > 0 {
				result.Versions[key], asked = inv.version(found), append(asked, found...)
			}
		}
		result.Updating = slices.ContainsFunc(asked, func(s slot) bool {
			return inv.read[s.link].Status.State == schemas.UpdatingState
		})
		result.OfBMC = len(result.Versions) == len(update.Components) && inv.allOfBMC(asked)
		return result, nil
	})
}
