package warnings

import (
	"errors"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/wire"
	"example.com/reeve/boot/agentfiles"
)

// agentWarnings is about this node's files. A site that has built none may not want any, unless its releases need them.
func agentWarnings(files agentfiles.Folder, releaseErase lifecycle.EraseMode) []wire.Warning {
	switch err := files.Check(agentfiles.AnyArch); {
	case err == nil:
	case !errors.Is(err, agentfiles.ErrMissing):
		return []wire.Warning{{Code: "agent-files-stale", Message: err.Error()}}
	case releaseErase == lifecycle.EraseAgent:
		return []wire.Warning{{Code: "agent-files-missing", Message: "release_erase is agent, but " + err.Error()}}
	}
	return nil
}
