package bmc

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/reeve/actors/lifecycle"
)

// maxComponentsShown bounds the firmware that a check reads.
const maxComponentsShown = 512

// Report is what a check finds on a BMC. All its text is safe to print.
type Report struct {
	Address        string `json:"address"`
	Vendor         string `json:"vendor"`
	Product        string `json:"product"`
	RedfishVersion string `json:"redfishVersion"`
	// Login is session, basic or none.
	Login string `json:"login"`
	// Certificate is the pin that trust-on-first-use would store; other modes have none.
	Certificate   string            `json:"certificate,omitzero"`
	Systems       []SystemReport    `json:"systems"`
	UpdateMethods []UpdateMethod    `json:"updateMethods"`
	Firmware      []ComponentReport `json:"firmware"`
	// Usable says that a host registered like this would be identified and could be switched.
	Usable bool `json:"usable"`
	// Problems says what will not work.
	Problems []string `json:"problems"`
}

// SystemReport is one system behind a BMC.
type SystemReport struct {
	ID string `json:"id"`
	// Chosen marks the system that a host registered like this would get.
	Chosen     bool                 `json:"chosen"`
	Vendor     string               `json:"vendor"`
	Model      string               `json:"model"`
	Serial     string               `json:"serial"`
	PowerState lifecycle.PowerState `json:"powerState"`
	MACs       []lifecycle.MAC      `json:"macs"`
	ResetTypes []string             `json:"resetTypes"`
	// BootOverride is what a network boot would be set with, such as Pxe/Once; empty if nothing.
	BootOverride   string `json:"bootOverride"`
	Drives         int    `json:"drives"`
	ErasableDrives int    `json:"erasableDrives"`
}

// ComponentReport is a piece of running firmware, under the id by which an update names it.
type ComponentReport struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Version string `json:"version"`
}

func (r *Report) problem(format string, args ...any) {
	r.Problems = append(r.Problems, fmt.Sprintf(format, args...))
}

func printable(text string) string { return lifecycle.Printable(text, maxQuoteBytes) }

// Check reads what Reeve would use of a BMC, and changes nothing. It fails only if it cannot get
// as far as the list of systems.
func (c *Client) Check(ctx context.Context, endpoint lifecycle.Endpoint) (Report, error) {
	return call(ctx, c, lifecycle.Access{Endpoint: endpoint}, func(v *conversation) (Report, *failure) {
		root, f := v.root()
		if f != nil {
			return Report{}, f
		}
		members, f := v.listSystems(root)
		if f != nil {
			return Report{}, f
		}
		report := Report{
			Address: endpoint.Address, Vendor: printable(root.Vendor), Product: printable(root.Product),
			RedfishVersion: printable(root.RedfishVersion), Login: v.loginKind(), Certificate: v.access.Pin,
			Systems: []SystemReport{}, UpdateMethods: []UpdateMethod{}, Firmware: []ComponentReport{}, Problems: []string{},
		}
		v.checkSystems(&report, members)
		v.checkFirmware(&report)
		return report, nil
	})
}

func (v *conversation) loginKind() string {
	switch current, _ := v.standing(); {
	case current.basic:
		return "basic"
	case current.open():
		return "session"
	}
	return "none"
}

func (v *conversation) checkSystems(report *Report, members []link) {
	chosen, f := v.chooseSystem(members)
	if f != nil {
		report.problem("%s", f.Message)
	}
	var systems []*system
	for _, member := range members[:min(len(members), maxSystemsCompared)] {
		if s, f := v.readSystem(member.URI); f == nil && (chosen == nil || s.path != chosen.path) {
			systems = append(systems, s)
		}
	}
	if chosen != nil {
		systems = slices.Insert(systems, 0, chosen)
	}
	hosts := likelyHosts(systems)
	for _, s := range systems {
		found, controlsPower, problems := v.checkSystem(s)
		found.Chosen = s == chosen
		report.Systems = append(report.Systems, found)
		report.Usable = report.Usable || found.Chosen && controlsPower
		if found.Chosen || chosen == nil && slices.Contains(hosts, s) {
			for _, problem := range problems {
				report.problem("system %s: %s", found.ID, problem)
			}
		}
	}
}

func (v *conversation) checkSystem(s *system) (found SystemReport, controlsPower bool, problems []string) {
	found = SystemReport{
		ID: printable(s.id()), Vendor: printable(s.Manufacturer), Model: printable(s.Model), Serial: s.serial(),
		PowerState: s.power(), MACs: append([]lifecycle.MAC{}, v.macs(s)...), ResetTypes: []string{},
	}
	note := func(applies bool, problem string) {
		if applies {
			problems = append(problems, problem)
		}
	}
	offer := v.resetOffer(s)
	for _, kind := range offer.types {
		found.ResetTypes = append(found.ResetTypes, printable(string(kind)))
	}
	controlsPower = offer.controlsPower()
	note(!controlsPower, "it cannot be switched on and off, so as a host it can only be watched; a DPU needs no switching")
	note(controlsPower && len(offer.types) == 0, "it lists no reset types, so the standard ones will be tried")
	note(controlsPower && len(offer.candidates(lifecycle.GracefulOff)) == 0, "it has no graceful shutdown, so it is always forced off")
	note(controlsPower && len(offer.candidates(lifecycle.ForceOff)) == 0, "it cannot be forced off, so a hung OS keeps it on")
	note(controlsPower && len(offer.candidates(lifecycle.WarmRestart)) == 0, "it has no warm restart, so with DPUs it may boot before its network is up")

	if resource, f := v.overrideResource(s); f != nil {
		note(true, f.Message)
	} else if network := resource.Boot.offered(lifecycle.BootNetwork); len(network) == 0 {
		note(true, "it has no boot override, so its own boot order must put the network first")
	} else {
		found.BootOverride = network[0].String()
		note(len(resource.Boot.offered(lifecycle.BootDisk)) == 0, "it has no override to the disk, so its own boot order decides after an install")
	}
	note(found.Serial == "", "it reports no serial, so a swap of the hardware will go unnoticed")
	note(len(found.MACs) == 0, "it reports no usable MACs, so nothing confirms that this BMC is the host's")

	drives, f := v.drives(s)
	found.Drives = len(drives)
	found.ErasableDrives = len(slices.DeleteFunc(drives, func(d lifecycle.Drive) bool { return !d.Erasable }))
	const noErase = `release_erase = "redfish" will not work: `
	if f != nil {
		note(true, noErase+f.Message)
	} else {
		note(found.Drives == 0, noErase+"it lists no drives, though some show only while the host is On")
		note(found.ErasableDrives < found.Drives, noErase+"not every drive offers a secure erase")
	}
	return found, controlsPower, problems
}

func (v *conversation) checkFirmware(report *Report) {
	const noUpdate = "firmware cannot be updated: %s"
	service, f := v.updateService()
	if f != nil {
		report.problem(noUpdate, f.Message)
		return
	}
	methods, obstacle := service.methods()
	report.UpdateMethods = append(report.UpdateMethods, methods...)
	inv, f := v.inventory(service)
	if f != nil {
		report.problem(noUpdate, f.Message)
		return
	}
	if obstacle != "" || len(inv.running) == 0 {
		report.problem(noUpdate, cmp.Or(obstacle, "the BMC has no firmware inventory by which to verify an update"))
	}
	for _, s := range inv.running[:min(len(inv.running), maxComponentsShown)] {
		c, f := inv.component(s)
		switch {
		case f != nil:
			report.problem("firmware %s cannot be read: %s", printable(s.name), f.Message)
			if f.status == 0 {
				return
			}
		case c.runs():
			report.Firmware = append(report.Firmware, ComponentReport{ID: printable(s.name), Name: printable(c.Name), Version: printable(c.Version)})
		}
	}
}
