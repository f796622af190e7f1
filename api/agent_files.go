package api

import (
	"errors"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
	"example.com/reeve/boot/agent/protocol"
	"example.com/reeve/boot/agentfiles"
)

// anyArch is for a machine whose architecture is not known.
const anyArch protocol.Arch = ""

// checkAgentFiles refuses now what would otherwise fail once the machine boots.
func (s *service) checkAgentFiles(arch protocol.Arch) error {
	if err := s.agentFiles.Check(arch); err != nil {
		return problem.New(wire.CodeWrongState, err.Error())
	}
	return nil
}

// checkAgentFilesFor accepts a nil image, since a script needs no agent.
func (s *service) checkAgentFilesFor(image *lifecycle.Image) error {
	if image == nil {
		return nil
	}
	return s.checkAgentFiles(protocol.Arch(image.Arch))
}

// agentWarnings is about this node's files. A site that has built none may not want any, unless its releases need them.
func agentWarnings(files agentfiles.Folder, releaseErase lifecycle.EraseMode) []wire.Warning {
	switch err := files.Check(anyArch); {
	case err == nil:
	case !errors.Is(err, agentfiles.ErrMissing):
		return []wire.Warning{{Code: "agent-files-stale", Message: err.Error()}}
	case releaseErase == lifecycle.EraseAgent:
		return []wire.Warning{{Code: "agent-files-missing", Message: "release_erase is agent, but " + err.Error()}}
	}
	return nil
}
