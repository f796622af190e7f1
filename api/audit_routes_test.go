package api

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/client"
	"example.com/reeve/api/webhooks/webhooktest"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

// auditedChange is one use of a route, and what the trail must say of it.
type auditedChange struct {
	action string
	// path is below the base path. In it, the body, the subject and the changes, a {NAME} stands for what the test has
	// stored under that name.
	path, body string
	subject    string
	// changes are some of the entry's, each as "FIELD: BEFORE -> AFTER".
	changes []string
	// await, if set, is a host and the state that it must have reached first.
	await string
	// keep stores the id in the answer under this name.
	keep string
}

const auditedUpdate = `"kind": "dpu", "imageUri": "http://127.0.0.1:9/nic.bin?hush", "versions": {"DPU_NIC": "2"}`

// auditedChanges are made in order, on the hosts {free}, {rented}, {adopted}, {erased}, {inspected} and {console}.
// Every secret in them has the word hush.
var auditedChanges = []auditedChange{
	{action: "createTenant", path: "/tenants", body: `{"name": "blue", "hostQuota": 5}`, subject: "tenant:blue",
		changes: []string{`hostQuota: null -> 5`, `pools: null -> ["default"]`, `token: null -> "[secret]"`}},
	{action: "setQuota", path: "/tenants/blue/quota", body: `{"hostQuota": 0}`, subject: "tenant:blue",
		changes: []string{`hostQuota: 5 -> 0`}},
	{action: "setPools", path: "/tenants/blue/pools", body: `{"pools": []}`, subject: "tenant:blue",
		changes: []string{`pools: ["default"] -> []`}},
	{action: "createTenantToken", path: "/tenants/blue/tokens", body: `{"name": "ci", "readOnly": true}`,
		subject: "tenant-token:blue/ci", changes: []string{`readOnly: null -> true`, `token: null -> "[secret]"`}},
	{action: "revokeNamedTenantToken", path: "/tenants/blue/tokens/ci", subject: "tenant-token:blue/ci",
		changes: []string{`token: "[secret]" -> null`}},
	{action: "rotateTenantToken", path: "/tenants/blue/token", subject: "tenant:blue",
		changes: []string{`token: "[secret]" -> "[secret]"`}},
	{action: "revokeTenantToken", path: "/tenants/blue/token", subject: "tenant:blue",
		changes: []string{`token: "[secret]" -> null`}},

	{action: "putImage", path: "/images/os?tenant=blue", subject: "image:blue/os",
		body:    `{"url": "http://me:hush@127.0.0.1:9/os?hush", "checksum": "sha256:` + strings.Repeat("0", 64) + `"}`,
		changes: []string{`url: null -> "http://127.0.0.1:9/os"`}},
	{action: "deleteImage", path: "/images/os?tenant=blue", subject: "image:blue/os",
		changes: []string{`url: "http://127.0.0.1:9/os" -> null`}},
	{action: "putSSHKey", path: "/ssh-keys/laptop", body: `{"publicKey": "{key}"}`, subject: "ssh-key:laptop",
		changes: []string{`publicKey: null -> "{key}"`}},
	{action: "deleteSSHKey", path: "/ssh-keys/laptop", subject: "ssh-key:laptop",
		changes: []string{`publicKey: "{key}" -> null`}},
	{action: "deleteTenant", path: "/tenants/blue", subject: "tenant:blue", changes: []string{`hostQuota: 0 -> null`}},

	{action: "createOperatorToken", path: "/operator-tokens", body: `{"name": "board", "readOnly": true}`,
		subject: "operator-token:board", changes: []string{`readOnly: null -> true`}},
	{action: "rotateOperatorToken", path: "/operator-tokens/board/rotate", subject: "operator-token:board",
		changes: []string{`token: "[secret]" -> "[secret]"`}},
	{action: "revokeOperatorToken", path: "/operator-tokens/board", subject: "operator-token:board",
		changes: []string{`token: "[secret]" -> null`}},

	{action: "putBaseline", path: "/firmware-baselines/nic", body: `{` + auditedUpdate + `, "selector": {"no": "host"}}`,
		subject: "baseline:nic",
		changes: []string{`imageUri: null -> "http://127.0.0.1:9/nic.bin"`, `selector.no: null -> "host"`}},
	{action: "pauseBaseline", path: "/firmware-baselines/nic/pause", subject: "baseline:nic",
		changes: []string{`paused: false -> true`}},
	{action: "resumeBaseline", path: "/firmware-baselines/nic/resume", subject: "baseline:nic",
		changes: []string{`paused: true -> false`}},
	{action: "deleteBaseline", path: "/firmware-baselines/nic", subject: "baseline:nic",
		changes: []string{`versions.DPU_NIC: "2" -> null`}},

	{action: "putWebhook", path: "/webhooks/pager", body: `{"url": "{receiver}/hush", "kinds": ["failed"]}`,
		subject: "webhook:pager", changes: []string{`url: null -> "{receiver}"`, `secret: null -> "[secret]"`}},
	{action: "testWebhook", path: "/webhooks/pager/test", subject: "webhook:pager"},
	{action: "rotateWebhookSecret", path: "/webhooks/pager/rotate", subject: "webhook:pager",
		changes: []string{`secret: "[secret]" -> "[secret]"`}},
	{action: "deleteWebhook", path: "/webhooks/pager", subject: "webhook:pager",
		changes: []string{`kinds: ["failed"] -> null`}},

	{action: "pauseSite", path: "/site/pause", subject: "site", changes: []string{`paused: false -> true`}},
	{action: "resumeSite", path: "/site/resume", subject: "site", changes: []string{`paused: true -> false`}},

	{action: "addHost", path: "/hosts", subject: "host:new",
		body:    `{"name": "new", "macs": ["02:ff:00:00:00:01"], "bmc": {"address": "{bmc}", "password": "hush"}}`,
		changes: []string{`macs: null -> ["02:ff:00:00:00:01"]`, `bmc.password: null -> "[secret]"`}},
	{action: "importHosts", path: "/hosts/import?update=true", subject: "host:new",
		body:    `{"hosts": [{"name": "new", "labels": {"rack": "r1"}, "bmc": {"password": "hush-again"}}]}`,
		changes: []string{`labels.rack: null -> "r1"`, `bmc.password: "[secret]" -> "[secret]"`}},
	{action: "updateHost", path: "/hosts/new", body: `{"setLabels": {"rack": "r2"}, "pool": "h100"}`, subject: "host:new",
		changes: []string{`labels.rack: "r1" -> "r2"`, `pool: "default" -> "h100"`}},
	{action: "removeHost", path: "/hosts/new?force=true", subject: "host:new",
		changes: []string{`labels.rack: "r2" -> null`}},

	{action: "lockHost", path: "/hosts/{free}/lock", body: `{"reason": "<smoke>", "off": true}`, subject: "host:{free}",
		changes: []string{`lock.reason: null -> "<smoke>"`, `lock.off: null -> true`}},
	{action: "unlockHost", path: "/hosts/{free}/lock", subject: "host:{free}",
		changes: []string{`lock.reason: "<smoke>" -> null`}},
	{action: "setBootOverride", path: "/hosts/{free}/boot-override", body: `{"ipxeScript": "#!ipxe\necho hush\n"}`,
		subject: "host:{free}", changes: []string{`bootOverride.ipxeScript: null -> "[secret]"`}},
	{action: "clearBootOverride", path: "/hosts/{free}/boot-override", subject: "host:{free}",
		changes: []string{`bootOverride.ipxeScript: "[secret]" -> null`}},
	{action: "refreshHost", path: "/hosts/{free}/refresh", subject: "host:{free}",
		changes: []string{`refreshing: false -> true`}},
	{action: "rotatePassword", path: "/hosts/{free}/rotate-password", body: `{"password": "hush-Hush-12345"}`,
		subject: "host:{free}", changes: []string{`rotatingPassword: false -> true`}},
	{action: "eraseHost", path: "/hosts/{erased}/erase", body: `{"method": "agent"}`, subject: "host:{erased}",
		changes: []string{`eraseMethod: "" -> "agent"`}},
	{action: "inspectHost", path: "/hosts/{inspected}/inspect", subject: "host:{inspected}"},
	{action: "abortHost", path: "/hosts/{inspected}/abort", subject: "host:{inspected}"},
	{action: "recoverHost", path: "/hosts/{inspected}/recover", await: "{inspected} Failed", subject: "host:{inspected}"},
	{action: "adoptHost", path: "/hosts/{adopted}/adopt", body: `{"name": "old"}`, subject: "host:{adopted}",
		changes: []string{`instanceName: "" -> "old"`, `tenant: "" -> "default"`}},
	{action: "reprovisionHost", path: "/hosts/{adopted}/reprovision", body: `{` + auditedUpdate + `}`,
		subject: "host:{adopted}", changes: []string{
			`pendingUpdates: [] -> [{"kind":"dpu","imageUri":"http://127.0.0.1:9/nic.bin","versions":{"DPU_NIC":"2"}}]`}},
	{action: "withdrawUpdates", path: "/hosts/{adopted}/reprovision", subject: "host:{adopted}"},
	{action: "resetBMC", path: "/hosts/{adopted}/reset-bmc", subject: "host:{adopted}",
		changes: []string{`restartingBmc: false -> true`}},

	{action: "createInstance", path: "/instances", keep: "id", subject: "instance:{id}",
		body: `{"name": "web", "host": "{rented}", "ipxeScript": "#!ipxe\necho hush\n",
			"userData": "#cloud-config\npassword: hush\n", "networkConfig": "version: 2\n# hush\n"}`,
		changes: []string{`name: null -> "web"`, `host: null -> "{rented}"`, `userData: null -> "[secret]"`}},
	{action: "updateInstance", path: "/instances/{id}", subject: "instance:{id}",
		body:    `{"labels": {"role": ""}, "userData": "#cloud-config\npassword: hush-again\n"}`,
		changes: []string{`labels.role: null -> ""`, `userData: "[secret]" -> "[secret]"`}},
	{action: "acceptInstance", path: "/instances/{id}/accept", await: "{rented} Assigned/WaitingForProvisioningComplete",
		subject: "instance:{id}", changes: []string{`status: "Provisioning" -> "Ready"`, `evidence: "" -> "manual"`}},
	{action: "rescueInstance", path: "/instances/{id}/rescue", body: `{"ipxeScript": "#!ipxe\necho hush\n"}`,
		subject: "instance:{id}", changes: []string{`rescue.ipxeScript: "" -> "[secret]"`}},
	{action: "unrescueInstance", path: "/instances/{id}/rescue", subject: "instance:{id}"},
	{action: "deleteInstance", path: "/instances/{id}", subject: "instance:{id}"},
	{action: "createInstances", path: "/instances/batch", keep: "id", subject: "instance:{id}",
		body:    `{"namePrefix": "db", "count": 1, "host": "{console}", "ipxeScript": "#!ipxe\nexit\n"}`,
		changes: []string{`name: null -> "db-1"`}},
	{action: "attachInstanceConsole", subject: "instance:{id}"},
	{action: "attachHostConsole", subject: "host:{console}"},
}

// changesSomething is true of a route unless it only reads.
func (op operation) changesSomething() bool {
	return op.method != http.MethodGet || !strings.HasSuffix(op.Permission, ":read")
}

func TestEveryRouteThatChangesSomethingHasAnAuditedCase(t *testing.T) {
	t.Parallel()
	var covered []string
	for _, change := range auditedChanges {
		covered = append(covered, change.action)
	}
	// These have no code of their own: one handler serves them all, which the cases of abort and refresh go through.
	for _, action := range lifecycle.Actions() {
		if action.Simple {
			covered = append(covered, operationID(action.ID))
		}
	}
	for _, op := range newSite(t, Options{}).operations() {
		if op.changesSomething() && !slices.Contains(covered, op.ID) {
			t.Errorf("%s %s has no case in auditedChanges", op.method, op.path)
		}
	}
}

// Each change is first tried while the trail refuses its entry. Had any of it been stored then, the second try would
// be refused, or would show other values.
func TestEachChangeIsCommittedWithItsAuditEntry(t *testing.T) {
	t.Parallel()
	s := newSiteWithAgent(t)
	walk := &auditWalk{site: s, operations: s.operations(), values: map[string]string{"key": publicKey(1)}}
	for i, m := range s.rack(4, sim.Config{DPUs: 1}) {
		walk.values[[]string{"free", "rented", "erased", "inspected"}[i]] = m.Name()
	}
	walk.values["adopted"] = s.rack(1, sim.Config{DPUs: 1, On: true})[0].Name()
	walk.values["console"] = s.consoleHost(sim.Config{}).Name()
	_, unregistered := s.machine(sim.Config{})
	walk.values["bmc"] = *unregistered.BMC.Address
	walk.token = must(s.admin.CreateOperatorToken(t.Context(), wire.NewOperatorToken{Name: "night"}))(t).Token
	walk.values["receiver"] = webhooktest.NewReceiver(t).URL
	conn := s.sql()
	for _, change := range auditedChanges {
		if host, state, set := strings.Cut(walk.fill(change.await), " "); set {
			eventually(t, change.await, func() bool { return must(s.admin.Host(t.Context(), host))(t).State == state })
		}
		must(conn.Exec(t.Context(), `ALTER TABLE audit ADD CONSTRAINT broken CHECK (false) NOT VALID`))(t)
		if got := walk.try(change); got.status != http.StatusServiceUnavailable {
			t.Fatalf("%s, while no entry can be stored, gives %d %s", change.action, got.status, got.body)
		}
		must(conn.Exec(t.Context(), `ALTER TABLE audit DROP CONSTRAINT broken`))(t)
		walk.check(change, walk.succeed(change))
	}
	trail := s.send(adminToken, http.MethodGet, wire.BasePath+"/audit", "").body
	for _, secret := range []string{"hush", "reeve_", "whsec_", `"` + sim.DefaultPassword + `"`} {
		if strings.Contains(trail, secret) {
			t.Errorf("the trail holds %q", secret)
		}
	}
}

type auditWalk struct {
	*site
	operations []operation
	token      string
	values     map[string]string
}

func (w *auditWalk) fill(text string) string {
	for name, value := range w.values {
		text = strings.ReplaceAll(text, "{"+name+"}", value)
	}
	return text
}

func (w *auditWalk) try(change auditedChange) reply {
	op := w.operations[slices.IndexFunc(w.operations, func(op operation) bool { return op.ID == change.action })]
	if op.method != http.MethodGet {
		return w.send(w.token, op.method, wire.BasePath+w.fill(change.path), w.fill(change.body), "Content-Type", jsonType)
	}
	impatient := must(client.New(client.Options{Server: w.url, Token: w.token, RetryFor: -1}))(w.t)
	defer impatient.Close()
	kind, name, _ := strings.Cut(w.fill(change.subject), ":")
	attach := impatient.AttachHostConsole
	if kind == "instance" {
		attach = impatient.AttachInstanceConsole
	}
	terminal, err := attach(w.t.Context(), name, client.AttachOptions{})
	if err == nil {
		terminal.Close()
		return reply{status: http.StatusOK}
	}
	if client.CodeOf(err) == wire.CodeUnavailable {
		return reply{status: http.StatusServiceUnavailable}
	}
	return reply{status: http.StatusConflict, body: err.Error()}
}

// succeed waits out the pause that a host's actor makes after a failed commit.
func (w *auditWalk) succeed(change auditedChange) (got reply) {
	eventually(w.t, change.action+" to be taken", func() bool {
		got = w.try(change)
		return got.status != http.StatusServiceUnavailable
	})
	if got.status >= http.StatusMultipleChoices {
		w.t.Fatalf("%s gives %d %s", change.action, got.status, got.body)
	}
	return got
}

func (w *auditWalk) check(change auditedChange, answer reply) {
	if change.keep != "" {
		var made struct {
			ID    string
			Items []struct{ ID string }
		}
		check(w.t, json.Unmarshal([]byte(answer.body), &made))
		for _, item := range made.Items {
			made.ID = cmp.Or(made.ID, item.ID)
		}
		w.values[change.keep] = made.ID
	}
	subject := w.fill(change.subject)
	entries := must(w.admin.Audit(w.t.Context(), client.AuditFilter{By: "operator:night", Subject: subject}))(w.t).Items
	entries = slices.DeleteFunc(entries, func(e wire.AuditEntry) bool {
		return e.Action != change.action || e.Subject != subject
	})
	if len(entries) != 1 || entries[0].Address != "127.0.0.1" {
		w.t.Fatalf("%s of %s has the entries %+v", change.action, subject, entries)
	}
	for _, want := range change.changes {
		if got := changesOf(entries[0]); !slices.Contains(got, w.fill(want)) {
			w.t.Errorf("%s lacks %s among %q", change.action, w.fill(want), got)
		}
	}
}

func changesOf(entry wire.AuditEntry) []string {
	return each(entry.Changes, func(c wire.AuditChange) string {
		return fmt.Sprintf("%s: %s -> %s", c.Field, c.Before, c.After)
	})
}
