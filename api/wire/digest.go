package wire

import (
	"crypto/sha256"
	"encoding/hex"
)

// Digest is what is read back of a text that is never read back itself. It is empty for no text.
func Digest(text string) string {
	if text == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(text))
	return "sha256:" + hex.EncodeToString(sum[:])
}

// Tagged is part of everything that can be changed on a condition.
type Tagged struct {
	ETag string `json:"etag,omitempty" doc:"As in the ETag header, for If-Match. It changes with what callers can set. Lists leave it out, and so may the answer to a change."`
}
