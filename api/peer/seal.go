package peer

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/gob"
	"errors"
)

// maxPayloadBytes is well above a host with the largest script and user data.
const maxPayloadBytes = 4 << 20

// key seals payloads. Each has a key of its own, derived from its id, so that no number of
// envelopes wears the site's key out.
type key []byte

func (k key) cipher(id, label string) (cipher.AEAD, error) {
	derived, err := hkdf.Key(sha256.New, k, []byte(id), "reeve peer "+label, 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(derived)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

type payload interface{ request | response }

func encode[T any](value *T) ([]byte, error) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(value)
	return encoded.Bytes(), err
}

func decode[T any](encoded []byte) (*T, error) {
	value := new(T)
	return value, gob.NewDecoder(bytes.NewReader(encoded)).Decode(value)
}

func seal[E payload](k key, id, label string, content *E) ([]byte, error) {
	plain, err := encode(content)
	if err != nil {
		return nil, err
	}
	aead, err := k.cipher(id, label)
	if err != nil {
		return nil, err
	}
	return aead.Seal(nil, nil, plain, nil), nil
}

// open decodes nothing that is not authentic.
func open[E payload](k key, id, label string, sealed []byte) (*E, error) {
	aead, err := k.cipher(id, label)
	if err != nil {
		return nil, err
	}
	plain, err := aead.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, errors.New("not sealed with this site's secret_key")
	}
	return decode[E](plain)
}

// The labels that give requests and responses different keys, and the header with a payload's id. Their values are
// those of 0.1.0.
const (
	requestLabel  = "errand"
	responseLabel = "answer"
	idHeader      = "Reeve-Errand"
)
