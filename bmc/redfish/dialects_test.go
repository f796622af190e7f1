package redfish

import (
	"net/http"
	"strings"
	"testing"

	"example.com/reeve/actors/driver"
)

// demand refuses each write until one names the field.
func (p *plain) demand(field string, then func()) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if writes := p.written(); !strings.Contains(writes[len(writes)-1], field) {
			refuse(400, "PropertyMissing", field+" is required.")(w, r)
			return
		}
		then()
	}
}

func TestOverrideRepeatsTheModeOnDemand(t *testing.T) {
	p := newPlain(t)
	p.system("On", `, "Boot": {"BootSourceOverrideTarget": "None", "BootSourceOverrideMode": "Legacy"}`)
	p.on("PATCH "+systemPath, p.demand("BootSourceOverrideMode", func() {
		p.system("On", `, "Boot": {"BootSourceOverrideTarget": "Pxe", "BootSourceOverrideEnabled": "Once"}`)
	}))
	ok(t, errorOf(p.SetBoot(t.Context(), p.access, driver.BootNetwork, "")))
	equal(t, "second write", p.written()[1],
		`{"Boot":{"BootSourceOverrideTarget":"Pxe","BootSourceOverrideEnabled":"Once","BootSourceOverrideMode":"Legacy"}}`)
}

func TestEraseNamesASanitizationOnDemand(t *testing.T) {
	p := newPlain(t)
	p.resource("/disk",
		`{"Actions": {"#Drive.SecureErase": {"target": "/erase",
			"SanitizationType@Redfish.AllowableValues": ["Overwrite", "BlockErase"]}}}`)
	p.on("POST /erase", p.demand("SanitizationType", func() {}))
	ok(t, errorOf(p.EraseDrive(t.Context(), p.access, "/disk")))
	equal(t, "writes", strings.Join(p.written(), " "), `{} {"SanitizationType":"BlockErase"}`)
}

func TestReadAsksForNoEncodingAndTakesAFinalNUL(t *testing.T) {
	p := newPlain(t)
	p.on("GET "+systemPath, func(w http.ResponseWriter, r *http.Request) {
		respond(200, `{"SerialNumber": "`+r.Header.Get("Accept-Encoding")+`"}`+"\x00")(w, r)
	})
	reading, err := p.Read(t.Context(), p.access)
	ok(t, err)
	equal(t, "the encoding asked for", reading.Serial, "identity")
}

func TestLoginRefusedUnderA200CountsAsRefused(t *testing.T) {
	p := newPlain(t)
	p.resource(rootPath, `{"Links": {"Sessions": {"@odata.id": "/sessions"}}}`)
	p.on("POST /sessions", refuse(200, "NoValidSession", ""))
	for range 5 {
		wantError(t, errorOf(p.Read(t.Context(), p.access)), driver.Credentials, "refused the login")
	}
	equal(t, "logins", len(p.written()), 2)
}

func TestEchoedPasswordIsHiddenInAnySpelling(t *testing.T) {
	var v conversation
	v.access.Password = `a"&/é`
	for _, echo := range []string{
		`a"&/é`, `a\"\u0026/é`, `a\"&/é`, `a\"&/\u00e9`, `a\"&\/\u00e9`, `a%22%26%2F%C3%A9`, `a&#34;&amp;/é`,
	} {
		equal(t, echo, v.quote("bad "+echo), "bad ***")
	}
}
