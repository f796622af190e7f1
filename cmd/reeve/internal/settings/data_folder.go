package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"example.com/reeve/cmd/reeve/internal/datadir"
	"example.com/reeve/persistence/private"
)

// OpenDataDir locks the data folder, and fills in the admin token, secret key and node name that were not given
// with those kept there. Call it before the private database is started.
func (s *Settings) OpenDataDir() (*datadir.Dir, error) {
	dir, err := datadir.Open(s.DataDir)
	if err != nil {
		return nil, err
	}
	if err := s.fillFrom(dir); err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	return dir, nil
}

func (s *Settings) fillFrom(dir *datadir.Dir) error {
	if s.SecretKey == "" && private.Exists(s.DataDir) {
		// A new key could not decrypt the database, and would hide that the old one is lost.
		if _, err := datadir.Read(s.DataDir, datadir.SecretKey); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("secret_key: it is missing, and the database in %s cannot be read without it: "+
				"give the secret_key that this site was started with, or put back the file %s there", s.DataDir, datadir.SecretKey)
		}
	}
	for _, kept := range []struct {
		name  datadir.ValueFile
		field *string
		check func(string) error
	}{
		{datadir.SecretKey, &s.SecretKey, checkSecret(minSecretKey)},
		{datadir.AdminToken, &s.AdminToken, checkSecret(minAdminToken)},
		{datadir.NodeName, &s.NodeName, checkNodeName},
	} {
		if *kept.field != "" {
			continue
		}
		value, err := dir.Ensure(kept.name)
		if err != nil {
			return err
		}
		if err := kept.check(value); err != nil {
			return fmt.Errorf("%s: %w", filepath.Join(s.DataDir, string(kept.name)), err)
		}
		*kept.field = value
	}
	return nil
}
