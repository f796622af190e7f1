package agentbuild

import (
	"context"
	"io/fs"
	"path/filepath"

	"example.com/reeve/boot/agent/facts"
	"example.com/reeve/boot/agent/protocol"
)

// pciNames does without what cannot be had, since the agent then names a card by its ids.
func (b *builder) pciNames(ctx context.Context, arch protocol.Arch) []byte {
	if b.NoFirmware {
		return nil
	}
	names, err := b.downloadPCINames(ctx, arch)
	if err != nil {
		b.say("Warning: GPUs and network cards will be named by their PCI ids, since pci.ids is left out: %v", err)
	}
	return names
}

func (b *builder) downloadPCINames(ctx context.Context, arch protocol.Arch) ([]byte, error) {
	const name = "pci.ids"
	source, err := b.machinesApt(ctx, arch)
	if err != nil {
		return nil, err
	}
	file, err := source.download(ctx, name)
	if err != nil {
		return nil, err
	}
	files, err := b.unpack(ctx, file, filepath.Join(b.work, name))
	if err != nil {
		return nil, err
	}
	return fs.ReadFile(files, facts.NamesFile)
}
