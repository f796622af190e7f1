package api

import (
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
	"example.com/reeve/boot/agent/protocol"
)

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
