package textfile

import (
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadFile is os.ReadFile, except that it drops a byte order mark and converts the UTF-16 that one announces.
// Unlike Decode it passes other bytes on, for files such as keys and certificates, whose own parser checks them.
func ReadFile(name string) ([]byte, error) {
	content, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return content, err
}
