package textfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestReadFileObeysOnlyAByteOrderMark(t *testing.T) {
	name := filepath.Join(t.TempDir(), "key")
	if _, err := ReadFile(name); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file: %v", err)
	}
	for file, want := range map[string]string{
		"": "", "k": "k", "k\xe4\r\n": "k\xe4\r\n", "\ufeffk\xe4": "k\xe4", "\xff\xfek\x00\xe4\x00": "kä",
	} {
		if err := os.WriteFile(name, []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := ReadFile(name); string(got) != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", file, got, err, want)
		}
	}
}
