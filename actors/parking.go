package actors

import (
	"sync"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// parked is a host between two messages. Most of a resting host is zero, and leaving that out takes
// a quarter of the room. It names only what every host has, so a new field cannot be forgotten.
// It is only here for the memory target; see docs/performance.md.
type parked struct {
	name     string
	spec     *spec.Host
	live     lifecycle.Live
	instance *lifecycle.Instance

	usual usualStatus
	// rest is the whole status, when that has more than the usual.
	rest *lifecycle.Status
}

type usualStatus struct {
	state                               lifecycle.State
	since, factsReadUpAt, rotatedAt     time.Time
	desired                             spec.DesiredPower
	power                               driver.PowerState
	health                              driver.Health
	progress                            lifecycle.ShownProgress
	hardware                            *lifecycle.Hardware
	drives                              *lifecycle.KnownDrives
	disks                               *lifecycle.KnownDisks
	dataOwner, maintenanceReason        string
	bootsFromNetwork, learnsMACs, facts bool
	maintenance, maintenanceChosen      bool
}

func usualOf(s *lifecycle.Status) usualStatus {
	return usualStatus{
		state: s.State, since: s.StateSince, desired: s.DesiredPower, power: s.Power, progress: s.BootProgress,
		hardware: s.Hardware, drives: s.Drives, disks: s.Disks, bootsFromNetwork: s.BootsFromNetwork,
		dataOwner: s.DataOwner, maintenance: s.Maintenance, maintenanceChosen: s.MaintenanceChosen,
		maintenanceReason: s.MaintenanceReason, health: s.Health, facts: s.FactsRead, factsReadUpAt: s.FactsReadUpAt,
		learnsMACs: s.LearnsMACs, rotatedAt: s.PasswordRotatedAt,
	}
}

func (u *usualStatus) status() lifecycle.Status {
	return lifecycle.Status{
		State: u.state, StateSince: u.since, DesiredPower: u.desired, Power: u.power, BootProgress: u.progress,
		Hardware: u.hardware, Drives: u.drives, Disks: u.disks, BootsFromNetwork: u.bootsFromNetwork,
		DataOwner: u.dataOwner, Maintenance: u.maintenance, MaintenanceChosen: u.maintenanceChosen,
		MaintenanceReason: u.maintenanceReason, Health: u.health, FactsRead: u.facts, FactsReadUpAt: u.factsReadUpAt,
		LearnsMACs: u.learnsMACs, PasswordRotatedAt: u.rotatedAt,
	}
}

var unparkedHosts = sync.Pool{New: func() any { return new(lifecycle.Host) }}

// park takes over a host that nothing else points to. Nil leaves the place empty.
func (p *parked) park(host *lifecycle.Host) {
	if host == nil {
		*p = parked{}
		return
	}
	p.name, p.spec, p.live = host.Name, host.Spec, host.Live
	p.usual = usualOf(&host.Status)
	p.rest = keep(p.rest, &host.Status, host.Status != p.usual.status())
	p.instance = keep(p.instance, &host.Instance, host.Instance != lifecycle.Instance{})
	unparkedHosts.Put(host)
}

// keep copies a value into its old place, or a new one, if it is needed.
func keep[T any](place, value *T, needed bool) *T {
	if !needed {
		return nil
	}
	if place == nil {
		place = new(T)
	}
	*place = *value
	return place
}

// unpark gives nil for an empty place.
func (p *parked) unpark() *lifecycle.Host {
	if p.spec == nil {
		return nil
	}
	host := unparkedHosts.Get().(*lifecycle.Host)
	*host = lifecycle.Host{Name: p.name, Spec: p.spec, Status: p.usual.status(), Live: p.live}
	if p.rest != nil {
		host.Status = *p.rest
	}
	if p.instance != nil {
		host.Instance = *p.instance
	}
	return host
}
