package pgtest

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// PgBouncer puts a pooler in front of a database of this package, until the test ends, and gives the URL through it.
// It listens only on a Unix socket, and has its default settings but for the given lines, such as "pool_mode=session".
func PgBouncer(t testing.TB, databaseURL string, settings ...string) string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/pgbouncer")
	}
	if err != nil {
		t.Fatal("this test needs the package pgbouncer, which `make test` installs")
	}
	database, err := pgconn.ParseConfig(databaseURL)
	must(err)
	cluster, err := os.Open(database.Host)
	must(err)
	defer cluster.Close()
	// The path of t.TempDir can be too long for a socket.
	dir, err := os.MkdirTemp("", "reeve-pgbouncer-")
	must(err)
	t.Cleanup(func() { must(os.RemoveAll(dir)) })
	const password = "pooler-password"
	must(os.WriteFile(filepath.Join(dir, "users"), fmt.Appendf(nil, "%q %q\n", database.User, password), 0o644))
	// The server's socket is reached by an inherited descriptor, since only its owner may enter the folders above.
	must(os.WriteFile(filepath.Join(dir, "pgbouncer.ini"), []byte(strings.Join(append([]string{
		"[databases]", database.Database + " = host=/proc/self/fd/3",
		"[pgbouncer]", "unix_socket_dir = " + dir, "auth_file = users", "logfile = log",
	}, settings...), "\n")+"\n"), 0o644))

	// The shell ends the pooler when its input closes, which also happens when the tests are cut short.
	cmd := exec.Command("sh", "-c", `"$0" pgbouncer.ini & read -r _; kill -KILL $!; wait`, program)
	cmd.Dir, cmd.ExtraFiles = dir, []*os.File{cluster}
	if os.Geteuid() == 0 {
		info, err := cluster.Stat()
		must(err)
		owner := info.Sys().(*syscall.Stat_t)
		must(os.Chown(dir, int(owner.Uid), int(owner.Gid)))
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}
	}
	input, err := cmd.StdinPipe()
	must(err)
	must(cmd.Start())
	t.Cleanup(func() { must(errors.Join(input.Close(), cmd.Wait())) })

	pooled := url.URL{Scheme: "postgres", User: url.UserPassword(database.User, password), Path: "/" + database.Database,
		RawQuery: url.Values{"host": {dir}, "port": {"6432"}, "sslmode": {"disable"}}.Encode()}
	awaitConnection(t, pooled.String(), func() string {
		log, _ := os.ReadFile(filepath.Join(dir, "log")) // It may not have got that far.
		return "PgBouncer does not answer\n" + string(log)
	})
	return pooled.String()
}
