package agentbuild

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// output runs a program. Its error has what the program complained of.
func output(cmd *exec.Cmd) (string, error) {
	text, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w: %s", filepath.Base(cmd.Path), err, bytes.TrimSpace(failed.Stderr))
	}
	return strings.TrimSpace(string(text)), err
}
