package rotatekey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"example.com/reeve/cmd/reeve/internal/database"
	"example.com/reeve/cmd/reeve/internal/datadir"
	"example.com/reeve/cmd/reeve/internal/settings"
	"example.com/reeve/persistence/keyrotation"
)

var (
	errNoOldKey = errors.New("secret_key: it is missing: give the key that the site has now, as `reeve serve` gets it")
	errNoNewKey = errors.New("this site's key is a setting or a link, which Reeve cannot change: " +
		"store a new key, as with `openssl rand -hex 32 > FILE`, and give --new-key-file FILE")
	errSameKey = errors.New("the new key is the same as secret_key: give the key that the site has now as secret_key, " +
		"and another as the new one; if the site has the new key already, nothing is left to do")
)

// Rotate gives the site a new key. An empty one stands for a random key, if the data folder keeps the site's.
func Rotate(ctx context.Context, s *settings.Settings, newKey string, log *slog.Logger) (*Report, error) {
	if err := database.CheckExists(s); err != nil {
		return nil, err
	}
	r := &run{
		options: keyrotation.Options{URL: s.DatabaseURL, OldKey: s.SecretKey, NewKey: newKey, Logger: log},
		report:  Report{SettingIsStale: s.SecretKey != ""},
	}
	if s.DatabaseURL != "" {
		if err := r.checkKeys(); err != nil {
			return nil, err
		}
		return &r.report, r.rotateDatabase(ctx)
	}
	dir, err := datadir.Open(s.DataDir)
	if err == nil {
		err = errors.Join(r.rotatePrivate(ctx, dir), dir.Close())
	}
	switch {
	case errors.Is(err, datadir.ErrInUse):
		return nil, fmt.Errorf("the key cannot change while another Reeve is using %s: stop it, and run this again",
			s.DataDir)
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%w: run this as the server's user or root", err)
	}
	return &r.report, err
}

// run is one call of [Rotate].
type run struct {
	options keyrotation.Options
	report  Report
}

func (r *run) checkKeys() error {
	switch {
	case r.options.OldKey == "":
		return errNoOldKey
	case r.options.NewKey == "":
		return errNoNewKey
	case r.options.NewKey == r.options.OldKey:
		return errSameKey
	}
	return nil
}

func (r *run) rotateDatabase(ctx context.Context) (err error) {
	r.report.Result, err = keyrotation.Rotate(ctx, r.options)
	return err
}

func (r *run) rotatePrivate(ctx context.Context, dir *datadir.Dir) error {
	keptInFolder, err := r.findOldKey(dir)
	if err == nil && keptInFolder {
		err = r.chooseNewKey(dir)
	}
	if err = cmp.Or(err, r.checkKeys()); err != nil {
		return err
	}
	if keptInFolder {
		r.options.BeforeCommit = func() error { return dir.StageKey(r.options.NewKey) }
	}
	return database.WithPrivate(ctx, dir, func(url string) error {
		r.options.URL, r.options.Alone = url, true
		if err := r.rotateDatabase(ctx); err != nil || !keptInFolder {
			return err
		}
		return r.replaceKeyFile(dir)
	})
}

// findOldKey says whether the key is in the folder's own file. A link leads to a file that someone else looks after.
func (r *run) findOldKey(dir *datadir.Dir) (keptInFolder bool, err error) {
	key, err := datadir.Read(dir.Path(), datadir.SecretKey)
	if err != nil {
		if errors.Is(err, fs.ErrNotExist) || r.options.OldKey != "" {
			return false, nil
		}
		return false, err
	}
	info, err := os.Lstat(filepath.Join(dir.Path(), string(datadir.SecretKey)))
	if err != nil {
		return false, err
	}
	r.options.OldKey = cmp.Or(r.options.OldKey, key)
	return r.options.OldKey == key && info.Mode().IsRegular(), nil
}

// chooseNewKey stays with the key of a run that was interrupted, since the database may have it already.
func (r *run) chooseNewKey(dir *datadir.Dir) error {
	staged, err := datadir.Read(dir.Path(), datadir.NextSecretKey)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case staged == r.options.OldKey:
		staged = "" // Someone has finished that run by hand.
	case r.options.NewKey != "" && r.options.NewKey != staged:
		return fmt.Errorf("%w, without --new-key-file, and then this again", datadir.CheckKeySettled(dir.Path()))
	}
	r.options.NewKey = cmp.Or(staged, r.options.NewKey)
	// A setting outranks the file, so a key that only the file has would be of no use.
	if r.options.NewKey == "" && !r.report.SettingIsStale {
		r.options.NewKey = datadir.NewSecret()
	}
	return nil
}

func (r *run) replaceKeyFile(dir *datadir.Dir) (err error) {
	if r.report.AlreadyDone {
		err = dir.StageKey(r.options.NewKey)
	}
	var retired datadir.ValueFile
	if err == nil {
		retired, err = dir.PromoteKey(time.Now())
	}
	if err != nil {
		return fmt.Errorf("the database has the new key, and the file %s does not yet: %w; run the same command again",
			datadir.SecretKey, err)
	}
	r.report.KeyFile = filepath.Join(dir.Path(), string(datadir.SecretKey))
	r.report.OldKeyFile = filepath.Join(dir.Path(), string(retired))
	return nil
}
