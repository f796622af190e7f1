package redfish

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/driver"
)

func TestOnlyTheMistypedValuesAreLost(t *testing.T) {
	const body = `{"Name": "Disk 0", "CapacityBytes": "1 TB", "Location": {"Info": "bay 0"},
		"Status": {"Health": "Critical", "State": 7, "Conditions": "none"},
		"Operations": [{"OperationName": "Erase", "PercentageComplete": 42.5}, "idle", {"PercentageComplete": 100.0}]}`
	var d schemas.Drive
	equal(t, "gofish rejects the reply", json.Unmarshal([]byte(body), &d) != nil, true)
	ok(t, json.Unmarshal(withoutMistyped[schemas.Drive]([]byte(body)), &d))
	equal(t, "name", d.Name, "Disk 0")
	equal(t, "health", d.Status.Health, schemas.CriticalHealth)
	equal(t, "working", (&drive{Drive: d}).working(), true)
	equal(t, "whole percentage", *d.Operations[2].PercentageComplete, 100)
}

// Each resource that gofish reads has a field that it would reject, and a byte order mark.
func TestAMistypedFieldLeavesABMCUsable(t *testing.T) {
	p, ctx := newPlain(t), t.Context()
	to := func(path string) string { return `{"@odata.id": "` + path + `"}` }
	mistyped := func(path, fields string) { p.resource(path, "\ufeff"+`{"Description": 5, `+fields+`}`) }
	p.resource(rootPath, `{"UpdateService": `+to("/update")+`, "Managers": `+to("/managers")+
		`, "AccountService": `+to("/users")+`}`)
	p.system("On", `, "EthernetInterfaces": `+to("/ports")+`, "Storage": `+to("/storage"))
	for _, list := range []string{"/ports", "/storage", "/managers", "/fw", "/users/Accounts"} {
		p.collection(list, "a")
	}
	p.resource("/users", `{}`)
	p.resource("/storage/a", `{"Drives": [`+to("/drive")+`]}`)
	mistyped("/ports/a", `"SpeedMbps": "fast", "MACAddress": "00:00:5e:00:53:01"`)
	mistyped("/drive", `"Name": "Disk", "Actions": {"#Drive.Reset": [], "#Drive.SecureErase": {"target": "/erase"}}`)
	mistyped("/managers/a", `"ManagerType": "BMC", "Actions": {"#Manager.Reset": {"target": "/restart"}}`)
	mistyped("/update", `"ServiceEnabled": "true", "HttpPushUri": "/push", "FirmwareInventory": `+to("/fw"))
	mistyped("/fw/a", `"Name": "BIOS", "Version": "1.0", "Active": "true"`)
	mistyped("/users/Accounts/a", `"UserName": "admin", "RoleId": "Custom", "Links": {"Role": `+to("/role")+`}`)
	mistyped("/role", `"IsPredefined": "no", "AssignedPrivileges": ["ConfigureComponents"]`)

	report, err := p.Check(ctx, p.access.Endpoint, CheckOptions{})
	ok(t, err)
	equal(t, "usable", report.Usable, true)
	equal(t, "MACs", join(report.Systems[0].MACs), "00:00:5e:00:53:01")
	equal(t, "erasable drives", report.Systems[0].ErasableDrives, 1)
	equal(t, "restartable", report.Restartable, true)
	equal(t, "update methods", join(report.UpdateMethods), string(PlainPush))
	equal(t, "firmware", fmt.Sprint(report.Firmware), "[{a BIOS 1.0}]")
	equal(t, "privileges are read", strings.Contains(join(report.Warnings), "Custom lacks the privilege"), true)

	mistyped("/drive", `"Name": "`+strings.Repeat("x", maxRepairedBytes)+`"`)
	wantError(t, errorOf(p.Drives(ctx, p.access)), driver.Temporary, "GET /drive cannot be read")
}
