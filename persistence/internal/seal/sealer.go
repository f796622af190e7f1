package seal

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
)

// ErrWrongKey is the error of anything that was sealed with another key.
var ErrWrongKey = errors.New("secret_key is not the key that this database's secrets are encrypted with; " +
	"give the site's own key, which a private database keeps in the file secret-key of its data_dir, " +
	"and which after `reeve rotate-key` is the new one")

// Sealer encrypts stored secrets with AES-256-GCM.
type Sealer struct {
	aead      cipher.AEAD
	digestKey []byte
}

// Purpose ties a sealed value to its place, so that it cannot be moved to another row or column.
// Its text is part of the stored format. Package keyrotation lists the column of each.
type Purpose string

// KeyCheck seals a known text, by which a start or a restore tells a wrong key.
const KeyCheck Purpose = "key check"

// PasswordsOf is the purpose of a host's BMC passwords.
func PasswordsOf(host string) Purpose { return Purpose("bmc passwords of " + host) }

// BootTokenOf is the purpose of a host's boot token.
func BootTokenOf(host string) Purpose { return Purpose("boot token of " + host) }

// InstanceSpecOf is the purpose of an instance's script and user data.
func InstanceSpecOf(instance string) Purpose { return Purpose("order of " + instance) }

// PayloadOf is the purpose of a text or labels that instances share.
func PayloadOf(id string) Purpose { return Purpose("payload " + id) }

// EntryOf is the purpose of a stored image or SSH key. The tenant is empty for the site's.
func EntryOf(table, tenant, name string) Purpose { return Purpose(table + " " + tenant + "/" + name) }

// ResultOf is the purpose of the result that is kept with an idempotency key.
func ResultOf(scope, key string) Purpose { return Purpose("result of " + scope + " " + key) }

// FingerprintOf is the purpose of an idempotency key's fingerprint that has outlived the key that made it.
func FingerprintOf(scope, key string) Purpose { return Purpose("fingerprint of " + scope + " " + key) }

// WebhookOf is the purpose of a webhook's URL and secrets.
func WebhookOf(name string) Purpose { return Purpose("webhook " + name) }

// SiteKeyOf is the purpose of a key that Reeve has made for itself.
func SiteKeyOf(name string) Purpose { return Purpose("site key " + name) }

// TextOf is the purpose of the digest that names a payload of text.
func TextOf(tenant string) Purpose { return Purpose("text of " + tenant) }

// LabelsOf is the purpose of the digest that names a payload of labels.
func LabelsOf(tenant string) Purpose { return Purpose("labels of " + tenant) }

// New derives the encryption key from the setting secret_key.
func New(secretKey string) Sealer {
	key, keyErr := hkdf.Key(sha256.New, []byte(secretKey), nil, "reeve stored secrets", 32)
	block, blockErr := aes.NewCipher(key)
	aead, aeadErr := cipher.NewGCMWithRandomNonce(block)
	digestKey, digestErr := hkdf.Key(sha256.New, []byte(secretKey), nil, "reeve digests", 32)
	if err := errors.Join(keyErr, blockErr, aeadErr, digestErr); err != nil {
		panic(err) // only a wrong constant above can cause it
	}
	return Sealer{aead, digestKey}
}

// Digest names a value in a way that tells nothing of it to anyone without the key.
func (s Sealer) Digest(place Purpose, plain []byte) string {
	mac := hmac.New(sha256.New, s.digestKey)
	mac.Write([]byte(place + "\n"))
	mac.Write(plain)
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// Seal encrypts a value for one place.
func (s Sealer) Seal(place Purpose, plain []byte) []byte {
	return s.aead.Seal(nil, nil, plain, []byte(place))
}

// Open decrypts what was sealed for the same place with the same key.
func (s Sealer) Open(place Purpose, sealed []byte) ([]byte, error) {
	plain, err := s.aead.Open(nil, nil, sealed, []byte(place))
	if err != nil {
		return nil, ErrWrongKey
	}
	return plain, nil
}

// OpenJSON decrypts a value and decodes it.
func (s Sealer) OpenJSON(place Purpose, sealed []byte, into any) error {
	plain, err := s.Open(place, sealed)
	if err != nil {
		return err
	}
	return json.Unmarshal(plain, into)
}
