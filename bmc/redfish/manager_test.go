package redfish

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"example.com/reeve/actors/driver"
)

// manager takes further fields, each after a comma.
func (p *plain) manager(id, fields string, resetTypes ...string) (target string) {
	path := "/redfish/v1/Managers/" + id
	allowed := ""
	if len(resetTypes) > 0 {
		allowed = `, "ResetType@Redfish.AllowableValues": ["` + strings.Join(resetTypes, `","`) + `"]`
	}
	p.resource(path, `{"ManagerType": "BMC", "Actions": {"#Manager.Reset": {"target": "`+path+`/reset"`+allowed+`}}`+
		fields+`}`)
	return "POST " + path + "/reset"
}

func TestResetBMCFindsTheSystemsManager(t *testing.T) {
	p, ctx := newWorkshop(t, `, "UUID": "here"`), t.Context()
	p.collection("/redfish/v1/Managers", "GPU", "BMC")
	p.manager("GPU", "")
	p.on(p.manager("BMC", ""), respond(204, ""))
	equal(t, "permanent", wantError(t, p.ResetBMC(ctx, p.access), driver.Refused, "GPU, BMC").Permanent, true)
	equal(t, "writes", len(p.written()), 0)

	p.system("On", `, "Links": {"ManagedBy": [{"@odata.id": "`+managerPath+`"}]}`)
	ok(t, p.ResetBMC(ctx, p.access))

	p.on("GET "+systemPath, respond(500, ""))
	p.manager("BMC", `, "Links": {"ManagerForServers": [{"@odata.id": "`+systemPath+`/"}]}`)
	ok(t, p.ResetBMC(ctx, p.access))

	p.access.SystemURI = ""
	p.on("GET /redfish/v1/Managers/GPU", respond(500, ""))
	wantError(t, p.ResetBMC(ctx, p.access), driver.Temporary, "GPU got 500")
	p.manager("BMC", `, "ServiceEntryPointUUID": "here"`)
	ok(t, p.ResetBMC(ctx, p.access))

	p.manager("BMC", "")
	p.resource("/redfish/v1/Managers/GPU", `{"ManagerType": "EnclosureManager"}`)
	ok(t, p.ResetBMC(ctx, p.access))
}

func TestResetBMCSendsOnlyAPlainRestart(t *testing.T) {
	const graceful, force = `{"ResetType":"GracefulRestart"}`, `{"ResetType":"ForceRestart"}`
	done := respond(204, "")
	for _, row := range []struct {
		offered []string
		answer  http.HandlerFunc
		want    []string
		fault   driver.BMCErrorKind
	}{
		{[]string{"ForceRestart", "GracefulRestart"}, done, []string{graceful}, ""},
		{[]string{"StatefulReset", "ForceRestart"}, done, []string{force}, ""},
		{[]string{"PowerCycle", "ResetAll", "ForceOff"}, done, nil, driver.Unsupported},
		{nil, refuse(400, "ResetInProgress", ""), []string{graceful}, ""},
		{nil, refuse(400, "ActionParameterUnknown", ""), []string{graceful, force, "{}"}, driver.Unsupported},
		{nil, refuse(400, "Locked", "Lockdown mode is on."), []string{graceful}, driver.Refused},
		{nil, respond(202, `{"TaskState": "Exception"}`), []string{graceful}, driver.Refused},
		{nil, drop, []string{graceful}, driver.Temporary},
	} {
		p := newWorkshop(t, "")
		p.on(p.manager("BMC", "", row.offered...), row.answer)
		if err := p.ResetBMC(t.Context(), p.access); row.fault == "" {
			ok(t, err)
		} else {
			equal(t, "unanswered", wantError(t, err, row.fault, "").Unanswered, row.fault == driver.Temporary)
		}
		equal(t, "writes", fmt.Sprint(p.written()), fmt.Sprint(row.want))
	}
}

func TestFirmwareOfTheBMC(t *testing.T) {
	p := newWorkshop(t, "")
	p.resource("/update", `{"FirmwareInventory": {"@odata.id": "/fw"}}`)
	p.manager("BMC", `, "Links": {"SoftwareImages": [{"@odata.id": "/fw/linked"}, {"@odata.id": "/fw/bios"}]}`)
	p.collection("/fw", "linked", "related", "bios", "satellite", "unlinked", "Backup")
	for id, item := range map[string]string{
		"related": managerPath, "bios": systemPath + "/Bios", "satellite": "/redfish/v1/Managers/GPU",
	} {
		p.resource("/fw/"+id, `{"Name": "Part", "Version": "1", "RelatedItem": [{"@odata.id": "`+item+`"}]}`)
	}
	p.resource("/fw/linked", `{"Version": "2"}`)
	p.resource("/fw/unlinked", `{"Version": "3"}`)
	for keys, want := range map[string]bool{
		"linked": true, "linked related": true, "related bios": false, "satellite": false, "unlinked": false,
		"linked absent": false, "": false,
	} {
		update := driver.Update{Components: strings.Fields(keys)}
		inventory, err := p.Firmware(t.Context(), p.access, update)
		ok(t, err)
		equal(t, keys, inventory.OfBMC, want)
	}

	listed, err := p.ListFirmware(t.Context(), p.access)
	ok(t, err)
	equal(t, "list", fmt.Sprint(listed),
		"[{linked  2} {related Part 1} {bios Part 1} {satellite Part 1} {unlinked  3} {Backup  }]")
}
