package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const (
	// System is the data folder of root and of the packaged service.
	System = "/var/lib/reeve"

	// lockWait covers a killed Reeve that is still exiting, and a client that is testing the lock.
	lockWait = time.Second
)

// ErrInUse means that another Reeve holds the folder.
var ErrInUse = errors.New("another Reeve is using this data folder")

// Default is the data folder of the current user. It is empty for a user without a home.
func Default() string {
	return defaultFor(os.Geteuid(), os.Getenv("XDG_STATE_HOME"), os.Getenv("HOME"))
}

func defaultFor(uid int, stateHome, home string) string {
	switch {
	case uid == 0:
		return System
	case filepath.IsAbs(stateHome):
		return filepath.Join(stateHome, "reeve")
	case home == System:
		// The package's user, outside its service, as under `sudo -u reeve`.
		return System
	case home == "":
		return ""
	}
	return filepath.Join(home, ".local", "state", "reeve")
}

// Dir is a data folder that this process holds.
type Dir struct {
	path   string
	folder *os.File
}

// Open makes the folder if need be, and locks it until Close or the end of the process.
func Open(path string) (*Dir, error) {
	var folder *os.File
	err := os.MkdirAll(path, 0o700)
	if err == nil {
		folder, err = os.Open(path)
	}
	if err != nil {
		return nil, fmt.Errorf("data_dir: %w: choose a folder that this user can write", err)
	}
	for deadline := time.Now().Add(lockWait); ; time.Sleep(lockWait / 20) {
		err = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) || time.Now().After(deadline) {
			break
		}
	}
	d := &Dir{path: path, folder: folder}
	if err == nil {
		err = d.withdraw()
	}
	if err == nil {
		return d, nil
	}
	_ = folder.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, fmt.Errorf("%s: %w: stop it, or choose another data_dir", path, ErrInUse)
	}
	return nil, fmt.Errorf("data_dir: lock %s: %w", path, err)
}

// Path is where the folder is.
func (d *Dir) Path() string { return d.path }

// Close removes the file that Announce wrote, and unlocks the folder.
func (d *Dir) Close() error { return errors.Join(d.withdraw(), d.folder.Close()) }

// held reports whether a Reeve has the folder open.
func held(path string) bool {
	folder, err := os.Open(path)
	if err != nil {
		return false
	}
	defer folder.Close()
	return errors.Is(syscall.Flock(int(folder.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// write stores a file that only the folder's owner can read, whole or not at all.
func (d *Dir) write(name string, content []byte) error {
	path := filepath.Join(d.path, name)
	draft := path + ".new"
	if err := os.Remove(draft); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := os.OpenFile(draft, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return fmt.Errorf("data_dir: %w: choose a folder that this user can write", err)
	}
	_, err = file.Write(content)
	if err = errors.Join(err, d.giveToOwner(file), file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	return d.rename(draft, path)
}

// rename returns once the new name is on disk.
func (d *Dir) rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return d.folder.Sync()
}

// giveToOwner keeps what root writes in a service's folder, as in a restore, readable by that service.
func (d *Dir) giveToOwner(file *os.File) error {
	info, err := d.folder.Stat()
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && os.Geteuid() == 0 && stat.Uid != 0 {
		return file.Chown(int(stat.Uid), int(stat.Gid))
	}
	return nil
}
