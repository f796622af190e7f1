package agentfiles

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/reeve/boot/agent"
	"example.com/reeve/boot/agent/protocol"
)

func TestCheckSaysWhyTheAgentCouldNotBoot(t *testing.T) {
	ofAnotherBuild := func(folder string) error {
		text, err := os.ReadFile(filepath.Join(folder, manifestName))
		if err != nil {
			return err
		}
		text = bytes.ReplaceAll(text, []byte(agent.Digest()), []byte("0"))
		return os.WriteFile(filepath.Join(folder, manifestName), text, 0)
	}
	for name, c := range map[string]struct {
		spoil func(folder string) error
		arch  protocol.Arch
		want  string
	}{
		"built":                {func(string) error { return nil }, "", ""},
		"another architecture": {func(string) error { return nil }, protocol.ARM64, "reeve agent build --arch arm64"},
		"missing":              {os.RemoveAll, "", "the site has no boot files for its agent; an operator must run"},
		"cut short":            {func(folder string) error { return os.Truncate(folder+"/"+Initramfs, 1) }, "", "damaged"},
		"without a kernel":     {func(folder string) error { return os.Remove(folder + "/" + Kernel) }, "", "damaged"},
		"stale":                {ofAnotherBuild, protocol.AMD64, "stale"},
	} {
		t.Run(name, func(t *testing.T) {
			root := filepath.Join(t.TempDir(), "agent")
			// The second replaces the first.
			for range 2 {
				if err := Folder(root).InstallSimulated(protocol.AMD64); err != nil {
					t.Fatal(err)
				}
			}
			if err := c.spoil(filepath.Join(root, "amd64")); err != nil {
				t.Fatal(err)
			}
			err := Folder(root).Check(c.arch)
			if (err == nil) != (c.want == "") || err != nil &&
				(!strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), root)) {
				t.Errorf("got %v, want %q and no path", err, c.want)
			}
		})
	}
}
