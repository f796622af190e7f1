package imagefields

import (
	"errors"
	"strings"

	"example.com/reeve/actors/spec"
	"example.com/reeve/boot/agent/protocol"
)

// ParseArch gives amd64 or arm64, and nothing for an empty text.
func ParseArch(text string) (string, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "":
		return "", nil
	case "amd64", "x86_64", "x86-64":
		return string(protocol.AMD64), nil
	case "arm64", "aarch64":
		return string(protocol.ARM64), nil
	}
	return "", errors.New(spec.Quoted(text) + " is neither amd64 (x86_64) nor arm64 (aarch64)")
}
