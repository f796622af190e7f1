package agentbuild

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/reeve/boot/agent/protocol"
)

// aptSettings keep apt in a folder of its own, whatever the machine's lists hold and whoever runs it. The machine's
// proxies, keys and pins still apply. Its hooks and further indexes are for its own lists.
const aptSettings = `Dir::State::lists "%[1]s/lists";
Dir::State::status "/dev/null";
Dir::Cache "%[1]s/cache";
Dir::Cache::pkgcache "pkgcache.bin";
APT::Architecture "%[2]s";
#clear APT::Architectures;
APT::Architectures { "%[2]s"; };
Acquire::Languages "none";
Acquire::Retries "3";
#clear APT::Update;
#clear Acquire::IndexTargets::deb::DEP-11;
#clear Acquire::IndexTargets::deb::DEP-11-icons-small;
#clear Acquire::IndexTargets::deb::DEP-11-icons;
#clear Acquire::IndexTargets::deb::Contents-deb;
#clear Acquire::IndexTargets::deb::CNF;
`

// apt downloads packages of one architecture.
type apt struct {
	folder string
	// updateErr matters only if a package is then missing, since any one source can cause it.
	updateErr error
}

// newApt fetches the package lists of sources, in the form of sources.list, or without any of the machine's own.
func newApt(ctx context.Context, folder string, arch protocol.Arch, sources string) (*apt, error) {
	if _, err := exec.LookPath("apt-get"); err != nil {
		return nil, errors.New("this machine has no apt-get")
	}
	settings := fmt.Sprintf(aptSettings, folder, arch)
	if sources != "" {
		settings += fmt.Sprintf("Dir::Etc::sourcelist \"%s/sources.list\";\nDir::Etc::sourceparts \"-\";\n", folder)
	}
	if err := errors.Join(
		os.MkdirAll(filepath.Join(folder, "lists", "partial"), 0o755),
		os.MkdirAll(filepath.Join(folder, "cache"), 0o755),
		os.WriteFile(filepath.Join(folder, "sources.list"), []byte(sources), 0o600),
		os.WriteFile(filepath.Join(folder, "apt.conf"), []byte(settings), 0o644),
	); err != nil {
		return nil, err
	}
	a := &apt{folder: folder}
	_, a.updateErr = a.run(ctx, "apt-get", "update", "-qq", "-o", "APT::Update::Error-Mode=any")
	return a, ctx.Err()
}

func (a *apt) run(ctx context.Context, tool string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, tool, append([]string{"-c", filepath.Join(a.folder, "apt.conf")}, args...)...)
	cmd.Dir, cmd.Env = a.folder, append(os.Environ(), "LC_ALL=C")
	return output(cmd)
}

// offered gives those of the packages that the sources have.
func (a *apt) offered(ctx context.Context, names []string) ([]string, error) {
	text, err := a.run(ctx, "apt-cache", "pkgnames")
	known := strings.Fields(text)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(known, name) }), err
}

// download gives the file of a package.
func (a *apt) download(ctx context.Context, name string) (string, error) {
	if _, err := a.run(ctx, "apt-get", "download", "-qq", name); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(a.folder)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), name+"_") {
			return filepath.Join(a.folder, entry.Name()), nil
		}
	}
	return "", errors.Join(fmt.Errorf("apt-get left no file for %s", name), err)
}

var kernelDependency = regexp.MustCompile(`Depends: (linux-image-\S+)`)

// currentKernel gives the package that Debian's meta package stands for.
func (a *apt) currentKernel(ctx context.Context, arch protocol.Arch) (string, error) {
	meta := "linux-image-" + string(arch)
	text, _ := a.run(ctx, "apt-cache", "depends", meta) // It fails for a package that it does not know.
	if match := kernelDependency.FindStringSubmatch(text); match != nil {
		return match[1], nil
	}
	return "", errors.Join(fmt.Errorf("this machine's apt sources do not offer Debian's %s", meta), a.updateErr)
}

// firmwareSources gives the component with firmware of each of Debian's archives that apt uses. Many machines
// have only main.
func (a *apt) firmwareSources(ctx context.Context) (string, error) {
	const line = "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(REPO_URI) $(RELEASE) non-free-firmware"
	text, err := a.run(ctx, "apt-get", "indextargets", "--format", line,
		"Origin: Debian", "Component: main", "Identifier: Packages")
	lines := strings.Split(text, "\n")
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "\n"), err
}
