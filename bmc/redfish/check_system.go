package redfish

import (
	"cmp"
	"slices"
	"strings"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// checkSystems gives the system that a host would get, if there is one.
func (v *conversation) checkSystems(report *Report, root serviceRoot, members []link) *system {
	chosen, f := v.chooseSystem(members)
	var systems []*system
	if f != nil {
		report.Block("%s", f.Message)
	} else {
		systems = append(systems, chosen)
	}
	for _, member := range members[:min(len(members), maxSystemsCompared)] {
		if chosen != nil && member.URI == chosen.path {
			continue
		}
		if s, f := v.readSystem(member.URI); f == nil && (chosen == nil || s.path != chosen.path) {
			systems = append(systems, s)
		}
	}
	hosts := likelyHosts(systems)
	for _, s := range systems {
		check := systemCheck{conversation: v, root: root, system: s, report: report}
		if s != chosen && (chosen != nil || !slices.Contains(hosts, s)) {
			// What is wrong with a neighbour or a baseboard is no matter for this host.
			check.report = &Report{}
		}
		found := check.run()
		found.Chosen = s == chosen
		report.Systems = append(report.Systems, found)
	}
	return chosen
}

// systemCheck looks at one system.
type systemCheck struct {
	*conversation
	root   serviceRoot
	system *system
	report *Report
	found  SystemReport
}

// note adds a finding, if it applies, through one of the report's methods.
func (c *systemCheck) note(add func(string, ...any), applies bool, finding string) {
	if applies {
		add("system %s: %s", c.found.ID, finding)
	}
}

func (c *systemCheck) run() SystemReport {
	s := c.system
	var identified driver.System
	c.addMACs(&identified, c.root, s)
	c.found = SystemReport{
		ID: printable(s.id()), Vendor: printable(s.Manufacturer), Model: printable(s.Model), Serial: s.serial(),
		MACs: append([]spec.MAC{}, identified.MACs...), ResetTypes: []string{},
	}
	c.resets()
	c.state()
	c.overrides()
	c.note(c.report.Problem, c.found.Serial == "", "it reports no serial, so a swap of the hardware will go unnoticed")
	c.note(c.report.Problem, len(c.found.MACs) == 0,
		"it reports no usable MACs, so nothing confirms that this BMC is the host's, "+
			"and they must be registered unless a DPU shows them")
	c.erasure()
	return c.found
}

func (c *systemCheck) resets() {
	offer := c.resetOffer(c.system)
	for _, kind := range offer.types {
		c.found.ResetTypes = append(c.found.ResetTypes, printable(string(kind)))
	}
	if !offer.controlsPower() {
		c.note(c.report.Block, true,
			"it cannot be switched on and off, so as a host it can only be watched; a DPU needs no switching")
		return
	}
	if _, f := c.resolve(offer.target); f != nil {
		c.note(c.report.Block, true, "it cannot be switched on and off: "+f.Message)
	}
	lacks := func(action driver.Command) bool { return len(offer.candidates(action)) == 0 }
	c.note(c.report.Problem, len(offer.types) == 0, "it lists no reset types, so the standard ones will be tried")
	c.note(c.report.Problem, lacks(driver.GracefulOff), "it has no graceful shutdown, so it is always forced off")
	c.note(c.report.Problem, lacks(driver.ForceOff), "it cannot be forced off, so a hung OS keeps it on")
	c.note(c.report.Problem, lacks(driver.WarmRestart),
		"it has no warm restart, so with DPUs it may boot before its network is up")
}

func (c *systemCheck) state() {
	s := c.system
	progress, name := s.progress()
	c.found.PowerState, c.found.OtherPower, c.found.BootProgress = s.power(), c.otherPower(s.systemState), c.word(name)
	switch other := c.found.OtherPower; {
	case s.power() != driver.PowerUnknown:
	case other == driver.PowerPaused:
		c.note(c.report.Warn, true, "its power reads Paused, as that of a DPU without an OS does")
	case other == driver.PoweringOff, strings.EqualFold(string(other), "PoweringOn"):
		c.note(c.report.Warn, true, "its power reads "+string(other)+"; check again, since that should pass in minutes")
	default:
		c.note(c.report.Block, true, "its power reads "+cmp.Or(string(other), "empty")+
			", and Reeve needs On or Off to confirm a command; if the BMC or the host has just restarted, check again")
	}
	c.note(c.report.Warn, progress == driver.ProgressSetup && s.power() == driver.On,
		"the host sits in firmware setup ("+c.found.BootProgress+"); if it does so on every boot, no install will start")
	c.note(c.report.Warn, progress == driver.ProgressPOST && s.power() == driver.On,
		"the host is in POST ("+c.found.BootProgress+"), during which a BMC may refuse writes and list fewer drives")
	c.note(c.report.CannotTell, name == "", "how far a boot has come, since it shows no boot progress")
}

func (c *systemCheck) overrides() {
	resource, f := c.overrideResource(c.system)
	if f != nil {
		c.note(c.report.Block, true, "its boot override cannot be read: "+f.Message)
		return
	}
	boot := resource.Boot
	network := boot.offered(driver.BootNetwork)
	if boot.hasOverride() {
		c.found.CurrentOverride = c.describeBoot(boot.current(), boot.mode())
	}
	if len(network) == 0 {
		c.note(c.report.Problem, true, "it has no boot override, so its own boot order must put the network first")
		return
	}
	c.found.BootOverride = network[0].String()
	c.note(c.report.Problem, len(boot.offered(driver.BootDisk)) == 0,
		"it has no override to the disk, so its own boot order decides after an install")
	c.note(c.report.Warn, network[0].Enabled == continuous,
		"it has no one-time override, so Reeve must undo each network boot afterwards")
	c.note(c.report.Warn, !boot.current().off() && boot.current().Enabled == continuous,
		"its override reads "+c.word(boot.current().String())+
			", which holds for every boot; some BMCs show a one-time override so too, and keep it")
}

func (c *systemCheck) erasure() {
	const noErase = `release_erase = "redfish" will not work: `
	drives, f := c.drives(c.system)
	if f != nil {
		c.note(c.report.Problem, true, noErase+f.Message)
		return
	}
	c.found.Drives = len(drives)
	c.found.ErasableDrives = len(slices.DeleteFunc(drives, func(d driver.Drive) bool { return !d.Erasable }))
	c.note(c.report.Problem, c.found.Drives == 0, noErase+"it lists no drives, though some show only while the host is On")
	c.note(c.report.Problem, c.found.ErasableDrives < c.found.Drives, noErase+"not every drive offers a secure erase")
}
