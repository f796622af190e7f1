package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"example.com/reeve/cmd/reeve/internal/database"
	"example.com/reeve/cmd/reeve/internal/settings"
	backupfile "example.com/reeve/persistence/backup"
)

// Write streams a backup of the site, whether or not Reeve is running.
func Write(
	ctx context.Context, s *settings.Settings, release string, w io.Writer,
) (info backupfile.Info, err error) {
	err = database.WithRunning(ctx, s, func(url string) (err error) {
		info, err = backupfile.Write(ctx, url, release, w)
		return err
	})
	return info, err
}

// SaveFile has write fill a file that only its owner can read. The name appears once the file is whole and on
// disk, so a failure leaves an earlier file as it was.
func SaveFile(name string, replace bool, write func(io.Writer) error) error {
	if info, err := os.Stat(name); err == nil {
		switch {
		case info.IsDir():
			return fmt.Errorf("%s is a folder: name a file, such as %s", name, filepath.Join(name, "site.backup"))
		case !info.Mode().IsRegular():
			return saveToDevice(name, write)
		case info.Size() > 0 && !replace:
			return fmt.Errorf("%s exists: choose another name, or replace it with --force", name)
		}
		if name, err = filepath.EvalSymlinks(name); err != nil {
			return err
		}
	}
	draft, err := os.CreateTemp(filepath.Dir(name), ".reeve-backup-")
	if err != nil {
		return fmt.Errorf("cannot write in the folder %s: %w", filepath.Dir(name), errors.Unwrap(err))
	}
	if err = errors.Join(write(draft), draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), name)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	folder, err := os.Open(filepath.Dir(name))
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}

// saveToDevice writes to a pipe or the like, which a rename would replace.
func saveToDevice(name string, write func(io.Writer) error) error {
	device, err := os.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(write(device), device.Close())
}
