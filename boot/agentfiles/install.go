package agentfiles

import (
	"encoding/json"
	"os"
	"path/filepath"

	"example.com/reeve/boot/agent"
	"example.com/reeve/boot/agent/protocol"
)

// Build is one architecture's boot files, with this version's agent in them.
type Build struct {
	Arch              protocol.Arch
	KernelVersion     string
	Kernel, Initramfs []byte
}

// Install replaces an architecture's files. If it is cut short, the folder has the old ones or none.
func (f Folder) Install(build Build) error {
	if err := os.MkdirAll(string(f), 0o755); err != nil {
		return err
	}
	work, err := os.MkdirTemp(string(f), ".build-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	described, err := json.Marshal(manifest{
		Agent: agent.Digest(), KernelVersion: build.KernelVersion,
		KernelBytes: int64(len(build.Kernel)), InitramfsBytes: int64(len(build.Initramfs)),
	})
	if err != nil {
		return err
	}
	staged, final := filepath.Join(work, "new"), filepath.Join(string(f), string(build.Arch))
	if err := os.Mkdir(staged, 0o755); err != nil {
		return err
	}
	files := map[string][]byte{Kernel: build.Kernel, Initramfs: build.Initramfs, manifestName: described}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(staged, name), content, 0o644); err != nil {
			return err
		}
	}
	if err := os.Rename(final, filepath.Join(work, "old")); err != nil && !os.IsNotExist(err) {
		return err
	}
	return os.Rename(staged, final)
}

// InstallSimulated puts in small files that only simulated machines can boot.
func (f Folder) InstallSimulated(arch protocol.Arch) error {
	return f.Install(Build{
		Arch: arch, KernelVersion: "simulated",
		Kernel: []byte("a simulated kernel\n"), Initramfs: []byte("a simulated initramfs\n"),
	})
}
