package persistence

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
	"fmt"
)

// errWrongKey is the error of anything that was sealed with another key.
var errWrongKey = errors.New("secret_key is not the key that this database's secrets are encrypted with; " +
	"give the site's own key, which a private database keeps in the file secret-key of its data_dir")

// sealer encrypts stored secrets with AES-256-GCM.
type sealer struct{ aead cipher.AEAD }

// purpose ties a sealed value to its place, so that it cannot be moved to another row or column.
type purpose string

const keyCheck purpose = "key check"

func passwordsOf(host string) purpose { return purpose("bmc passwords of " + host) }
func bootTokenOf(host string) purpose { return purpose("boot token of " + host) }

// The text is what 0.1.0 sealed with, so it cannot follow the name.
func instanceSpecOf(instance string) purpose { return purpose("order of " + instance) }

func newSealer(secretKey string) sealer {
	key, keyErr := hkdf.Key(sha256.New, []byte(secretKey), nil, "reeve stored secrets", 32)
	block, blockErr := aes.NewCipher(key)
	aead, aeadErr := cipher.NewGCMWithRandomNonce(block)
	if err := errors.Join(keyErr, blockErr, aeadErr); err != nil {
		panic(err) // only a wrong constant above can cause it
	}
	return sealer{aead}
}

func (s sealer) seal(place purpose, plain []byte) []byte {
	return s.aead.Seal(nil, nil, plain, []byte(place))
}

func (s sealer) open(place purpose, sealed []byte) ([]byte, error) {
	plain, err := s.aead.Open(nil, nil, sealed, []byte(place))
	if err != nil {
		return nil, errWrongKey
	}
	return plain, nil
}

// check makes this key the database's if it has none, and refuses any other.
func (s sealer) check(ctx context.Context, db querier) error {
	var sealed []byte
	err := db.QueryRow(ctx, `UPDATE site SET key_check = coalesce(key_check, $1) RETURNING key_check`,
		s.seal(keyCheck, nil)).Scan(&sealed)
	if err != nil {
		return fmt.Errorf("checking secret_key: %w", err)
	}
	_, err = s.open(keyCheck, sealed)
	return err
}
