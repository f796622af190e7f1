package warnings

import (
	"testing"

	"example.com/reeve/actors/lifecycle"
)

func TestASiteThatErasesByTheAgentIsWarnedOfMissingBootFiles(t *testing.T) {
	t.Parallel()
	if got := agentWarnings("", lifecycle.EraseAgent); len(got) != 1 || got[0].Code != "agent-files-missing" {
		t.Errorf("got %+v", got)
	}
}
