//go:build e2e

package process

import (
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"example.com/reeve/e2e/rig"
)

func TestStartsAgainAfterKill9(t *testing.T) {
	n := rig.Prepare(t, rig.Options{})
	must(t, n.Launch())
	rig.Eventually(t, "the database is being made", func() bool {
		made, _ := filepath.Glob(filepath.Join(n.DataDir, "postgres*", "PG_VERSION"))
		return len(made) > 0
	})
	n.Kill()
	must(t, n.Start(t.Context()))
	storeTenant(t, n)
	token := n.Token()

	n.Kill()
	must(t, n.Start(t.Context()))
	expectTenant(t, n)
	if n.Token() != token {
		t.Error("the admin token changed")
	}
	n.Kill()
	must(t, n.WaitDatabaseGone(t.Context()))
}

func TestASecondReeveOnTheFolderIsRefused(t *testing.T) {
	first := rig.Run(t, rig.Options{})
	storeTenant(t, first)
	expectRefusal(t, rig.Prepare(t, rig.Options{Settings: map[string]string{"data_dir": first.DataDir}}),
		"another Reeve is using this data folder")
	expectTenant(t, first)
	// The client still finds the first by itself.
	if out := cli(t, first, "tenant", "list"); !strings.Contains(out, "kept") {
		t.Errorf("got %q", out)
	}
}

func TestStoppingReeveStopsItsDatabase(t *testing.T) {
	n := rig.Prepare(t, rig.Options{})
	for name, signal := range map[string]func() error{
		"SIGTERM": func() error { return n.Signal(syscall.SIGTERM) },
		// A terminal sends Ctrl-C to the whole process group.
		"Ctrl-C": func() error { return syscall.Kill(-n.PID(), syscall.SIGINT) },
	} {
		must(t, n.Start(t.Context()))
		if !n.DatabaseRunning() {
			t.Fatal("no database is running")
		}
		must(t, signal())
		must(t, n.Wait(t.Context()))
		if n.DatabaseRunning() || strings.Contains(n.Log(), "level=ERROR") || strings.Contains(n.Log(), "could not") {
			t.Fatalf("after %s, the database is still running or went first", name)
		}
	}
}

func TestADatabaseThatDiesComesBack(t *testing.T) {
	n := rig.Run(t, rig.Options{})
	storeTenant(t, n)
	text, err := os.ReadFile(filepath.Join(n.DataDir, "postgres", "postmaster.pid"))
	must(t, err)
	pid, err := strconv.Atoi(strings.Fields(string(text))[0])
	must(t, err)
	must(t, syscall.Kill(pid, syscall.SIGKILL))
	rig.Eventually(t, "the database is back and answers", func() bool {
		status, _ := n.Call(t.Context(), http.MethodGet, "/api/v1/tenants/kept", nil, nil)
		return strings.Contains(n.Log(), "private PostgreSQL is back") && status == http.StatusOK
	})
	must(t, n.WaitReady(t.Context()))
}

func TestRunsAsAnOrdinaryUserInTheDefaultFolder(t *testing.T) {
	const nobody = 65534
	home, err := os.MkdirTemp("", "reeve home ")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(home)) })
	options := rig.Options{Env: []string{"HOME=" + home, "XDG_STATE_HOME=", "REEVE_DATA_DIR="},
		Settings: map[string]string{"data_dir": filepath.Join(home, ".local/state/reeve")}}
	if os.Geteuid() == 0 {
		// The checkout may be where that user cannot go.
		binary, err := rig.Binary()
		must(t, err)
		program, err := os.ReadFile(binary)
		must(t, err)
		options.Binary = filepath.Join(home, "reeve")
		must(t, os.WriteFile(options.Binary, program, 0o755))
		must(t, os.Chown(home, nobody, nobody))
		options.Prefix = []string{
			"setpriv", "--reuid", strconv.Itoa(nobody), "--regid", strconv.Itoa(nobody), "--clear-groups", "--pdeathsig", "keep",
		}
	}
	n := rig.Run(t, options)
	storeTenant(t, n)
	if out := cli(t, n, "tenant", "list"); !strings.Contains(out, "kept") {
		t.Errorf("got %q", out)
	}
	must(t, n.Stop(t.Context()))

	// Whoever runs the tests, root too, can back the folder up and leaves it usable.
	cli(t, rig.Prepare(t, rig.Options{Settings: options.Settings}), "backup", filepath.Join(t.TempDir(), "site.backup"))
	must(t, n.Start(t.Context()))
	expectTenant(t, n)
	must(t, n.Stop(t.Context()))
}

func TestMissingServerProgramsNameTheInstallCommand(t *testing.T) {
	const hide = `for folder in /usr/lib/postgresql* /usr/pgsql-* /usr/libexec/postgresql* /usr/local/pgsql; do
		[ ! -d "$folder" ] || mount -t tmpfs none "$folder" || exit 0
	done
	PATH=/nonexistent exec "$@"`
	n := rig.Prepare(t, rig.Options{Prefix: []string{"unshare", "--map-root-user", "--mount", "sh", "-c", hide, "sh"}})
	expectRefusal(t, n, "apt-get install postgresql")
}
