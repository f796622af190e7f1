package private

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

const childFolderVariable = "PRIVATE_TEST_FOLDER"

var quiet = slog.New(slog.DiscardHandler)

// TestMain lets the test binary stand in for a Reeve that can be killed.
func TestMain(m *testing.M) {
	dir := os.Getenv(childFolderVariable)
	if dir == "" {
		os.Exit(m.Run())
	}
	server, err := StartDisposable(context.Background(), dir, quiet)
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	fmt.Println(server.URL())
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func mustStart(t *testing.T, dir string) *Server {
	t.Helper()
	server, err := StartDisposable(t.Context(), dir, quiet)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	})
	return server
}

func query(ctx context.Context, url, sql string) (string, error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	results, err := conn.PgConn().Exec(ctx, sql).ReadAll()
	if err != nil {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}

func expect(t *testing.T, url, sql, want string) {
	t.Helper()
	if got, err := query(t.Context(), url, sql); err != nil || got != want {
		t.Fatalf("%s = %q, %v; want %q", sql, got, err, want)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

func serverPID(t *testing.T, dir string) int {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, clusterFolder, "postmaster.pid"))
	if err != nil {
		t.Fatal(err)
	}
	pid, err := strconv.Atoi(strings.Fields(string(text))[0])
	if err != nil {
		t.Fatal(err)
	}
	return pid
}

const (
	store = "CREATE TABLE kept AS SELECT 'row' AS value; SELECT 'stored'"
	load  = "SELECT value FROM kept"
)

func TestRunsInAnAwkwardFolder(t *testing.T) {
	t.Setenv("PGPORT", "1")
	closed := filepath.Join(t.TempDir(), "closed")
	if err := os.Mkdir(closed, 0o700); err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(closed, `it's "a" folder, 100% $long `+strings.Repeat("x", 120))
	server := mustStart(t, dir)
	expect(t, server.URL(), store, "stored")
	expect(t, server.URL(), "SHOW listen_addresses", "")
	for _, folder := range []string{closed, dir, filepath.Join(dir, clusterFolder)} {
		if info, err := os.Stat(folder); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("%s is open to others: %v, %v", folder, info.Mode(), err)
		}
	}
	pid := serverPID(t, dir)
	if group, err := syscall.Getpgid(pid); err != nil || group == syscall.Getpgrp() {
		t.Errorf("a terminal's Ctrl-C would reach the server: group %d, %v", group, err)
	}
	if _, err := Start(t.Context(), dir, quiet); !errors.Is(err, ErrInUse) {
		t.Errorf("a second start gave %v", err)
	}
	socket, err := OpenSocket(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	expect(t, socket.URL(), load, "row")

	if err := server.Stop(); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("the server outlived Stop: %v", err)
	}

	// As after `cp -r`: the owner is whoever copied, and the mode is the default.
	moved := filepath.Join(t.TempDir(), "a b+c")
	if out, err := exec.Command("cp", "-r", dir, moved).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if err := os.Chmod(filepath.Join(moved, clusterFolder), 0o755); err != nil {
		t.Fatal(err)
	}
	durable, err := Start(t.Context(), moved, quiet)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = durable.Stop() }()
	expect(t, durable.URL(), load, "row")
	expect(t, durable.URL(), "SHOW fsync", "on")
}

func TestSurvivesKills(t *testing.T) {
	dir := t.TempDir()
	// What an interrupted first start leaves.
	if err := os.MkdirAll(filepath.Join(dir, clusterFolder+".new", "base"), 0o700); err != nil {
		t.Fatal(err)
	}
	child := exec.CommandContext(t.Context(), os.Args[0])
	child.Env = append(os.Environ(), childFolderVariable+"="+dir)
	if _, err := child.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	out, err := child.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	url, _ := bufio.NewReader(out).ReadString('\n')
	expect(t, strings.TrimSpace(url), store, "stored")
	if err := child.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = child.Wait()

	server := mustStart(t, dir)
	expect(t, server.URL(), load, "row")

	if err := syscall.Kill(serverPID(t, dir), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the server came back", func() bool {
		got, _ := query(t.Context(), server.URL(), load)
		return got == "row"
	})

	// After a power cut, the id in the lock file may be any process's.
	lockFile := filepath.Join(dir, clusterFolder, "postmaster.pid")
	text, err := os.ReadFile(lockFile)
	if err != nil {
		t.Fatal(err)
	}
	if err := server.Stop(); err != nil {
		t.Fatal(err)
	}
	bystander := exec.CommandContext(t.Context(), "sleep", "600")
	bystander.SysProcAttr = &syscall.SysProcAttr{Credential: server.cluster.account}
	if err := bystander.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = bystander.Wait() })
	_, rest, _ := strings.Cut(string(text), "\n")
	if err := os.WriteFile(lockFile, fmt.Appendf(nil, "%d\n%s", bystander.Process.Pid, rest), 0o644); err != nil {
		t.Fatal(err)
	}
	expect(t, mustStart(t, dir).URL(), load, "row")
}

// A child that the process is starting has a copy of every descriptor, until it runs its program.
func TestAStopFreesTheFolderWhileAChildIsStarting(t *testing.T) {
	dir := t.TempDir()
	server := mustStart(t, dir)
	inherited, err := syscall.Dup(int(server.lock.Fd()))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Close(inherited) }()
	if err := server.Stop(); err != nil {
		t.Fatal(err)
	}
	mustStart(t, dir)
}

func TestRefusesAFolderItCannotRun(t *testing.T) {
	for name, tc := range map[string]struct{ file, text, want string }{
		"another version": {"PG_VERSION", "9.6\n", "apt-get install postgresql-9"},
		"foreign files":   {"notes.txt", "mine", "is not a PostgreSQL data folder"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, clusterFolder, tc.file)
			if err := errors.Join(os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(tc.text), 0o600)); err != nil {
				t.Fatal(err)
			}
			if _, err := Start(t.Context(), dir, quiet); err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %v, want %q", err, tc.want)
			}
			if text, err := os.ReadFile(path); err != nil || string(text) != tc.text {
				t.Errorf("the folder was changed: %q, %v", text, err)
			}
		})
	}
}

func TestMissingServerNamesTheInstallCommand(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	saved := systemFolders
	systemFolders = nil
	defer func() { systemFolders = saved }()
	if _, err := Start(t.Context(), t.TempDir(), quiet); err == nil ||
		!strings.Contains(err.Error(), "apt-get install postgresql") {
		t.Errorf("got %v", err)
	}
}

func TestChoosesTheClustersOwnVersion(t *testing.T) {
	found := []installation{{"new", 17}, {"old", 15}}
	for major, want := range map[int]string{0: "new", 15: "old", 17: "new"} {
		if got, err := chooseInstallation(found, "folder", major); err != nil || got.folder != want {
			t.Errorf("version %d: got %v, %v; want %s", major, got, err, want)
		}
	}
	if _, err := chooseInstallation([]installation{{"old", OldestVersion - 1}}, "folder", 0); err == nil {
		t.Error("a server that is too old was chosen")
	}
	if _, err := chooseInstallation(nil, "folder", 15); err == nil || !strings.Contains(err.Error(), "postgresql-15") {
		t.Errorf("without any server, the advice is %v", err)
	}
}
