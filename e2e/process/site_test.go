//go:build e2e

package process

import (
	"net/http"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/e2e/rig"
	"example.com/reeve/persistence/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func call(t *testing.T, n *rig.Node, method, path string, body, out any) {
	t.Helper()
	_, err := n.Call(t.Context(), method, "/api/v1"+path, body, out)
	must(t, err)
}

func cli(t *testing.T, n *rig.Node, args ...string) string {
	t.Helper()
	out, err := n.CLI(t.Context(), args...)
	must(t, err)
	return out
}

// storeTenant and expectTenant show that what was acknowledged is still there.
func storeTenant(t *testing.T, n *rig.Node) {
	t.Helper()
	call(t, n, http.MethodPost, "/tenants", map[string]string{"name": "kept"}, nil)
}

func expectTenant(t *testing.T, n *rig.Node) {
	t.Helper()
	call(t, n, http.MethodGet, "/tenants/kept", nil, nil)
}

// expectRefusal starts a node that must exit by itself, and say why.
func expectRefusal(t *testing.T, n *rig.Node, want string) {
	t.Helper()
	earlier := len(n.Log())
	must(t, n.Launch())
	if code, log := rig.ExitCode(n.Wait(t.Context())), n.Log()[earlier:]; code <= 0 || !strings.Contains(log, want) {
		t.Fatalf("exit status %d and the log %q; want a refusal with %q", code, log, want)
	}
}

func queryNumber(t *testing.T, url, sql string) (number int) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	defer conn.Close(t.Context())
	must(t, conn.QueryRow(t.Context(), sql).Scan(&number))
	return number
}
