//go:build e2e && linux

package vm

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
)

func TestMain(m *testing.M) {
	// The download needs the network that the tests themselves must not have.
	if os.Getenv(insideVariable) == "" {
		if output, err := exec.CommandContext(context.Background(),
			inRepository("scripts/vm-assets.sh")).CombinedOutput(); err != nil {
			fmt.Fprintf(os.Stderr, "scripts/vm-assets.sh: %v\n%s", err, output)
			os.Exit(1)
		}
	}
	m.Run()
}
