//go:build e2e

package terraform

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"example.com/reeve/e2e/rig"
)

// home is a user's folder in which the provider is installed, and tofu the program.
var home, tofu string

func TestMain(m *testing.M) {
	err := install()
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	_ = os.RemoveAll(home)
	os.Exit(code)
}

// install builds the archive that a release ships, and unpacks it by the manual's own commands.
func install() error {
	checkout, err := rig.Checkout()
	if err != nil {
		return err
	}
	tofu = filepath.Join(checkout, ".tools", "tofu")
	if _, err := os.Stat(tofu); err != nil {
		return fmt.Errorf("%w: run scripts/opentofu.sh", err)
	}
	page, err := os.ReadFile(filepath.Join(checkout, "docs", "terraform-and-ansible.md"))
	if err != nil {
		return err
	}
	commands := regexp.MustCompile("(?s)```sh\nmake dist.*?\n(.*?)```").FindSubmatch(page)
	if commands == nil {
		return fmt.Errorf("docs/terraform-and-ansible.md does not say how to install the provider after `make dist`")
	}
	if home, err = os.MkdirTemp("", "reeve-tofu-"); err != nil {
		return err
	}
	cmd := exec.Command("bash", "-euc", `mkdir dist; "$0" dist linux "$1"; HOME=$PWD
		`+strings.ReplaceAll(string(commands[1]), "amd64", runtime.GOARCH),
		filepath.Join(checkout, "scripts", "provider-archive.sh"), runtime.GOARCH)
	cmd.Dir = home
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("installing the provider: %w: %s", err, output)
	}
	return nil
}
