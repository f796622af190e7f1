package datadir

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"example.com/reeve/api/textfile"
)

// ValueFile names a file whose value is generated once.
type ValueFile string

// The values that a data folder keeps.
const (
	AdminToken ValueFile = "admin-token"
	SecretKey  ValueFile = "secret-key"
	NodeName   ValueFile = "node-name"
)

// Read returns a value without locking the folder. The error is fs.ErrNotExist when there is none.
func Read(path string, name ValueFile) (string, error) {
	file := filepath.Join(path, string(name))
	text, err := textfile.ReadFile(file)
	if err != nil {
		return "", err
	}
	value := strings.TrimSpace(string(text))
	if value == "" {
		return "", fmt.Errorf("%s is empty: put its value back, or delete it", file)
	}
	return value, nil
}

// Ensure returns a value, and generates it if the folder has none.
func (d *Dir) Ensure(name ValueFile) (string, error) {
	value, err := Read(d.path, name)
	if !errors.Is(err, fs.ErrNotExist) {
		return value, err
	}
	if name == NodeName {
		value = newNodeName()
	} else {
		value = NewSecret()
	}
	return value, d.write(string(name), []byte(value+"\n"))
}

// NewSecret makes a random token or key.
func NewSecret() string { return randomHex(32) }

var hostLabel = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,39}`)

// newNodeName adds a random part because cloned machines, and several nodes on one machine, share a host name.
func newNodeName() string {
	host, _ := os.Hostname()
	label := hostLabel.FindString(strings.ToLower(host))
	if label == "" {
		label = "node"
	}
	return label + "-" + randomHex(3)
}

func randomHex(bytes int) string {
	random := make([]byte, bytes)
	_, _ = rand.Read(random) // It never fails.
	return hex.EncodeToString(random)
}
