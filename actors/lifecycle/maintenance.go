package lifecycle

import (
	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// configureMaintenance takes an operator's choice. A reason alone turns maintenance on, and the end of it drops that.
func (t *turn) configureMaintenance(fields *spec.HostFields) {
	t.MaintenanceReason = fields.Reason().Or(t.MaintenanceReason)
	wanted := fields.WantedMaintenance()
	if !wanted.Set {
		return
	}
	t.MaintenanceChosen = true
	if !wanted.Value {
		t.MaintenanceReason = ""
	}
	if t.Maintenance && !wanted.Value {
		t.Manager.Urgent = true
		t.forgetReadings()
	}
	changed := t.Maintenance != wanted.Value
	t.Maintenance = wanted.Value
	if changed && t.HasInstance() {
		t.tellTenantOfMaintenance()
	}
}

// tellTenantOfMaintenance leaves the reason out, which is the operators' own.
func (t *turn) tellTenantOfMaintenance() {
	message := "the host's maintenance has ended"
	if t.Maintenance {
		message = "an operator has put the host in maintenance, so Reeve does not keep its power as it is wanted"
	}
	t.emitForTenant(Event{Kind: EventInstanceChanged, Message: message})
}

// beginMaintenance is Reeve's own doing.
func (t *turn) beginMaintenance(reason string) {
	if t.Maintenance {
		return
	}
	t.Maintenance, t.MaintenanceChosen = true, false
	if t.env.CanStore(FormatConditions) {
		t.MaintenanceReason = reason
	}
}

// mayBeSomebodysServer is a host that Reeve has put in maintenance, and that has not been seen to be idle.
func (h *Host) mayBeSomebodysServer() bool {
	return h.Maintenance && !h.MaintenanceChosen && h.Power != driver.Off
}

func (h *Host) somebodysServerMessage() string {
	return "it is in maintenance and may be somebody's running server; if it is not, first run: " +
		"reeve host maintenance " + h.Name + " on"
}
