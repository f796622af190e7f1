package redfish

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
)

type boot struct {
	Target  string `json:"BootSourceOverrideTarget"`
	Enabled string `json:"BootSourceOverrideEnabled"`
	Mode    string `json:"BootSourceOverrideMode"`
}

func (b boot) String() string { return strings.TrimSuffix(b.Target+"/"+b.Enabled+"/"+b.Mode, "/") }

func patchIn(body string) boot {
	var patch struct{ Boot boot }
	_ = json.Unmarshal([]byte(body), &patch)
	return patch.Boot
}

func (p *plain) patches() string {
	var all []string
	for _, body := range p.written() {
		all = append(all, patchIn(body).String())
	}
	return strings.Join(all, " ")
}

// dialect gives what a BMC makes of a patch; the zero value is a refusal, and no mode the one it had.
type dialect func(patch boot) boot

func honest(patch boot) boot { return patch }

func always(enabled string) dialect {
	return func(b boot) boot { return boot{b.Target, enabled, b.Mode} }
}

func refusing(value string, otherwise dialect) dialect {
	return func(b boot) boot {
		if strings.Contains(b.String(), value) {
			return boot{}
		}
		return otherwise(b)
	}
}

func fallsToLegacy(b boot) boot { return boot{b.Target, b.Enabled, cmp.Or(b.Mode, "Legacy")} }

const noDisk = `, "BootSourceOverrideTarget@Redfish.AllowableValues": ["None", "Pxe"]`

// boots gives the system an override, with further fields, that shows each patch after a lag.
func (p *plain) boots(now boot, fields string, lag time.Duration, makes dialect) {
	show := func(b boot) {
		text, _ := json.Marshal(b)
		p.system("On", `, "Boot": `+strings.TrimSuffix(string(text), "}")+fields+"}")
	}
	show(now)
	p.on("PATCH "+systemPath, func(w http.ResponseWriter, r *http.Request) {
		writes := p.written()
		next := makes(patchIn(writes[len(writes)-1]))
		if next == (boot{}) {
			refuse(400, "PropertyValueNotInList", "Not that value.")(w, r)
			return
		}
		next.Mode = cmp.Or(next.Mode, now.Mode)
		if now = next; lag == 0 {
			show(next)
		} else {
			time.AfterFunc(lag, func() { show(next) })
		}
	})
}

func TestOverrideDialects(t *testing.T) {
	const onlyContinuous = `, "BootSourceOverrideEnabled@Redfish.AllowableValues": ["Disabled", "Continuous"]`
	none, currentSession := boot{"None", "Disabled", "UEFI"}, boot{"Pxe", "Continuous", "UEFI"}
	shows := func(b boot) dialect { return func(boot) boot { return b } }
	for name, row := range map[string]struct {
		before boot
		fields string
		makes  dialect
		action driver.Command
		mode   driver.BootMode

		sent, refusal string
		stays         bool
	}{
		"honest":                {before: none, makes: honest, mode: "UEFI", sent: "Pxe/Once"},
		"Once reads Continuous": {before: none, makes: always("Continuous"), sent: "Pxe/Once", stays: true},
		"only Continuous":       {before: none, fields: onlyContinuous, makes: honest, sent: "Pxe/Continuous", stays: true},
		"Continuous reads Once": {before: none, fields: onlyContinuous, makes: always("Once"), sent: "Pxe/Continuous"},
		"no word on how long":   {before: none, makes: always(""), sent: "Pxe/Once", stays: true},
		"Once is refused": {before: none, makes: refusing("Once", honest), sent: "Pxe/Once Pxe/Continuous",
			stays: true},
		"Pxe is refused": {before: none, makes: refusing("Pxe", honest), sent: "Pxe/Once Pxe/Continuous",
			refusal: "Not that value."},
		"becomes a boot entry": {before: none, makes: shows(boot{"UefiTarget", "Continuous", ""}), sent: "Pxe/Once",
			stays: true},
		"stays disabled": {before: none, makes: always("Disabled"), sent: "Pxe/Once",
			refusal: "but shows Pxe/Disabled"},
		"falls back to Legacy": {before: none, makes: fallsToLegacy, sent: "Pxe/Once Pxe/Once/UEFI"},
		"was left in Legacy": {before: boot{"Pxe", "Once", "Legacy"}, makes: fallsToLegacy, mode: "UEFI",
			sent: "Pxe/Once/UEFI"},
		"refuses the mode": {before: none, makes: refusing("UEFI", fallsToLegacy), sent: "Pxe/Once Pxe/Once/UEFI",
			refusal: "put back to UEFI"},
		"no disk, nothing stays": {before: none, fields: noDisk, action: driver.BootDisk, refusal: "offers no"},
		"no disk": {before: currentSession, fields: noDisk, makes: honest, action: driver.BootDisk,
			sent: "None/Disabled"},
		"ignores the mode": {
			before: none, makes: shows(boot{"Pxe", "Once", "Legacy"}), sent: "Pxe/Once Pxe/Once/UEFI",
			refusal: "shows Pxe/Once in Legacy mode",
		},
		"keeps an older boot entry": {
			before: boot{"UefiTarget", "Continuous", ""}, makes: shows(boot{"UefiTarget", "Continuous", ""}), sent: "Pxe/Once",
			refusal: "but shows",
		},
		"refuses the disk": {
			before: currentSession, makes: refusing("Hdd", honest), action: driver.BootDisk,
			sent: "Hdd/Once Hdd/Continuous None/Disabled",
		},
		"no disk, and None is refused": {
			before: currentSession, fields: noDisk, makes: refusing("None", honest), action: driver.BootDisk,
			sent: "None/Disabled Pxe/Disabled",
		},
		"no disk, and the network sticks": {
			before: currentSession, fields: noDisk, makes: shows(currentSession), action: driver.BootDisk, sent: "None/Disabled",
			refusal: "switched off",
		},
	} {
		for _, lag := range []time.Duration{0, 5 * time.Second} {
			t.Run(fmt.Sprint(name, " after ", lag), func(t *testing.T) {
				onFakeTime(t, pace{}, func(t *testing.T, p *plain) {
					p.boots(row.before, row.fields, lag, row.makes)
					stays, err := p.SetBoot(t.Context(), p.access, cmp.Or(row.action, driver.BootNetwork), row.mode)
					switch {
					case row.refusal == "":
						ok(t, err)
					case row.sent == "":
						wantError(t, err, driver.Unsupported, row.refusal)
					default:
						wantError(t, err, driver.Refused, row.refusal)
					}
					equal(t, "sent", p.patches(), row.sent)
					equal(t, "stays", stays, row.stays)
				})
			})
		}
	}
}

func TestOnlyARunningHostMayHaveUsedAnOverrideUp(t *testing.T) {
	for name, row := range map[string]struct {
		power, target, enabled string
		mayBeUsedUp            bool
	}{
		"gone while On":    {"On", `"None"`, "Disabled", true},
		"gone while Off":   {"Off", `"None"`, "Disabled", false},
		"another in force": {"On", `"Cd"`, "Once", false},
	} {
		t.Run(name, func(t *testing.T) {
			onFakeTime(t, pace{}, func(t *testing.T, p *plain) {
				p.system(row.power, bootField(row.target, row.enabled))
				p.on("PATCH "+systemPath, func(http.ResponseWriter, *http.Request) {})
				err := errorOf(p.SetBoot(t.Context(), p.access, driver.BootNetwork, ""))
				equal(t, "may be used up", wantError(t, err, driver.Refused, "but shows").MayBeUsedUp, row.mayBeUsedUp)
			})
		})
	}
}

func TestBMCThatLostTheModeIsSentItFromThenOn(t *testing.T) {
	onFakeTime(t, pace{}, func(t *testing.T, p *plain) {
		p.boots(boot{"None", "Disabled", "UEFI"}, "", time.Second, fallsToLegacy)
		for range 2 {
			ok(t, errorOf(p.SetBoot(t.Context(), p.access, driver.BootNetwork, "")))
		}
		equal(t, "sent", p.patches(), "Pxe/Once Pxe/Once/UEFI Pxe/Once/UEFI")
	})
}

func TestOverrideIsConfirmedSoonAfterItShows(t *testing.T) {
	for _, lag := range []time.Duration{time.Second, 3 * time.Second, 12 * time.Second} {
		onFakeTime(t, pace{}, func(t *testing.T, p *plain) {
			p.boots(boot{"None", "Disabled", ""}, "", lag, honest)
			began := time.Now()
			ok(t, errorOf(p.SetBoot(t.Context(), p.access, driver.BootNetwork, "")))
			if took := time.Since(began); took < lag || took > lag+lag/5 {
				t.Fatalf("an override that shows after %s was confirmed after %s", lag, took)
			}
		})
	}
}

func TestOverrideWhoseTaskFailsIsRefusedWhateverIsShown(t *testing.T) {
	onFakeTime(t, pace{}, func(t *testing.T, p *plain) {
		p.boots(boot{"Pxe", "Once", ""}, "", 0, nil)
		p.on("PATCH "+systemPath, respond(202, "", "Location", "/t/1"))
		p.resource("/t/1", `{"TaskState": "Running"}`)
		time.AfterFunc(2*time.Second, func() { p.resource("/t/1", failedTask) })
		wantError(t, errorOf(p.SetBoot(t.Context(), p.access, driver.BootNetwork, "")), driver.Refused, "says: It broke.")
	})
}

func TestOverrideWhoseTaskGoesOnIsUnanswered(t *testing.T) {
	onFakeTime(t, pace{}, func(t *testing.T, p *plain) {
		p.boots(boot{"None", "Disabled", ""}, "", 0, nil)
		p.on("PATCH "+systemPath, respond(202, "", "Location", "/t/1"))
		p.resource("/t/1", `{"TaskState": "Running"}`)
		fault := wantError(t, errorOf(p.SetBoot(t.Context(), p.access, driver.BootNetwork, "")), driver.Temporary,
			"has not ended")
		equal(t, "unanswered", fault.Unanswered, true)
	})
}
