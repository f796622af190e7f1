package datadir

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
)

func mustOpen(t *testing.T, path string) *Dir {
	t.Helper()
	d, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.folder.Close() })
	return d
}

func TestTheDefaultFolderFollowsTheUser(t *testing.T) {
	for _, c := range []struct {
		uid                   int
		stateHome, home, want string
	}{
		{0, "/state", "/root", System},
		{1000, "", "/home/ada", "/home/ada/.local/state/reeve"},
		{1000, "/state", "/home/ada", "/state/reeve"},
		{1000, "relative", "", ""},
		{999, "/var/lib", System, System},
		{999, "", System, System},
	} {
		if got := defaultFor(c.uid, c.stateHome, c.home); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestAdmitsOneReeveAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "new", "folder")
		first := mustOpen(t, path)
		if err := first.Announce(Server{URL: "http://127.0.0.1:1"}); err != nil {
			t.Fatal(err)
		}
		if _, err := Open(path); !errors.Is(err, ErrInUse) {
			t.Fatalf("a second Open gave %v", err)
		}
		if _, err := FindServer(path); err != nil {
			t.Errorf("the refused Reeve hid the running one: %v", err)
		}
		if err := first.Close(); err != nil {
			t.Fatal(err)
		}
		mustOpen(t, path)
	})
}

func TestValuesAreMadeOnceAndPrivate(t *testing.T) {
	path := t.TempDir()
	d, other := mustOpen(t, path), mustOpen(t, t.TempDir())
	for _, name := range []ValueFile{AdminToken, SecretKey, NodeName} {
		first, err := d.Ensure(name)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := d.Ensure(name); err != nil || again != first {
			t.Errorf("%s changed from %q to %q, %v", name, first, again, err)
		}
		if elsewhere, err := other.Ensure(name); err != nil || elsewhere == first {
			t.Errorf("two folders share the %s %q, %v", name, first, err)
		}
		if info, err := os.Stat(filepath.Join(path, string(name))); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func TestAnEmptiedKeyIsNotReplaced(t *testing.T) {
	d := mustOpen(t, t.TempDir())
	if err := d.write(string(SecretKey), nil); err != nil {
		t.Fatal(err)
	}
	if _, err := d.Ensure(SecretKey); err == nil || !strings.Contains(err.Error(), "secret-key is empty") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyARunningServerIsFound(t *testing.T) {
	path := t.TempDir()
	t.Setenv("REEVE_DATA_DIR", path)
	d := mustOpen(t, path)
	if _, err := FindServer(""); !errors.Is(err, ErrNoServer) {
		t.Errorf("before the announcement: %v", err)
	}
	want := Server{URL: "https://127.0.0.1:1", Token: "token", CertFile: "/cert.pem"}
	if err := d.Announce(want); err != nil {
		t.Fatal(err)
	}
	if got, err := FindServer(""); err != nil || got != want {
		t.Errorf("got %v, %v", got, err)
	}
	_ = d.folder.Close() // As after kill -9: the lock goes and the file stays.
	if _, err := FindServer(""); !errors.Is(err, ErrNoServer) {
		t.Errorf("after a kill: %v", err)
	}
}
