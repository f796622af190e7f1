//go:build e2e

package debian

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
)

// autoremove gives what apt would remove from a system whose upgrade has moved the package postgresql from 15 to 17.
func autoremove(t *testing.T, aptConf string) (removed []string) {
	t.Helper()
	var status, marks string
	for name, relations := range map[string]string{
		"reeve":                 "Recommends: postgresql\n",
		"postgresql":            "Depends: postgresql-17\n",
		"postgresql-17":         "",
		"postgresql-15":         "Depends: libicu72\n",
		"libicu72":              "",
		"postgresql-15-postgis": "",
	} {
		status += fmt.Sprintf("Package: %s\nStatus: install ok installed\nVersion: 1\nArchitecture: all\n%s\n",
			name, relations)
		if name != "reeve" {
			marks += fmt.Sprintf("Package: %s\nAuto-Installed: 1\n\n", name)
		}
	}
	root := t.TempDir()
	for name, content := range map[string]string{
		"config":                      fmt.Sprintf("Dir %q;\nDir::State::status %q;\n", root, root+"/status"),
		"status":                      status,
		"var/lib/apt/extended_states": marks,
		"etc/apt/apt.conf.d/50reeve":  aptConf,
	} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	apt := exec.CommandContext(t.Context(), "apt-get", "--simulate", "autoremove")
	apt.Env = append(os.Environ(), "APT_CONFIG="+root+"/config")
	output, err := apt.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for _, match := range regexp.MustCompile(`(?m)^Remv (\S+)`).FindAllStringSubmatch(string(output), -1) {
		removed = append(removed, match[1])
	}
	slices.Sort(removed)
	return removed
}

func TestAutoremoveLeavesThePrivateDatabasesServer(t *testing.T) {
	if removed := autoremove(t, ""); !slices.Contains(removed, "postgresql-15") {
		t.Fatalf("left to itself, apt removes only %v", removed)
	}
	aptConf, err := os.ReadFile("../../deploy/apt.conf")
	if err != nil {
		t.Fatal(err)
	}
	if removed := autoremove(t, string(aptConf)); !slices.Equal(removed, []string{"postgresql-15-postgis"}) {
		t.Errorf("apt removes %v", removed)
	}
}
