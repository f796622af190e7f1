package api

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
)

// maxChangeBytes bounds the list of changes, as JSON, in an import's answer and in its idempotency record.
const maxChangeBytes = 4 << 20

// importReport lists the changes of the first hosts that an import updates.
type importReport struct {
	changes []wire.HostChange
	bytes   int
}

// Reset implements [persistence.ImportReport].
func (r *importReport) Reset() { *r = importReport{} }

// AddUpdate implements [persistence.ImportReport].
func (r *importReport) AddUpdate(before, after *lifecycle.Host) {
	if r.bytes > maxChangeBytes {
		return
	}
	change := wire.HostChange{Name: before.Name, Fields: difference(before, after)}
	encoded, _ := json.Marshal(change) // It holds only strings.
	if r.bytes += len(encoded) + len(","); r.bytes <= maxChangeBytes {
		r.changes = append(r.changes, change)
	}
}

// Answer implements [persistence.ImportReport].
func (r *importReport) Answer(imported *persistence.Imported) any { return r.show(imported, false) }

func (r *importReport) show(imported *persistence.Imported, dryRun bool) wire.Imported {
	return wire.Imported{
		DryRun: dryRun, Created: len(imported.Created), Updated: len(imported.Updated), Unchanged: imported.Unchanged,
		Changes: append([]wire.HostChange{}, r.changes...),
	}
}

// difference lists the registered fields that differ, with their values unless they are passwords.
func difference(before, after *lifecycle.Host) []wire.FieldChange {
	from, to := flatten(before), flatten(after)
	both := maps.Clone(from)
	maps.Copy(both, to)
	changes := []wire.FieldChange{}
	for _, field := range slices.Sorted(maps.Keys(both)) {
		was, had := from[field]
		is, has := to[field]
		switch {
		case was == is && had == has:
		case was.secret || is.secret:
			changes = append(changes, wire.FieldChange{Field: field})
		default:
			// The value is a substring of its row, which it would otherwise keep in memory.
			changes = append(changes, wire.FieldChange{Field: field, From: was.text, To: strings.Clone(is.text)})
		}
	}
	return changes
}

type fieldValue struct {
	text   string
	secret bool
}

func flatten(h *lifecycle.Host) map[string]fieldValue {
	fields := map[string]fieldValue{
		"macs":              {text: strings.Join(showMACs(h), " ")},
		"bootAddresses":     {text: strings.Join(showBootAddresses(h), " ")},
		"dpus":              {text: strings.Join(each(h.Spec.DPUs, func(dpu spec.DPU) string { return dpu.Name }), " ")},
		"maintenance":       {text: strconv.FormatBool(h.Maintenance)},
		"maintenanceReason": {text: h.MaintenanceReason},
		"desiredPowerState": {text: string(h.DesiredPower)},
	}
	for name, value := range h.Spec.PlainFields() {
		fields[name] = fieldValue{text: value}
	}
	fields["pool"] = fieldValue{text: h.Spec.PoolName()}
	for key, value := range h.Spec.Labels {
		fields["labels."+key] = fieldValue{text: value}
	}
	addBMC := func(prefix string, bmc spec.Endpoint) {
		fields[prefix+"address"] = fieldValue{text: bmc.Address}
		fields[prefix+"username"] = fieldValue{text: bmc.Username}
		fields[prefix+"password"] = fieldValue{text: string(bmc.Password), secret: true}
		fields[prefix+"systemId"] = fieldValue{text: bmc.SystemID}
		fields[prefix+"tls"] = fieldValue{text: string(bmc.TLS)}
		fields[prefix+"legacyCiphers"] = fieldValue{text: strconv.FormatBool(bmc.LegacyCiphers)}
		fields[prefix+"console"] = fieldValue{text: bmc.Console}
		fields[prefix+"bootMode"] = fieldValue{text: string(bmc.BootMode)}
	}
	addBMC("bmc.", h.Spec.BMC)
	for _, dpu := range h.Spec.DPUs {
		addBMC("dpus."+dpu.Name+".bmc.", dpu.BMC)
	}
	return fields
}
