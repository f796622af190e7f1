// Package agentfiles is the folder that holds the agent's boot files: a kernel, an initramfs and a manifest for
// each architecture.
package agentfiles

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/reeve/boot/agent"
	"example.com/reeve/boot/agent/protocol"
)

// The files of one architecture, in a folder of its name.
const (
	Kernel    = "vmlinuz"
	Initramfs = "initrd.img"

	manifestName = "manifest.json"
)

// Arches gives the architectures that a folder can hold.
func Arches() []protocol.Arch { return []protocol.Arch{protocol.AMD64, protocol.ARM64} }

// AnyArch is for a machine whose architecture is not known.
const AnyArch protocol.Arch = ""

// Folder is the path of agent_dir.
type Folder string

// manifest says what one architecture's files were built from.
type manifest struct {
	// Agent is an [agent.Digest].
	Agent          string `json:"agent"`
	KernelVersion  string `json:"kernelVersion"`
	KernelBytes    int64  `json:"kernelBytes"`
	InitramfsBytes int64  `json:"initramfsBytes"`
}

// ErrMissing is in the error for an architecture that has not been built.
var ErrMissing = errors.New("the site has no boot files for its agent")

// Check says why the agent could not boot on an architecture, in words that are fit for a tenant. For
// [AnyArch], it asks that one has been built, and that all which have been are usable.
func (f Folder) Check(arch protocol.Arch) error {
	if arch != AnyArch {
		return f.checkArch(arch)
	}
	missing := fmt.Errorf("%w; an operator must run: reeve agent build", ErrMissing)
	for _, arch := range Arches() {
		switch err := f.checkArch(arch); {
		case err == nil:
			missing = nil
		case !errors.Is(err, ErrMissing):
			return err
		}
	}
	return missing
}

func (f Folder) checkArch(arch protocol.Arch) error {
	remedy := "an operator must run: reeve agent build --arch " + string(arch)
	folder := filepath.Join(string(f), string(arch))
	text, err := os.ReadFile(filepath.Join(folder, manifestName))
	var built manifest
	switch {
	case f == "" || errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%w on %s; %s", ErrMissing, arch, remedy)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("Reeve may not read the agent's boot files for %s; an operator must let it read agent_dir", arch)
	case err != nil || json.Unmarshal(text, &built) != nil || !hasSize(folder, Kernel, built.KernelBytes) ||
		!hasSize(folder, Initramfs, built.InitramfsBytes):
		return fmt.Errorf("the agent's boot files for %s are damaged; %s", arch, remedy)
	case built.Agent != agent.Digest():
		return fmt.Errorf("the agent's boot files for %s are stale, since another version of Reeve built them; %s",
			arch, remedy)
	}
	return nil
}

func hasSize(folder, name string, size int64) bool {
	info, err := os.Stat(filepath.Join(folder, name))
	return err == nil && info.Mode().IsRegular() && info.Size() == size
}

// Open opens a kernel or an initramfs, by a name such as amd64/vmlinuz.
func (f Folder) Open(name string) (*os.File, error) {
	for _, arch := range Arches() {
		if f != "" && (name == string(arch)+"/"+Kernel || name == string(arch)+"/"+Initramfs) {
			return os.Open(filepath.Join(string(f), name))
		}
	}
	return nil, fs.ErrNotExist
}
