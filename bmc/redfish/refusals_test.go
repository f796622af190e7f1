package redfish

import (
	"net/http"
	"testing"

	"example.com/reeve/actors/driver"
)

func TestLastingRefusalsUnderAnyStatus(t *testing.T) {
	for _, row := range []struct{ id, words, advice string }{
		{"LicenseKeyRequired", "", "install the licence"},
		{"Oem", "Not licensed to perform this request.", "install the licence"},
		{"Oem", "The server is in System Lockdown mode.", "switch off its lockdown"},
		{"InsufficientPrivilege", "", "give the user a role"},
		{"Oem", "A job for this device is already present.", "delete it from"},
		{"Oem", "Delete the pending jobs and retry.", "delete it from"},
		{"Oem", "The firmware image is not signed.", "whole, signed"},
		{"Oem", "Unsupported firmware package.", "whole, signed"},
		{"MissingOrMalformedPart", "", "whole, signed"},
		{"Oem", "Downgrade is prohibited.", "another version"},
		{"Oem", "A TPM is enabled in this server.", "seals keys"},
	} {
		for _, status := range []int{200, 400, 403, 409, 500, 503} {
			p := newPlain(t)
			p.resource("/update", `{"HttpPushUri": "/push", "Actions": {"#UpdateService.SimpleUpdate": {"target": "/simple"}}}`)
			p.on("POST /simple", refuse(status, row.id, row.words))
			kind := driver.Refused
			if row.id == "InsufficientPrivilege" {
				kind = driver.Credentials
			}
			fault := wantError(t, errorOf(p.StartUpdate(t.Context(), p.access, from("http://images.example/a"))), kind,
				row.advice)
			contains(t, fault.Message, row.words)
			equal(t, "permanent and answered: "+fault.Message, fault.Permanent && !fault.Unanswered, true)
			equal(t, "writes", len(p.written()), 1)
		}
	}
}

func TestRefusalsThatMayPass(t *testing.T) {
	p := newWorkshop(t, "")
	for _, answer := range []http.HandlerFunc{
		refuse(503, "Oem", "The license manager is initializing."),
		refuse(400, "Oem", "An update is in progress. Wait for it, or delete the job."),
		refuse(400, "Oem", "Lifecycle Controller in use."),
		refuse(500, "InternalError", "Cannot fetch http://images.example/licensed/a"),
		refuse(200, "ServiceTemporarilyUnavailable", ""),
	} {
		p.on("POST /simple", answer)
		fault := wantError(t, errorOf(p.StartUpdate(t.Context(), p.access, from("http://images.example/a"))),
			driver.Temporary, "")
		equal(t, "permanent: "+fault.Message, fault.Permanent, false)
	}
}

func TestAnswersToAPowerCommand(t *testing.T) {
	reset := func(answer http.HandlerFunc) (*plain, error) {
		p := newPlain(t)
		p.on("POST "+resetPath, answer)
		return p, errorOf(p.Reset(t.Context(), p.access, driver.WarmRestart))
	}
	for _, yes := range []http.HandlerFunc{
		refuse(200, "Success", ""), respond(200, "OK"),
		respond(200,
			`{"error": {"code": "iLO.0.10.ExtendedInfo", "message": "See @Message.ExtendedInfo for more information.",
			"@Message.ExtendedInfo": [{"MessageId": "iLO.2.15.SomethingNew"}]}}`),
	} {
		_, err := reset(yes)
		ok(t, err)
	}
	for words, no := range map[string]http.HandlerFunc{
		"The lid is open.": refuse(200, "Oem", "The lid is open."),
		"It failed.":       respond(200, `{"error": "It failed."}`),
		"Invalid file.":    refuse(409, "Oem", "Invalid file."),
		"Only out here.": respond(409, `{"error": {"code": "Base.1.0.GeneralError", "message": "Only out here.",
			"@Message.ExtendedInfo": [{"MessageId": "Base.1.0.GeneralError"}]}}`),
	} {
		_, err := reset(no)
		equal(t, "permanent: "+words, wantError(t, err, driver.Refused, words).Permanent, false)
	}
	_, err := reset(respond(202, saying("Exception", "Lockdown is on.")))
	equal(t, "permanent in a task", wantError(t, err, driver.Refused, "lockdown mode").Permanent, true)
	p, err := reset(refuse(400, "Oem", "Lockdown is already on."))
	equal(t, "permanent", wantError(t, err, driver.Refused, "lockdown mode").Permanent, true)
	equal(t, "writes", len(p.written()), 1)
}
