package api

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/api/auth"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

var update = flag.Bool("update", false, "rewrite docs/openapi.json")

func TestCommittedDocumentIsCurrent(t *testing.T) {
	t.Parallel()
	const file = "../docs/openapi.json"
	served := newSite(t, Options{}).send("", http.MethodGet, "/openapi.json", "")
	if *update {
		check(t, os.WriteFile(file, []byte(served.body), 0o644))
	}
	if string(must(os.ReadFile(file))(t)) != served.body {
		t.Error("docs/openapi.json is stale; run: go generate ./api")
	}
}

func TestManualListsEveryCode(t *testing.T) {
	t.Parallel()
	manual := string(must(os.ReadFile("../docs/api.md"))(t))
	for _, known := range problem.Codes {
		if row := fmt.Sprintf("| `%s` | %d |", known.Code, known.Status); !strings.Contains(manual, row) {
			t.Errorf("docs/api.md lacks the row %s", row)
		}
	}
}

// strangersGet is what a tenant gets from each route that is open to tenants, when it names
// another tenant or that one's instance. Every route that is not listed must refuse it with 403.
var strangersGet = map[string]int{
	"whoAmI": 200, "listInstances": 200, "streamEvents": 200, "createInstance": 403, "createInstances": 403,
	"getTenant": 404, "listCapacity": 200, "listUsage": 200,
	"getInstance": 404, "updateInstance": 404, "deleteInstance": 404, "acceptInstance": 404, "explainInstance": 404,
	"listInstanceEvents": 404, "rescueInstance": 404, "unrescueInstance": 404,
	"attachInstanceConsole": 404, "getInstanceConsoleLog": 404,
	"createTenantToken": 404, "listTenantTokens": 404, "revokeNamedTenantToken": 404,
	"listImages": 200, "getImage": 404, "putImage": 403, "deleteImage": 403,
	"listSSHKeys": 200, "getSSHKey": 404, "putSSHKey": 403, "deleteSSHKey": 403,
}

type operation struct {
	ID           string `json:"operationId"`
	Permission   string `json:"x-permission"`
	method, path string
}

func (n *node) operations() (all []operation) {
	var document struct {
		Paths map[string]map[string]operation
	}
	check(n.t, json.Unmarshal([]byte(n.send("", http.MethodGet, "/openapi.json", "").body), &document))
	for path, methods := range document.Paths {
		for method, op := range methods {
			op.method, op.path = strings.ToUpper(method), path
			all = append(all, op)
		}
	}
	return all
}

func TestEveryRouteChecksItsCaller(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	s.rack(2, sim.Config{})
	owner, stranger, revoked := s.newTenant("owner"), s.newTenant("stranger"), s.newTenant("revoked")
	must(s.admin.RevokeTenantToken(ctx, "revoked"))(t)
	reader := must(s.admin.CreateOperatorToken(ctx, wire.NewOperatorToken{Name: "reader", ReadOnly: true}))(t).Token
	former := must(s.admin.CreateOperatorToken(ctx, wire.NewOperatorToken{Name: "former"}))(t).Token
	check(t, s.admin.RevokeOperatorToken(ctx, "former"))
	instance := must(s.as(owner).CreateInstance(ctx, idle("web")))(t)
	must(s.as(owner).Images("").Put(ctx, "own", someImage))(t)
	must(s.as(owner).SSHKeys("").Put(ctx, "own", wire.SSHKeyFields{PublicKey: publicKey(1)}))(t)

	fill := strings.NewReplacer("{id}", instance.ID, "hosts/{name}", "hosts/"+instance.Host, "tokens/{name}",
		"tokens/reader", "images/{name}", "images/own?tenant=owner", "keys/{name}", "keys/own?tenant=owner",
		"{name}", "owner")
	bodies := map[string]string{
		"createInstance":    `{"name": "x", "tenant": "owner", "completion": "none"}`,
		"createInstances":   `{"namePrefix": "x", "count": 1, "tenant": "owner", "completion": "none"}`,
		"createTenantToken": `{"name": "x"}`,
		"updateInstance":    `{"rebootWithCustomIpxe": true}`,
		"putImage":          string(must(json.Marshal(someImage))(t)),
		"putSSHKey":         fmt.Sprintf(`{"publicKey": %q}`, publicKey(2)),
	}
	operations := s.operations()
	for _, op := range operations {
		try := func(who, token string, allowed ...int) reply {
			got := s.send(token, op.method, fill.Replace(op.path), bodies[op.ID])
			if !slices.Contains(allowed, got.status) {
				t.Errorf("%s %s with %s: got %d %s, want %v", op.method, op.path, who, got.status, got.body, allowed)
			}
			return got
		}
		if got := try("no token", "", 401); got.header.Get("WWW-Authenticate") != "Bearer" ||
			got.header.Get("Content-Type") != problem.ContentType {
			t.Errorf("%s %s refuses with the headers %v", op.method, op.path, got.header)
		}
		try("a revoked tenant's token", revoked, 401)
		try("a revoked operator's token", former, 401)
		switch {
		case op.method != http.MethodGet || strings.HasSuffix(op.path, "/console"):
			try("the read-only token", reader, 403)
		case strings.HasSuffix(op.path, "/console-log"):
			// These hosts have no console.
			try("the read-only token", reader, 409)
		case strings.Contains(fill.Replace(op.path), "baselines/"), strings.Contains(op.path, "webhooks/"):
			try("the read-only token", reader, 404)
		default:
			try("the read-only token", reader, 200)
		}
		if got := try("another tenant's token", stranger,
			cmp.Or(strangersGet[op.ID], 403)); strings.Contains(got.body, instance.ID) ||
			strings.Contains(got.body, instance.Host) {
			t.Errorf("%s %s shows another tenant's instance: %s", op.method, op.path, got.body)
		}
	}
	for _, served := range s.router.engine.Routes() {
		path := pathParameter.ReplaceAllString(served.Path, "{$1}")
		if strings.HasPrefix(path, "/api/") && !slices.ContainsFunc(operations, func(op operation) bool {
			return op.method == served.Method && op.path == path
		}) {
			t.Errorf("%s %s is served, and so far unchecked, because it is not in the OpenAPI document", served.Method, path)
		}
	}
	if after := must(s.admin.Instance(ctx, instance.ID))(t); after.Attempt != 1 ||
		after.Status != wire.StatusProvisioning || s.count(`SELECT count(*) FROM instances`) != 1 {
		t.Errorf("a refused request changed something: %+v", after)
	}
}

var pathParameter = regexp.MustCompile(`:(\w+)`)

func TestOpenRoutes(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	s.send(adminToken, http.MethodGet, "/api/v1/hosts/nobody", "")
	s.send("", "BREW", "/api/v1/anything", "")
	for path, want := range map[string][]string{
		"/healthz": {"ok"}, "/readyz": {"ok"}, "/openapi.json": {`"openapi": "3.1.0"`},
		"/metrics": {`reeve_api_http_requests_total{code="404",method="GET",route="/api/v1/hosts/:name"} 1`,
			`reeve_api_http_requests_total{code="404",method="other",route="unmatched"} 1`,
			`reeve_api_http_request_duration_seconds_count{method="GET",route="/api/v1/hosts/:name"} 1`},
	} {
		eventually(t, path+" to show "+strings.Join(want, " and "), func() bool {
			got := s.send("", http.MethodGet, path, "")
			return got.status == http.StatusOK && !slices.ContainsFunc(want, func(text string) bool {
				return !strings.Contains(got.body, text)
			})
		})
	}
}

func TestARouteWithoutAPermissionCannotBeRegistered(t *testing.T) {
	t.Parallel()
	for _, permission := range []auth.Permission{"", "hosts:unheard-of"} {
		rt := newRouter(&gate{})
		func() {
			defer func() {
				if reason := fmt.Sprint(recover()); !strings.Contains(reason, "names no known permission") {
					t.Errorf("the permission %q gives %s", permission, reason)
				}
			}()
			handle(rt, route{id: "open", method: http.MethodGet, path: "/open", permission: permission}, whoAmI)
		}()
		if served := rt.engine.Routes(); len(served) > 0 {
			t.Errorf("%v is served", served)
		}
	}
}
