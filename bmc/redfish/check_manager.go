package redfish

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var lockdownName = regexp.MustCompile(`(?i)lockdown(mode|enabled)?$`)

func (v *conversation) checkManager(report *Report) {
	m, f := v.ownManager()
	if f == nil {
		_, _, f = v.restartsOf(m)
	}
	if report.Restartable = f == nil; f != nil {
		report.Problem("the BMC cannot be restarted through Reeve, as its own firmware may need: %s", f.Message)
	}
	locked, shown := v.lockdown(m)
	switch {
	case locked != "":
		report.deny("the BMC is in lockdown (%s), in which it refuses boot overrides and updates; switch that off",
			v.word(locked))
	case !shown:
		report.CannotTell("whether the BMC is locked against changes, since it shows no lockdown setting")
	}
}

// lockdown gives the name of a lockdown setting that is on, and whether the BMC shows any. Redfish has
// none, so vendors keep it under the manager's Oem, or in a resource that is linked from there.
func (v *conversation) lockdown(m *manager) (locked string, shown bool) {
	if m == nil {
		return "", false
	}
	documents := []any{nil, nil}
	// A section that is missing stays nil.
	_, _ = json.Unmarshal(m.OEM, &documents[0]), json.Unmarshal(m.OEMLinks, &documents[1])
	var linked []string
	walkJSON(documents, "", func(name string, value any) {
		uri, _ := value.(string)
		isOwnAttributes := strings.Contains(uri, "Attributes") && link{uri}.id() == m.id()
		if name == "@odata.id" && (lockdownName.MatchString(link{uri}.id()) || isOwnAttributes) {
			linked = append(linked, uri)
		}
	})
	const maxLinked = 4
	for _, uri := range linked[:min(len(linked), maxLinked)] {
		var resource any
		if _, f := v.get(uri, &resource); f == nil {
			documents = append(documents, resource)
		}
	}
	walkJSON(documents, "", func(name string, value any) {
		if lockdownName.MatchString(name) {
			if shown = true; value == true || value == "Enabled" {
				locked = name
			}
		}
	})
	return locked, shown
}

// walkJSON visits each plain value of a decoded document, with the name of its field.
func walkJSON(value any, name string, visit func(name string, value any)) {
	switch value := value.(type) {
	case map[string]any:
		for _, field := range slices.Sorted(maps.Keys(value)) {
			walkJSON(value[field], field, visit)
		}
	case []any:
		for _, item := range value {
			walkJSON(item, name, visit)
		}
	default:
		visit(name, value)
	}
}
