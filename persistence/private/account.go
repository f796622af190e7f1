package private

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// serverAccount says whom the server runs as; nil means this process's own user. PostgreSQL refuses root,
// so root takes the owner of the first of the folders that is someone else's, which leaves a service's
// data folder usable by the service, or else a system account.
func serverAccount(folders ...string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	for _, folder := range folders {
		info, err := os.Stat(folder)
		if err != nil {
			continue
		}
		if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Uid != 0 {
			return &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}, nil
		}
	}
	for _, name := range []string{"postgres", "nobody"} {
		account, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.ParseUint(account.Uid, 10, 32)
		gid, gidErr := strconv.ParseUint(account.Gid, 10, 32)
		if uidErr == nil && gidErr == nil {
			return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
		}
	}
	return nil, errors.New("PostgreSQL does not run as root, and this machine has no user `postgres` or `nobody`: " +
		"add one with `useradd --system postgres`, or run Reeve as an ordinary user")
}

func chownTo(path string, account *syscall.Credential) error {
	if account == nil {
		return nil
	}
	if err := os.Lchown(path, int(account.Uid), int(account.Gid)); err != nil {
		return fmt.Errorf("give the database's files to user %d: %w", account.Uid, err)
	}
	return nil
}
