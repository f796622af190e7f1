package api

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

func TestBadInputIsNamedAndStoresNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	machines := s.rack(2, sim.Config{})
	instance := must(s.admin.CreateInstance(t.Context(), wire.NewInstance{Name: "web",
		InstanceFields: wire.InstanceFields{Host: machines[1].Name(), IPXEScript: idleScript, Completion: "phone-home"}}))(t)
	const secret = "hunter2-secret"
	fill := strings.NewReplacer("HOST", machines[0].Name(), "TAKEN", machines[0].MACs()[0], "INSTANCE", instance.ID,
		"BMC", `"bmc": {"address": "http://127.0.0.1:1", "password": "`+secret+`"}`, "MAC", `"macs": ["02:ff:00:00:00:01"]`,
		"SCRIPT", `"ipxeScript": "#!ipxe\n"`, "SECRET", secret, "LONG", strings.Repeat("x", 300<<10), "HUGE",
		strings.Repeat("x", maxBodyBytes))

	for _, c := range []struct {
		request, body string
		status        int
		field         string
	}{
		{"POST /hosts", `{"name": "a", "macs": ["zz"], BMC}`, 422, "macs[0]"},
		{"POST /hosts", `{"name": "a", "macs": ["TAKEN"], BMC}`, 409, "macs"},
		{"POST /hosts", `{"name": "HOST", MAC, BMC}`, 409, "name"},
		{"POST /hosts", `{"name": "a", BMC, "macs": ["none"]}`, 422, "macs[0]"},
		{"POST /hosts", `{"name": "a", BMC, "pool": "no pool"}`, 422, "pool"},
		{"POST /hosts", `{"name": "a", BMC, "maintenanceReason": "a\nb"}`, 422, "maintenanceReason"},
		{"POST /hosts", `{"name": "a", MAC}`, 422, "bmc.address"},
		{"POST /hosts", `{MAC, BMC}`, 422, "name"},
		{"POST /hosts", `{"name": "a\u0000", MAC, BMC}`, 422, "name"},
		{"POST /hosts", `{"name": "a", MAC, BMC, "colour": "SECRET"}`, 422, "colour"},
		{"POST /hosts", `{"name": "a", MAC, "bmc": {"address": "127.0.0.1:1", "pasword": "SECRET"}}`, 422, "bmc.pasword"},
		{"POST /hosts", `{"name": "a", MAC, "bmc": {"address": "127.0.0.1:1", "password": ["SECRET"]}}`, 422, "bmc.password"},
		{"POST /hosts", `{"name": "a", MAC, "bmc": {"address": "admin:SECRET@127.0.0.1:1"}}`, 422, "bmc.address"},
		{"POST /hosts", `{"name": "a", MAC, BMC, "labels": {"k": "\u0000"}}`, 422, "labels.k"},
		{"POST /hosts", `{"name": "a", MAC, BMC, "dpus": [null]}`, 422, "dpus[0]"},
		{"POST /hosts", `{"name": "a", MAC, BMC`, 400, "body"},
		{"POST /hosts", `{"name": "a", MAC, BMC} {}`, 400, "body"},
		{"POST /hosts", "{\"name\": \"a\", MAC, BMC, \"labels\": {\"k\": \"\xff\"}}", 400, "body"},
		{"POST /hosts", `null`, 422, "body"},
		{"POST /hosts", ``, 400, ""},
		{"POST /hosts", `{"name": "HUGE"}`, 413, "body"},
		{"POST /hosts", `{"name": "a", BMC, "macs": [` + strings.Repeat("0,", maxBodyValues) + `0]}`, 413, "body"},
		{"PATCH /hosts/HOST", `{"name": "b"}`, 422, "name"},
		{"PATCH /hosts/HOST", `{"macs": []}`, 422, "macs"},
		{"PATCH /hosts/HOST", `{"desiredPowerState": "asleep"}`, 422, "desiredPowerState"},
		{"PUT /hosts/HOST/boot-override", `{"ipxeScript": "boot"}`, 422, "ipxeScript"},
		{"POST /hosts/HOST/reprovision",
			`{"kind": "host", "imageUri": "http://127.0.0.1:1/x", "versions": {"BIOS": "2"}, "targets": ["BIOS"]}`, 422,
			"targets[0]"},
		{"POST /hosts/HOST/reprovision", `{"kind": "dpu", "imageUri": "http://127.0.0.1:1/x", "versions": {"DPU_NIC": "2"}}`,
			422, "kind"},
		{"POST /hosts/HOST/reprovision", `{"kind": "host", "imageUri": "http://127.0.0.1:1/x", "versions": {"TOASTER": "2"}}`,
			422, "versions"},
		{"POST /hosts/HOST/reprovision",
			`{"kind": "host", "imageUri": "http://a:SECRET@127.0.0.1:1/x", "versions": {"BIOS": "2"}}`, 422, "imageUri"},
		{"POST /hosts/HOST/adopt", `{"name": "a", "tenant": "\u0000"}`, 422, "tenant"},
		{"POST /hosts/import?dryRun", "name\n", 422, "dryRun"},
		{"POST /hosts/import?dryrun=true", "name\n", 422, "dryrun"},
		{"POST /hosts/import?dryRun=true;update=true", "name\n", 400, ""},

		{"POST /instances", `{"name": "a", "ipxeScript": "boot"}`, 422, "ipxeScript"},
		{"POST /instances", `{"name": "a", "ipxeScript": "#!ipxe\n\u0000"}`, 422, "ipxeScript"},
		{"POST /instances", `{"name": "a"}`, 422, "ipxeScript"},
		{"POST /instances", `{"name": "a", "ipxeScript": "#!ipxe\nLONG"}`, 413, "ipxeScript"},
		{"POST /instances", `{"name": "a", SCRIPT, "userData": "SECRET LONG"}`, 413, "userData"},
		{"POST /instances", `{"name": "a", SCRIPT, "userData": "#cloud-config\npassword: [SECRET"}`, 422, "userData"},
		{"POST /instances", `{"name": "a", SCRIPT, "userData": "SECRET", "completion": "soon"}`, 422, "completion"},
		{"POST /instances", `{"name": "a", SCRIPT, "provisioningDeadline": "0s"}`, 422, "provisioningDeadline"},
		{"POST /instances", `{"name": "a", SCRIPT, "host": "\u0000"}`, 422, "host"},
		{"POST /instances", `{"name": "a", SCRIPT, "selector": {"\u0000": "x"}}`, 422, "selector"},
		{"POST /instances", `{"name": "a", SCRIPT, "tenant": "nobody"}`, 422, "tenant"},
		{"POST /instances", `{"name": "a && reboot", SCRIPT}`, 422, "name"},
		{"POST /instances", `{"name": "web", SCRIPT}`, 409, "name"},
		{"POST /instances/batch", `{"namePrefix": "a", "count": 0, SCRIPT}`, 422, "count"},
		{"POST /instances/batch", `{"namePrefix": "a", "count": 10001, SCRIPT}`, 422, "count"},
		{"POST /instances/batch", `{"namePrefix": "a", "count": 1, "Count": 10001, SCRIPT}`, 422, "Count"},
		{"POST /instances/batch", `{"namePrefix": "a", "count": 10001, "count": null, SCRIPT}`, 422, "count"},
		{"POST /instances/batch", `{"namePrefix": "", "count": 1, SCRIPT}`, 422, "namePrefix"},
		{"PATCH /instances/INSTANCE", `{"labels": {"a": "b"}, "ipxeScript": "boot"}`, 422, "ipxeScript"},
		{"PATCH /instances/INSTANCE", `{"userData": "#cloud-config\npassword: [SECRET"}`, 422, "userData"},
		{"PATCH /instances/INSTANCE", `{"desiredPowerState": "power-manager-disabled"}`, 422, "desiredPowerState"},
		{"PATCH /instances/INSTANCE", `{"triggerReboot": true}`, 409, ""},
		{"POST /tenants", `{"name": "a b"}`, 422, "name"},
		{"POST /tenants", `{"name": "a", "hostQuota": -1}`, 422, "hostQuota"},
		{"PUT /tenants/default/quota", `{}`, 422, "hostQuota"},
		{"POST /operator-tokens", `{"name": "admin"}`, 409, "name"},

		{"GET /hosts?cursor=nonsense", "", 422, "cursor"},
		{"GET /hosts?cursor=aG9zdHMgMSAA", "", 422, "cursor"},
		{"GET /hosts/HOST/events?cursor=b2xkZXN0IDEgeA", "", 422, "cursor"},
		{"GET /hosts?limit=0", "", 422, "limit"},
		{"GET /hosts?limit=5001", "", 422, "limit"},
		{"GET /hosts?state=Sleeping", "", 422, "state"},
		{"GET /hosts?state=Ready&state=Failed", "", 422, "state"},
		{"GET /hosts?name=%00", "", 422, "name"},
		{"GET /hosts?label=gpu", "", 422, "label"},
		{"GET /hosts?label=gpu=%ff", "", 422, "label.gpu"},
		{"GET /instances?status=ready", "", 422, "status"},
		{"GET /instances?host=%00", "", 422, "host"},
		{"GET /instances/INSTANCE?wait=60", "", 422, "wait"},
		{"GET /instances/INSTANCE?wait=2h", "", 422, "wait"},
		{"GET /events?after=x", "", 422, "after"},
		{"GET /events?instance=%00", "", 422, "instance"},
		{"DELETE /hosts/HOST%2Fboot-override", "", 404, ""},
		{"PUT /hosts", "", 405, ""},
		{"GET /nothing", "", 404, ""},
	} {
		method, path, _ := strings.Cut(fill.Replace(c.request), " ")
		got := s.send(adminToken, method, wire.BasePath+path, fill.Replace(c.body))
		problem := got.problem()
		named := c.field == "" || len(problem.Errors) > 0 && problem.Errors[0].Field == c.field &&
			strings.Contains(problem.Detail, c.field)
		if got.status != c.status || problem.Status != c.status || !named || strings.Contains(got.body, secret) ||
			got.header.Get("Content-Type") != "application/problem+json" {
			t.Errorf("%s %s\n got %d %.500s\nwant %d, naming %q and no secret", c.request, c.body, got.status, got.body,
				c.status, c.field)
		}
	}
	if stored := s.count(
		`SELECT count(*) FROM events WHERE asked_by <> '' AND kind NOT IN ('host-registered', 'instance-created')`) +
		s.count(`SELECT (SELECT count(*) FROM hosts) + (SELECT count(*) FROM instances) +
			(SELECT count(*) FROM tenants)`); stored != 4 {
		t.Errorf("there are %d rows in place of two hosts, one instance and one tenant", stored)
	}
}

func TestNamesThatNothingCanHaveAreNotFound(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	for _, op := range s.operations() {
		for _, name := range []string{"%00", "%ff", "nobody", strings.Repeat("x", 3000)} {
			path := strings.NewReplacer("{name}", name, "{id}", name).Replace(op.path)
			if got := s.send(adminToken, op.method, path, "{}"); path != op.path && got.status != 404 && got.status != 422 {
				t.Errorf("%s %.80s: got %d %.300s", op.method, path, got.status, got.body)
			}
		}
	}
}

func TestBodyOfUnknownLengthIsBounded(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	body := io.MultiReader(strings.NewReader(strings.Repeat(" ", maxBodyBytes+1)))
	request := must(http.NewRequestWithContext(t.Context(), http.MethodPost, s.url+"/api/v1/hosts", body))(t)
	request.Header.Set("Authorization", "Bearer "+adminToken)
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusRequestEntityTooLarge {
		t.Errorf("got %d", response.StatusCode)
	}
}

func TestInputAsPeopleSaveItIsTaken(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	s.rack(1, sim.Config{})
	got := s.send(adminToken, http.MethodPost, "/api/v1/instances",
		"\ufeff"+`{"name": "a", "labels": null, "userData": "#!/bin/sh\n`+strings.Repeat(`\",`, 2*maxBodyValues)+
			`", "ipxeScript": "\ufeff\r\n\r\n#!ipxe\r\nexit\r\n"}`,
		"Content-Type", "application/x-www-form-urlencoded", "Accept", "text/html")
	for _, want := range []string{
		`"ipxeScript":"#!ipxe\r\nexit\r\n"`, `"customPxeServeCount":0`, `"customPxeLastServedAt":null`,
		`"updatePending":false`, `"evidence":""`, `"labels":{}`,
	} {
		if got.status != http.StatusCreated || !strings.Contains(got.body, want) {
			t.Errorf("got %d %s, want %s in it", got.status, got.body, want)
		}
	}
	if location := got.header.Get("Location"); s.send(adminToken, http.MethodGet, location, "").status != http.StatusOK {
		t.Errorf("the instance is not at its location %q", location)
	}
}
