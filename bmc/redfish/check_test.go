package redfish

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
)

func (p *plain) check(t *testing.T, options CheckOptions) Report {
	t.Helper()
	report, err := p.Check(t.Context(), p.access.Endpoint, options)
	ok(t, err)
	return report
}

// wantVerdict looks for a failure in the first problem, which is the one that the command ends with.
func wantVerdict(t *testing.T, report Report, failure, remark string) {
	t.Helper()
	if report.Usable != (failure == "") || failure != "" && !strings.Contains(report.Problems[0], failure) {
		t.Fatalf("usable is %t with %q, want the failure %q", report.Usable, report.Problems, failure)
	}
	if remarks := join(report.Warnings) + join(report.Unknown); !strings.Contains(remarks, remark) {
		t.Fatalf("want %q in %q", remark, remarks)
	}
}

// administered gives the BMC a manager with further fields, and the user an account behind a forbidden one.
func (p *plain) administered(managerFields, roleID, role string) {
	p.resource(rootPath, `{"Managers": {"@odata.id": "/managers"}, "AccountService": {"@odata.id": "/service"}}`)
	p.collection("/managers", "bmc")
	p.resource("/managers/bmc", `{"Actions": {"#Manager.Reset": {}}`+managerFields+`}`)
	p.resource("/service", `{"Accounts": {"@odata.id": "/accounts"}}`)
	p.collection("/accounts", "1", "2")
	p.on("GET /accounts/1", respond(http.StatusForbidden, ""))
	p.resource("/accounts/2", `{"UserName": "`+p.access.Username+`", "RoleId": "`+roleID+
		`", "Links": {"Role": {"@odata.id": "/role"}}}`)
	p.resource("/role", role)
}

func TestCheckByReading(t *testing.T) {
	role := func(id, body string) func(*plain) { return func(p *plain) { p.administered("", id, body) } }
	system := func(power, fields string) func(*plain) { return func(p *plain) { p.system(power, fields) } }
	lock := func(uri, body string) func(*plain) {
		return func(p *plain) {
			p.administered(`, "Links": {"Oem": {"Any": {"More": [{"@odata.id": "`+uri+`"}]}}}`, "Administrator", "{}")
			p.resource(uri, body)
		}
	}
	for name, row := range map[string]struct {
		setUp           func(*plain)
		failure, remark string
	}{
		"no write":          {system("On", ""), "", "whether the BMC takes any write"},
		"no account":        {system("On", ""), "", "does not show the account"},
		"read-only by name": {role("ReadOnly", ""), "has the role ReadOnly", ""},
		"read-only by list": {role("Monitor", `{"AssignedPrivileges": ["Login"]}`), "has the role Monitor", ""},
		"vendor's role": {role("Own", `{"AssignedPrivileges": ["Login"], "OemPrivileges": ["Power"]}`), "",
			"what role Own may do"},
		"operator": {role("Operator", `{"AssignedPrivileges": ["ConfigureComponents"]}`), "",
			"lacks the privilege ConfigureManager"},
		"lockdown resource": {lock("/SysLockdown", `{"SysLockdownEnabled": true}`), "lockdown (SysLockdownEnabled)", ""},
		"lockdown setting": {lock("/Attributes/bmc", `{"Attributes": {"Lockdown.1.SystemLockdown": "Enabled"}}`),
			"in lockdown", ""},
		"lockdown is off": {lock("/SysLockdown", `{"SysLockdownEnabled": false}`), "", ""},
		"no power state":  {system("", ""), "its power reads empty", ""},
		"powering off":    {system("PoweringOff", ""), "", "reads PoweringOff"},
		"in setup": {system("On", `, "BootProgress": {"LastState": "SetupEntered"}`), "",
			"sits in firmware setup"},
		"currentSession override": {system("On", bootField(`"Hdd"`, "Continuous")), "", "reads Hdd/Continuous"},
		"reset elsewhere": {func(p *plain) {
			p.resource(systemPath,
				`{"PowerState": "On", "Actions": {"#ComputerSystem.Reset": {"target": "http://127.0.0.1:1/reset"}}}`)
		}, "sends no credentials", ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlain(t)
			row.setUp(p)
			wantVerdict(t, p.check(t, CheckOptions{}), row.failure, row.remark)
			equal(t, "writes", len(p.written()), 0)
		})
	}
}

func TestCheckSaysWhetherTheBMCRestarts(t *testing.T) {
	p := newPlain(t)
	equal(t, "without a manager", p.check(t, CheckOptions{}).Restartable, false)
	p.administered("", "Administrator", "{}")
	equal(t, "with one", p.check(t, CheckOptions{}).Restartable, true)
}

func TestCheckTimesReplies(t *testing.T) {
	for replying, remark := range map[time.Duration]string{
		11 * time.Second: "slow: replies take up to 11s",
		25 * time.Second: "close to the timeout of 30s, and writes often take longer; raise bmc_timeout to 50s",
	} {
		onFakeTime(t, pace{replying: replying}, func(t *testing.T, p *plain) {
			told := 0
			report := p.check(t, CheckOptions{OnSlow: func(time.Duration) { told++ }})
			wantVerdict(t, report, "", remark)
			equal(t, "median", report.Replies.MedianMs, replying.Milliseconds())
			equal(t, "times told", told, 1)
		})
	}
	onFakeTime(t, pace{replying: time.Second}, func(t *testing.T, p *plain) {
		equal(t, "slow", p.check(t, CheckOptions{}).Replies.Slow, false)
		p.on("GET /update", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		wantVerdict(t, p.check(t, CheckOptions{}), "too slow: 1 of", "")
	})
}

func TestCheckByWriting(t *testing.T) {
	none := boot{"None", "Disabled", "UEFI"}
	for name, row := range map[string]struct {
		before                       boot
		makes                        dialect
		lag                          time.Duration
		sent, after, failure, remark string
	}{
		"honest":             {before: none, makes: honest, lag: time.Second, sent: "Pxe/Once None/Disabled"},
		"a disabled target":  {before: boot{"Cd", "Disabled", "Legacy"}, makes: honest, sent: "Pxe/Once Cd/Disabled"},
		"already to network": {before: boot{"Pxe", "Continuous", "UEFI"}, makes: honest, sent: "Hdd/Once Pxe/Continuous"},
		"loses the mode":     {before: none, makes: fallsToLegacy, sent: "Pxe/Once Pxe/Once/UEFI None/Disabled/UEFI"},
		"refuses": {before: none, makes: refusing("Pxe", honest), sent: "Pxe/Once Pxe/Continuous",
			failure: "Not that value."},
		"shows it too late": {before: none, makes: honest, lag: time.Minute, sent: "Pxe/Once None/Disabled",
			failure: "but shows None/Disabled"},
		"keeps every one": {
			before: boot{"Hdd", "Continuous", "UEFI"}, makes: always("Continuous"), sent: "Pxe/Once Hdd/Continuous",
			remark: "must undo",
		},
		"refuses a disabled target": {
			before: boot{"Cd", "Disabled", "UEFI"}, makes: refusing("Cd", honest), sent: "Pxe/Once Cd/Disabled None/Disabled",
			after: "None/Disabled in UEFI mode", remark: "now reads None/Disabled",
		},
		"refuses the restore": {
			before: none, makes: refusing("None", refusing("Disabled", honest)),
			sent: "Pxe/Once None/Disabled Pxe/Disabled None/Once", after: "Pxe/Once in UEFI mode",
			failure: "was left as Pxe/Once in UEFI mode; before the host next boots, set it back to None/Disabled in UEFI mode",
		},
	} {
		t.Run(name, func(t *testing.T) {
			onFakeTime(t, pace{}, func(t *testing.T, p *plain) {
				p.boots(row.before, "", row.lag, row.makes)
				report := p.check(t, CheckOptions{Write: true})
				wantVerdict(t, report, row.failure, row.remark)
				equal(t, "sent", p.patches(), row.sent)
				equal(t, "afterwards", report.Write.After, cmp.Or(row.after, report.Write.Before))
			})
		})
	}
}

func TestCheckRestoresTheBootEntry(t *testing.T) {
	p := newPlain(t)
	p.boots(boot{"UefiBootNext", "Once", ""}, `, "BootNext": "0007", "UefiTargetBootSourceOverride": "old"`, 0, honest)
	p.check(t, CheckOptions{Write: true})
	equal(t, "restore", p.written()[1],
		`{"Boot":{"BootSourceOverrideTarget":"UefiBootNext","BootSourceOverrideEnabled":"Once","BootNext":"0007"}}`)
}

func TestCheckRestoresAfterAnInterruptAndThroughABusyBMC(t *testing.T) {
	onFakeTime(t, pace{}, func(t *testing.T, p *plain) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		p.boots(boot{"None", "Disabled", "UEFI"}, "", 0, honest)
		patch := p.routes["PATCH "+systemPath]
		p.on("PATCH "+systemPath, func(w http.ResponseWriter, r *http.Request) {
			if interrupt(); len(p.written()) == 2 {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			patch(w, r)
		})
		report, err := p.Check(ctx, p.access.Endpoint, CheckOptions{Write: true})
		ok(t, err)
		equal(t, "afterwards", report.Write.After, "None/Disabled in UEFI mode")

		wantError(t, errorOf(p.Check(ctx, p.access.Endpoint, CheckOptions{Write: true})), driver.Temporary, "cancelled")
		equal(t, "sent", p.patches(), "Pxe/Once None/Disabled None/Disabled")
	})
}

func TestCheckWritesNothingToAHostInPOST(t *testing.T) {
	p := newPlain(t)
	p.system("On", bootField(`"None"`, "Disabled")+`, "BootProgress": {"LastState": "BusInitializationStarted"}`)
	wantVerdict(t, p.check(t, CheckOptions{Write: true}), "in POST", "")
	equal(t, "sent", p.patches(), "")
}

func TestTakenWriteOutweighsARolesName(t *testing.T) {
	p := newPlain(t)
	p.administered("", "ReadOnly", "")
	p.boots(boot{"None", "Disabled", ""}, "", 0, honest)
	wantVerdict(t, p.check(t, CheckOptions{Write: true}), "", "yet it took a boot override")
}
