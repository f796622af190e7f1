package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// NextSecretKey holds a new key from just before the database takes it until it has become [SecretKey].
const NextSecretKey ValueFile = "secret-key.next"

// retiredKeyLayout names the file of a replaced key by when that was, so that it can be matched with a backup.
const retiredKeyLayout = "secret-key.until-20060102T150405Z"

// CheckKeySettled gives an error while the folder has a [NextSecretKey].
func CheckKeySettled(path string) error {
	if _, err := os.Stat(filepath.Join(path, string(NextSecretKey))); err != nil {
		return nil
	}
	return fmt.Errorf("the change from %s to %s is unfinished: with Reeve stopped, run `reeve rotate-key --data-dir %s`",
		SecretKey, NextSecretKey, path)
}

// RetiredKeys lists the files of the keys that have been replaced, oldest first.
func RetiredKeys(path string) (names []ValueFile) {
	entries, _ := os.ReadDir(path) // A folder that cannot be read offers none.
	for _, entry := range entries {
		if _, err := time.Parse(retiredKeyLayout, entry.Name()); err == nil {
			names = append(names, ValueFile(entry.Name()))
		}
	}
	return names
}

// StageKey stores a key as [NextSecretKey].
func (d *Dir) StageKey(key string) error { return d.write(string(NextSecretKey), []byte(key+"\n")) }

// PromoteKey makes [NextSecretKey] the [SecretKey], once the key that it replaces is safe in the file that it returns.
func (d *Dir) PromoteKey(now time.Time) (retired ValueFile, err error) {
	if retired, err = d.retireKey(now); err != nil {
		return "", err
	}
	return retired, d.rename(filepath.Join(d.path, string(NextSecretKey)), filepath.Join(d.path, string(SecretKey)))
}

// retireKey replaces no file, and makes no second copy after an interruption.
func (d *Dir) retireKey(now time.Time) (ValueFile, error) {
	key, err := Read(d.path, SecretKey)
	if err != nil {
		return "", err
	}
	for _, name := range RetiredKeys(d.path) {
		if kept, _ := Read(d.path, name); kept == key {
			return name, nil
		}
	}
	for at := now.UTC(); ; at = at.Add(time.Second) {
		name := at.Format(retiredKeyLayout)
		switch _, err := os.Lstat(filepath.Join(d.path, name)); {
		case errors.Is(err, fs.ErrNotExist):
			return ValueFile(name), d.write(name, []byte(key+"\n"))
		case err != nil:
			return "", err
		}
	}
}
