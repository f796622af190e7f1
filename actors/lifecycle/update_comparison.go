package lifecycle

import (
	"fmt"
	"strings"

	"example.com/reeve/actors/spec"
)

// Comparison is how a host's firmware stands against an update.
type Comparison struct {
	// Err says why the update cannot work on this host.
	Err *spec.RequestError
	// Unread says why a BMC could not be asked.
	Unread string
	// Differences gives expected and actual, for each component that runs another version.
	Differences []string
	// Differing is the targets that have a difference.
	Differing spec.TargetSet
	// OfBMC says that all the components are their BMCs' own firmware.
	OfBMC bool
	// Updating says that a component gives that as its status.
	Updating bool
}

// Compare judges readings, indexed by [spec.Target], that were read with the update's components.
func (u *Update) Compare(registered *spec.Host, readings []BMCReading) Comparison {
	result := Comparison{OfBMC: true}
	if registered.BMC.Protocol() == spec.IPMI && (u.Kind == UpdateHost || len(registered.DPUs) == 0) {
		return Comparison{Err: spec.Invalid("kind", "the host's BMC speaks IPMI, which can neither read nor update "+
			"firmware; use the vendor's own tools, or give the host a Redfish address")}
	}
	if u.Kind == UpdateDPUs && len(registered.DPUs) == 0 {
		result.Err = spec.Invalid("kind", "the host has no DPUs; register them first, or use kind host")
	}
	for _, target := range u.Targets(registered) {
		name := registered.TargetName(target)
		if int(target) >= len(readings) {
			result.Unread = name + " has not been read"
			continue
		}
		bmc := readings[target]
		if bmc.Err != nil {
			result.Unread = name + ": " + bmc.Err.Text()
			continue
		}
		result.OfBMC = result.OfBMC && bmc.Inventory.OfBMC
		result.Updating = result.Updating || bmc.Inventory.Updating
		if bmc.Inventory.Obstacle != "" {
			result.Err = spec.Invalid("imageUri", name+": "+spec.Printable(bmc.Inventory.Obstacle, spec.MaxMessageBytes))
			if bmc.Inventory.OfTargets {
				result.Err.Field = "targets"
			}
		}
		for _, component := range u.Components() {
			running, known := bmc.Inventory.Versions[component]
			if !known {
				running = "nothing"
				result.Err = spec.Invalid("versions", fmt.Sprintf("%s has no component %s; it has: %s",
					name, spec.Quoted(component), spec.Printable(strings.Join(bmc.Inventory.Known, ", "), spec.MaxMessageBytes)))
			}
			if !known || running != u.Versions[component] {
				result.Differing = result.Differing.With(target)
				result.Differences = append(result.Differences, fmt.Sprintf("%s of %s: expected %s, actual %s",
					component, name, u.Versions[component], spec.Printable(running, spec.MaxLabelValueLength)))
			}
		}
	}
	return result
}
