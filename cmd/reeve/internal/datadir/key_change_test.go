package datadir

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"
)

func TestEveryReplacedKeyIsKeptOnceAndForTheFoldersOwner(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	path, owner, now := t.TempDir(), os.Geteuid(), time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	if owner == 0 {
		owner = 65534
		check(os.Chown(path, owner, owner))
	}
	dir, err := Open(path)
	check(err)
	defer dir.Close()
	first, err := dir.Ensure(SecretKey)
	check(err)
	// A run was killed between keeping the old key and replacing it.
	_, err = dir.retireKey(now)
	check(err)
	for _, key := range []string{"second", "third"} {
		check(dir.StageKey(key))
		if CheckKeySettled(path) == nil {
			t.Error("the staged key goes unnoticed")
		}
		_, err := dir.PromoteKey(now)
		check(err)
		check(CheckKeySettled(path))
	}

	names := append(RetiredKeys(path), SecretKey)
	if !slices.Equal(names,
		[]ValueFile{"secret-key.until-20300102T030405Z", "secret-key.until-20300102T030406Z", SecretKey}) {
		t.Fatalf("got %v", names)
	}
	for i, want := range []string{first, "second", "third"} {
		key, err := Read(path, names[i])
		check(err)
		info, err := os.Stat(filepath.Join(path, string(names[i])))
		check(err)
		if uid := int(info.Sys().(*syscall.Stat_t).Uid); key != want || info.Mode().Perm() != 0o600 || uid != owner {
			t.Errorf("%s has %q, the mode %v and the owner %d", names[i], key, info.Mode(), uid)
		}
	}
}
