package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/cmd/reeve/internal/database"
	"example.com/reeve/cmd/reeve/internal/datadir"
	"example.com/reeve/cmd/reeve/internal/settings"
	backupfile "example.com/reeve/persistence/backup"
)

// Restore checks a backup, and only then fills the site's empty database from it.
func Restore(ctx context.Context, s *settings.Settings, backup io.Reader) (*Report, error) {
	key, err := secretKey(s)
	if err != nil {
		return nil, err
	}
	file, ok := backup.(io.ReadSeeker)
	if !ok || !atStart(file) {
		spooled, err := spool(backup)
		if err != nil {
			return nil, fmt.Errorf("reading the backup: %w", err)
		}
		defer spooled.Close()
		file = spooled
	}
	checked, err := backupfile.Open(file, key)
	if err != nil {
		return nil, pointToKey(err, s.DataDir)
	}
	var restored backupfile.Restored
	if err := database.WithOwn(ctx, s, func(url string) (err error) {
		restored, err = checked.Restore(ctx, url)
		return err
	}); err != nil {
		return nil, err
	}
	report := &Report{
		Backup: checked.Info, hosts: restored.Hosts, Warnings: append([]string{}, restored.Warnings...),
		PowerDiffers: []Finding{}, Unread: []Finding{}, Unfinished: []Finding{},
	}
	for i := range restored.Hosts {
		host := &restored.Hosts[i]
		if holder := host.Holder(); holder != lifecycle.HolderNone && holder != lifecycle.HolderPowerManager {
			report.Unfinished = append(report.Unfinished, findingOf(host))
		}
	}
	return report, nil
}

// secretKey never generates a key, as a start does: a new one would open nothing.
func secretKey(s *settings.Settings) (string, error) {
	if s.SecretKey != "" {
		return s.SecretKey, nil
	}
	key, err := datadir.Read(s.DataDir, datadir.SecretKey)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return key, err
}

// pointToKey names the file in the data folder whose key opens a backup that the given key does not.
func pointToKey(err error, dataDir string) error {
	wrongKey, ok := errors.AsType[*backupfile.WrongKeyError](err)
	if !ok {
		return err
	}
	for _, name := range append(datadir.RetiredKeys(dataDir), datadir.NextSecretKey) {
		if key, _ := datadir.Read(dataDir, name); key != "" && wrongKey.Fits(key) {
			return fmt.Errorf("`reeve rotate-key` has changed the site's key, and this backup needs the one in %s: "+
				"give that as secret_key (REEVE_SECRET_KEY), to the restore and then to `reeve serve`",
				filepath.Join(dataDir, string(name)))
		}
	}
	return err
}

func atStart(file io.Seeker) bool {
	offset, err := file.Seek(0, io.SeekCurrent)
	return err == nil && offset == 0
}

// spool keeps a pipe's content in a nameless file, because a backup is read twice.
func spool(pipe io.Reader) (*os.File, error) {
	file, err := os.CreateTemp("", "reeve-restore-")
	if err != nil {
		return nil, err
	}
	if err = os.Remove(file.Name()); err == nil {
		_, err = io.Copy(file, pipe)
	}
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
