package agentbuild

import (
	"compress/gzip"
	"context"
	"embed"
	"errors"
	"fmt"
	"go/build"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"example.com/reeve/boot/agent"
	"example.com/reeve/boot/agent/protocol"
)

// prebuilt has the agents after `make dist` or `make install`. They are inside the binary, so they cannot be
// those of another build.
//
//go:embed prebuilt
var prebuilt embed.FS

// program gives the agent's executable.
func (b *builder) program(ctx context.Context, arch protocol.Arch) ([]byte, error) {
	packed, err := prebuilt.Open("prebuilt/" + string(arch) + ".gz")
	if err != nil {
		b.say("Compiling the agent for %s.", arch)
		return compile(ctx, arch, filepath.Join(b.work, "source"))
	}
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unpacked)
}

const usePrebuilt = "use Reeve from `make install`, the Debian package or the archive, which hold the compiled agent"

func compile(ctx context.Context, arch protocol.Arch, folder string) ([]byte, error) {
	// The Go that built Reeve is new enough, and sudo leaves it off the PATH.
	tool, err := exec.LookPath(filepath.Join(build.Default.GOROOT, "bin", "go"))
	if err != nil || !filepath.IsAbs(tool) {
		tool, err = exec.LookPath("go")
	}
	if err != nil {
		return nil, errors.New("this Reeve needs Go to compile its agent: put go on the PATH, or " + usePrebuilt)
	}
	if err := agent.WriteModule(folder); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, tool, "build", "-trimpath", "-ldflags=-s -w", "-o", "init", ".")
	cmd.Dir = folder
	// The user's own choices are for this machine, and the agent must run on any.
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+string(arch), "GOAMD64=v1", "GOARM64=v8.0",
		"GOWORK=off", "GO111MODULE=on", "GOFLAGS=-mod=readonly -buildvcs=false")
	if _, err := output(cmd); err != nil {
		return nil, fmt.Errorf("compile the agent with %s: %w\nThat needs a Go as new as Reeve's, a home folder, and once "+
			"the module proxy. Otherwise %s", tool, err, usePrebuilt)
	}
	return os.ReadFile(filepath.Join(folder, "init"))
}
