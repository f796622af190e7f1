package api

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence/audit"
)

// sampleOf is a value, as JSON, that a new host does not have. It comes from the field's own description.
func sampleOf(field reflect.StructField) string {
	choices := strings.Split(field.Tag.Get("enum"), ",")
	switch {
	case field.Type == reflect.TypeFor[*bool]():
		return "true"
	case field.Type == reflect.TypeFor[*string]():
		return `"` + cmp.Or(choices[len(choices)-1], field.Tag.Get("example"), "sample") + `"`
	}
	return field.Tag.Get("example")
}

func TestEveryHostFieldIsStoredShownAndReported(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	const registration = `{"name": "n1", "macs": ["02:00:00:00:00:77"], "bmc": {"address": "http://127.0.0.1:1"}}`
	if got := s.send(adminToken, http.MethodPost, "/api/v1/hosts", registration); got.status != http.StatusCreated {
		t.Fatal(got.body)
	}
	for field := range reflect.TypeFor[wire.HostFields]().Fields() {
		name, sample := spec.JSONName(field), sampleOf(field)
		if name == "bmc" || name == "dpus" {
			// Their samples are addresses, which the host would dial. Other tests change them.
			continue
		}
		change := `"` + name + `": ` + sample
		report := s.send(adminToken, http.MethodPost, "/api/v1/hosts/import?update=true&dryRun=true",
			`{"hosts": [{"name": "n1", `+change+`}]}`, "Content-Type", "application/json")
		if !strings.Contains(report.body, `"field":"`+name) {
			t.Errorf("an import does not report a change of %s: %s", name, report.body)
		}
		before := must(s.admin.Host(t.Context(), "n1"))(t).ETag
		s.send(adminToken, http.MethodPatch, "/api/v1/hosts/n1", "{"+change+"}")
		audited := changesOf(s.trail(client.AuditFilter{Last: 1})[0])
		if must(s.admin.Host(t.Context(), "n1"))(t).ETag == before ||
			!slices.ContainsFunc(audited, func(change string) bool { return strings.HasPrefix(change, name) }) {
			t.Errorf("the ETag or the audit trail misses a change of %s: %q", name, audited)
		}
		var stored map[string]json.RawMessage
		check(t, json.Unmarshal([]byte(s.send(adminToken, http.MethodGet, "/api/v1/hosts/n1", "").body), &stored))
		if string(stored[name]) != sample {
			t.Errorf("%s was set to %s, and reads as %s; see docs/architecture.md#add-a-host-field", name, sample, stored[name])
		}
	}
}

func TestEveryRegisteredFieldCanBeSet(t *testing.T) {
	for registered, settable := range map[reflect.Type]reflect.Type{
		reflect.TypeFor[spec.Host]():     reflect.TypeFor[wire.HostFields](),
		reflect.TypeFor[spec.Endpoint](): reflect.TypeFor[wire.BMCFields](),
	} {
		for field := range registered.Fields() {
			if _, has := settable.FieldByName(field.Name); !has {
				t.Errorf("%s has %s, and %s does not", registered, field.Name, settable)
			}
		}
	}
}

func TestEveryFieldOfABMCReachesItsEndpoint(t *testing.T) {
	for field := range reflect.TypeFor[wire.BMCFields]().Fields() {
		typed := wire.BMCFields{Address: new("127.0.0.1")}
		if field.Name == "BootMode" {
			typed.Address = new("ipmi://127.0.0.1")
		}
		before := must(hostWithBMC(typed))(t)
		check(t, json.Unmarshal([]byte(`{"`+spec.JSONName(field)+`": `+sampleOf(field)+`}`), &typed))
		after := must(hostWithBMC(typed))(t)
		if got := before.Differences(after); len(got) != 1 || got[0] != "bmc."+spec.JSONName(field) {
			t.Errorf("setting bmc.%s changes %v", spec.JSONName(field), got)
		}
		if maps.Equal(audit.HostSettings(&lifecycle.Host{Spec: before}), audit.HostSettings(&lifecycle.Host{Spec: after})) {
			t.Errorf("the audit trail misses a change of bmc.%s", spec.JSONName(field))
		}
	}
}

func hostWithBMC(typed wire.BMCFields) (*spec.Host, error) {
	endpoint, invalid := spec.NewEndpoint(endpointFields(typed))
	if invalid != nil {
		return nil, invalid
	}
	return &spec.Host{BMC: endpoint}, nil
}
