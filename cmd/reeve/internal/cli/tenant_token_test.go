package cli

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"example.com/reeve/api/wire"
)

var (
	asBlue     = wire.Identity{Role: wire.RoleTenant, Name: "blue"}
	asOperator = wire.Identity{Role: wire.RoleOperator, Name: "admin"}
)

// serveAs answers whoami itself.
func serveAs(t *testing.T, identity wire.Identity, handler http.HandlerFunc) {
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == wire.BasePath+"/whoami" {
			answer(w, http.StatusOK, identity)
		} else {
			handler(w, r)
		}
	})
}

func TestTenantTokenCommandsFindTheirTenant(t *testing.T) {
	for _, c := range []struct {
		as            wire.Identity
		line          string
		sent, refusal string
	}{
		{asOperator, "create red ci --read-only --expires-in 30d",
			`POST red/tokens {"name":"ci","readOnly":true,"expiresIn":"30d"}`, ""},
		{asOperator, "list red", "GET red/tokens", ""},
		{asOperator, "revoke red ci", "DELETE red/tokens/ci", ""},
		{asOperator, "revoke red ../token", "DELETE red/tokens/..%2Ftoken", ""},
		{asBlue, "create ci", `POST blue/tokens {"name":"ci"}`, ""},
		{asBlue, "create blue blue", `POST blue/tokens {"name":"blue"}`, ""},
		{asBlue, "list", "GET blue/tokens", ""},
		{asBlue, "revoke ci", "DELETE blue/tokens/ci", ""},

		{asOperator, "create red", "", "an operator must give both TENANT and NAME"},
		{asOperator, "revoke red", "", "an operator must give both TENANT and NAME"},
		{asOperator, "list", "", "an operator must give TENANT"},
		{asBlue, "create blue", "", "blue is the tenant, so NAME is missing"},
		{asBlue, "create", "", "NAME is missing"},
		{asBlue, "create a b c", "", "too many arguments"},
		{asBlue, "create ci --expires-in=", "", `--expires-in: "" must be a duration`},
		{asBlue, "create ci --expires-in 0", "", "must be from 1s"},
	} {
		var sent string
		serveAs(t, c.as, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			path := strings.TrimPrefix(r.URL.EscapedPath(), wire.BasePath+"/tenants/")
			sent += strings.TrimSpace(r.Method + " " + path + " " + string(body))
			answer(w, http.StatusOK, struct{}{})
		})
		printed, code := reeve("", "tenant token "+c.line)
		if sent != c.sent || !strings.Contains(printed, c.refusal) || (code == exitUsage) != (c.refusal != "") {
			t.Errorf("%s, as %s, sent %q and gave exit code %d: %s", c.line, c.as.Name, sent, code, printed)
		}
	}
}

func TestCommandsSayWhatBecameOfNamedTokens(t *testing.T) {
	past := time.Now().Add(-72 * time.Hour)
	identity := wire.Identity{Role: wire.RoleTenant, Name: "blue", TokenName: "board", ReadOnly: true, ExpiresAt: &past}
	serveAs(t, identity, func(w http.ResponseWriter, r *http.Request) {
		switch strings.TrimPrefix(r.URL.Path, wire.BasePath+"/tenants/blue") {
		case "/token":
			answer(w, http.StatusOK, wire.Tenant{Name: "blue", RevokedTokens: []string{"board", "ci"}})
		case "/tokens":
			answer(w, http.StatusOK, wire.List[wire.TenantToken]{Items: []wire.TenantToken{
				{Name: "board", ReadOnly: true, CreatedAt: past}, {Name: "ci", CreatedAt: past, ExpiresAt: &past, Expired: true},
			}})
		default:
			answer(w, http.StatusNotFound, wire.Problem{Code: wire.CodeNotFound, Detail: "no such token"})
		}
	})
	for line, want := range map[string]string{
		"tenant rotate-token blue": "These named tokens are revoked too: board, ci.",
		"tenant revoke-token blue": "is revoked. These named tokens are revoked too: board, ci.",
		"tenant token list": "board read-only active operator 3d never " +
			"ci full expired operator 3d " + moment(past),
		"tenant token revoke gone":          "no such token; see: reeve tenant token list blue",
		"whoami":                            "Role: tenant Token: board Access: read-only Expires: " + moment(past),
		"__complete tenant token revoke bo": "board :4",
	} {
		if printed, _ := reeve("", line); !strings.Contains(strings.Join(strings.Fields(printed), " "), want) {
			t.Errorf("%s does not say %q:\n%s", line, want, printed)
		}
	}
}
