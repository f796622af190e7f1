package redfish

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/sim"
)

func bootField(target, enabled string) string {
	return `, "Boot": {"BootSourceOverrideTarget": ` + target + `, "BootSourceOverrideEnabled": "` + enabled + `"}`
}

func TestOverrideThroughFaults(t *testing.T) {
	for _, faults := range [][]sim.Fault{
		{}, {sim.ETagDialects}, {sim.SettingsRequired}, {sim.SettingsDecoy}, {sim.OnceVsContinuous}, {sim.SettingsRequired,
			sim.ETagDialects},
	} {
		t.Run(fmt.Sprint(faults), func(t *testing.T) {
			s := simulate(t, sim.Config{Faults: faults})
			ok(t, errorOf(s.SetBoot(t.Context(), s.access, driver.BootNetwork, "")))
			var landed []string
			for _, write := range s.machine.BMC().Writes() {
				if write.Status == http.StatusNoContent {
					landed = append(landed, write.BootTarget)
				}
			}
			equal(t, "overrides taken", join(landed), "Pxe")
		})
	}
}

func TestOverrideRefusedDuringPOST(t *testing.T) {
	s := simulate(t, sim.Config{Faults: []sim.Fault{sim.RefusedDuringPOST}, Timing: sim.Timing{POST: time.Hour}})
	s.machine.PressPowerButton()
	eventually(t, "POST", func() bool { return s.machine.Status().Stage == sim.StagePOST })
	equal(t, "unanswered", wantError(t, errorOf(s.SetBoot(t.Context(), s.access, driver.BootNetwork, "")),
		driver.Temporary, "in POST").Unanswered, false)
}

func TestETagDialects(t *testing.T) {
	for _, row := range []struct{ header, body, wanted string }{
		{`W/"a"`, "", `W/"a"`}, {`W/"a"`, "", `"a"`}, {`"a-gzip"`, "", `"a"`}, {"", "b", "b"}, {`"a"`, "b", "b"},
		{`"a"`, "", ""}, {`""`, "", ""}, {"", "", "*"},
	} {
		t.Run(fmt.Sprint(row), func(t *testing.T) {
			p := newPlain(t)
			p.on("GET "+systemPath, respond(200, `{"@odata.etag": "`+row.body+`"`+bootField("null", "Disabled")+`}`, "ETag",
				row.header))
			p.on("PATCH "+systemPath, func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("If-Match") != row.wanted {
					w.WriteHeader(http.StatusPreconditionFailed)
					return
				}
				p.system("Off", bootField(`"Pxe"`, "Once"))
			})
			ok(t, errorOf(p.SetBoot(t.Context(), p.access, driver.BootNetwork, "")))
			equal(t, "body", p.written()[0], `{"Boot":{"BootSourceOverrideTarget":"Pxe","BootSourceOverrideEnabled":"Once"}}`)
		})
	}
}

func TestAdvertisedOverrideThatIsRefusedIsNotSkipped(t *testing.T) {
	p := newPlain(t)
	p.system("Off", bootField(`"None"`, "Disabled")+`, "@Redfish.Settings": {"SettingsObject": {"@odata.id": "/decoy"}}`)
	p.resource("/decoy", "{}")
	p.on("PATCH "+systemPath, refuse(400, "PropertyNotWritable", "Locked down."))
	wantError(t, errorOf(p.SetBoot(t.Context(), p.access, driver.BootNetwork, "")), driver.Refused, "Locked down.")
}

func TestOverrideOnlyInSettings(t *testing.T) {
	p := newPlain(t)
	p.system("Off", `, "@Redfish.Settings": {"SettingsObject": {"@odata.id": "/SD"}}`)
	p.resource("/SD", `{"Id": "SD"`+bootField("null", "Disabled")+`}`)
	p.on("PATCH /SD", func(http.ResponseWriter, *http.Request) {
		p.resource("/SD", `{"Id": "SD"`+bootField(`"Pxe"`, "Once")+`}`)
	})
	found, err := p.Identify(t.Context(), p.access)
	ok(t, err)
	equal(t, "no override", !found.Can.Has(driver.CanOverrideBoot), false)
	ok(t, errorOf(p.SetBoot(t.Context(), p.access, driver.BootNetwork, "")))
	equal(t, "writes", len(p.written()), 1)
}
