package api

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/api/wire"
)

var (
	operators           = []string{"admin", "operator"}
	operatorsAndReaders = []string{"admin", "operator", "read-only"}
	operatorsAndTenants = []string{"admin", "operator", "tenant"}
	everyone            = []string{"admin", "operator", "read-only", "tenant"}
)

// mayUse is the kinds of token that each route lets in. A route that is not listed must be for operators alone.
var mayUse = map[string][]string{
	"GET /events":                            everyone,
	"GET /firmware-baselines":                operatorsAndReaders,
	"DELETE /firmware-baselines/{name}":      operators,
	"GET /firmware-baselines/{name}":         operatorsAndReaders,
	"PUT /firmware-baselines/{name}":         operators,
	"POST /firmware-baselines/{name}/pause":  operators,
	"POST /firmware-baselines/{name}/resume": operators,
	"GET /recent-events":                     operatorsAndReaders,
	"GET /host-summaries":                    operatorsAndReaders,
	"GET /hosts":                             operatorsAndReaders,
	"POST /hosts":                            operators,
	"POST /hosts/import":                     operators,
	"DELETE /hosts/{name}":                   operators,
	"GET /hosts/{name}":                      operatorsAndReaders,
	"PATCH /hosts/{name}":                    operators,
	"POST /hosts/{name}/abort":               operators,
	"POST /hosts/{name}/accept-certificate":  operators,
	"POST /hosts/{name}/accept-hardware":     operators,
	"POST /hosts/{name}/adopt":               operators,
	"DELETE /hosts/{name}/boot-override":     operators,
	"PUT /hosts/{name}/boot-override":        operators,
	"GET /hosts/{name}/console":              operators,
	"GET /hosts/{name}/console-log":          operatorsAndReaders,
	"GET /hosts/{name}/events":               operatorsAndReaders,
	"GET /hosts/{name}/explain":              operatorsAndReaders,
	"POST /hosts/{name}/forget-tasks":        operators,
	"GET /hosts/{name}/hardware":             operatorsAndReaders,
	"POST /hosts/{name}/inspect":             operators,
	"POST /hosts/{name}/rotate-password":     operators,
	"GET /audit":                             operatorsAndReaders,
	"GET /capacity":                          everyone,
	"POST /hosts/{name}/mark-clean":          operators,
	"POST /hosts/{name}/power-cycle":         operators,
	"POST /hosts/{name}/recover":             operators,
	"POST /hosts/{name}/refresh":             operators,
	"DELETE /hosts/{name}/reprovision":       operators,
	"POST /hosts/{name}/reprovision":         operators,
	"POST /hosts/{name}/reset-bmc":           operators,
	"GET /images":                            everyone,
	"DELETE /images/{name}":                  operatorsAndTenants,
	"GET /images/{name}":                     everyone,
	"PUT /images/{name}":                     operatorsAndTenants,
	"GET /ssh-keys":                          everyone,
	"DELETE /ssh-keys/{name}":                operatorsAndTenants,
	"GET /ssh-keys/{name}":                   everyone,
	"PUT /ssh-keys/{name}":                   operatorsAndTenants,
	"GET /instances":                         everyone,
	"POST /instances":                        operatorsAndTenants,
	"POST /instances/batch":                  operatorsAndTenants,
	"DELETE /instances/{id}":                 operatorsAndTenants,
	"GET /instances/{id}":                    everyone,
	"PATCH /instances/{id}":                  operatorsAndTenants,
	"POST /instances/{id}/accept":            operatorsAndTenants,
	"GET /instances/{id}/console":            operatorsAndTenants,
	"GET /instances/{id}/console-log":        everyone,
	"GET /instances/{id}/events":             everyone,
	"GET /instances/{id}/explain":            everyone,
	"DELETE /instances/{id}/rescue":          operatorsAndTenants,
	"POST /instances/{id}/rescue":            operatorsAndTenants,
	"GET /nodes":                             operatorsAndReaders,
	"GET /operator-tokens":                   operatorsAndReaders,
	"POST /operator-tokens":                  operators,
	"DELETE /operator-tokens/{name}":         operators,
	"POST /operator-tokens/{name}/rotate":    operators,
	"GET /site":                              operatorsAndReaders,
	"POST /site/pause":                       operators,
	"POST /site/resume":                      operators,
	"GET /tenants":                           operatorsAndReaders,
	"POST /tenants":                          operators,
	"DELETE /tenants/{name}":                 operators,
	"GET /tenants/{name}":                    everyone,
	"PUT /tenants/{name}/quota":              operators,
	"PUT /tenants/{name}/pools":              operators,
	"DELETE /tenants/{name}/token":           operators,
	"GET /tenants/{name}/tokens":             everyone,
	"POST /tenants/{name}/tokens":            operatorsAndTenants,
	"DELETE /tenants/{name}/tokens/{token}":  operatorsAndTenants,
	"POST /tenants/{name}/token":             operators,
	"GET /unknown-machines":                  operatorsAndReaders,
	"GET /usage":                             everyone,
	"GET /webhooks":                          operatorsAndReaders,
	"GET /webhooks/{name}":                   operatorsAndReaders,
	"GET /whoami":                            everyone,
}

func TestWhoMayUseEachRoute(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	operatorToken := func(name string, readOnly bool) string {
		return must(s.admin.CreateOperatorToken(t.Context(), wire.NewOperatorToken{Name: name, ReadOnly: readOnly}))(t).Token
	}
	tokens := map[string]string{
		"admin": adminToken, "operator": operatorToken("full", false), "read-only": operatorToken("reader", true),
		"tenant": s.newTenant("blue"), "no": "", "unknown": "not-a-token",
	}
	// Nothing has these names, so a request that is let in changes nothing that a later one depends on.
	fill := strings.NewReplacer("{name}", "absent", "{id}", "3f6c1c1e-8a52-4c0b-9d57-0b1f6f2f7a10")
	listed := 0
	for _, op := range s.operations() {
		allowed := operators
		if row, ok := mayUse[op.method+" "+strings.TrimPrefix(op.path, wire.BasePath)]; ok {
			allowed = row
			listed++
		}
		for kind, token := range tokens {
			got := s.send(token, op.method, fill.Replace(op.path), "")
			var ok bool
			switch {
			case slices.Contains(allowed, kind):
				ok = slices.Contains([]int{200, 400, 404, 422}, got.status)
			case slices.Contains(everyone, kind):
				ok = got.status == http.StatusForbidden
			default:
				ok = got.status == http.StatusUnauthorized
			}
			if !ok {
				t.Errorf("%s %s is for %v, and with %s token gives %d %s", op.method, op.path, allowed, kind, got.status, got.body)
			}
		}
	}
	if listed != len(mayUse) {
		t.Errorf("%d routes are listed, and %d of them are served", len(mayUse), listed)
	}
}
