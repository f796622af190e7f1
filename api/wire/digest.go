package wire

import (
	"crypto/sha256"
	"encoding/hex"
)

// Digest stands in an answer for a text that is never read back, such as user data. It is empty for no text.
func Digest(text string) string {
	if text == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(text))
	return "sha256:" + hex.EncodeToString(sum[:])
}
