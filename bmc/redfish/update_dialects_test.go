package redfish

import (
	"net/http"
	"strings"
	"testing"

	"example.com/reeve/actors/driver"
)

// demanding refuses each write until its body holds every one of the parameters.
func (p *plain) demanding(parameters ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		writes := p.written()
		for _, parameter := range parameters {
			if !strings.Contains(writes[len(writes)-1], parameter) {
				name, _, _ := strings.Cut(strings.TrimPrefix(parameter, `"`), `"`)
				respond(400, `{"error": {"@Message.ExtendedInfo": [{"MessageId": "Base.1.8.ActionParameterMissing",
					"Message": "A parameter is missing.", "MessageArgs": ["Action", "`+name+`"]}]}}`)(w, r)
				return
			}
		}
		w.WriteHeader(http.StatusNoContent)
	}
}

func TestParametersAreSentOnDemand(t *testing.T) {
	image := from(serve(t, respond(200, "firmware")).URL)
	p := newPlain(t)
	p.resource("/update", `{"Actions": {"#UpdateService.SimpleUpdate": {"target": "/take",
		"@Redfish.OperationApplyTimeSupport": {"SupportedValues": ["Immediate", "OnReset"]}}}}`)
	p.on("POST /take", p.demanding(`"@Redfish.OperationApplyTime":"OnReset"`, `"TransferProtocol":"HTTP"`))
	ok(t, errorOf(p.StartUpdate(t.Context(), p.access, image)))
	equal(t, "first try", p.written()[0], `{"ImageURI":"`+image.ImageURI+`"}`)

	p.on("POST /take", p.demanding(`"Targets":["`))
	equal(t, "permanent", wantError(t, errorOf(p.StartUpdate(t.Context(), p.access, image)), driver.Refused,
		"--target").Permanent, true)
	p.resource("/update", `{"MultipartHttpPushUri": "/take", "HttpPushUri": "/push"}`)
	p.on("POST /push", respond(204, ""))
	ok(t, errorOf(p.StartUpdate(t.Context(), p.access, image)))

	p.on("POST /take", p.demanding(`"@Redfish.OperationApplyTime":"Immediate"`))
	ok(t, errorOf(p.StartUpdate(t.Context(), p.access, image)))
}

func TestPushToAComponentRepositoryIsAForm(t *testing.T) {
	p := newWorkshop(t, `, "Links": {"Sessions": {"@odata.id": "/sessions"}}`)
	p.on("POST /sessions", respond(201, "", "X-Auth-Token", "t0ken"))
	p.resource("/update",
		`{"HttpPushUri": "/push", "Oem": {"Hpe": {"ComponentRepository": {"@odata.id": "/repository"}}}}`)
	p.on("POST /push", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Cookie") != "sessionKey=t0ken" {
			w.WriteHeader(http.StatusBadRequest)
		}
	})
	ok(t, errorOf(p.StartUpdate(t.Context(), p.access, from(serve(t, respond(200, "firmware")).URL+"/a.fwpkg"))))
	contains(t, p.written()[1], "name=\"sessionKey\"\r\n\r\nt0ken", `name="parameters"`, `"UpdateTarget":true`,
		`name="file"; filename="a.fwpkg"`)
}

func TestAnInventoryIsNeitherAMethodNorATask(t *testing.T) {
	p := newPlain(t)
	p.resource("/update", `{"HttpPushUri": "/fw", "FirmwareInventory": {"@odata.id": "/fw"}}`)
	wantError(t, errorOf(p.StartUpdate(t.Context(), p.access, from("http://images.example/a"))), driver.Unsupported,
		"no way to update")

	p.resource("/update",
		`{"Actions": {"#UpdateService.SimpleUpdate": {"target": "/simple"}}, "FirmwareInventory": {"@odata.id": "/fw"}}`)
	equal(t, "uri", p.startUpdate(t, respond(201, "", "Location", "/fw/Available-1")).uri, "")
	equal(t, "uri", p.startUpdate(t,
		respond(202, `{"@Message.ExtendedInfo": [{"MessageArgs": ["`+tasksPath+`/4"]}]}`)).uri, tasksPath+"/4")
}
