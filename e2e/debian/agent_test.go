//go:build e2e

package debian

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func shell(t *testing.T, folder, script string, variables ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = folder, append(os.Environ(), variables...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s\n%v: %s", script, err, output)
	}
	return string(output)
}

func TestPackagedReeveBuildsBothAgentsWithoutGo(t *testing.T) {
	folder := t.TempDir()
	shell(t, "../..", `scripts/dist.sh "$ARCH"`, "DIST="+folder, "ARCH="+runtime.GOARCH, "PROVIDER_SYSTEMS=linux")
	if checked := shell(t, folder, `sha256sum --check SHA256SUMS`); !strings.Contains(checked, "terraform-provider-") {
		t.Errorf("the release lacks the Terraform provider:\n%s", checked)
	}
	shell(t, folder, `dpkg-deb -x reeve_*.deb root; mkdir tools; ln -s "$(command -v dpkg-deb)" "$(command -v tar)" tools`)
	for arch, want := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
		output := shell(t, folder, `
			mkdir -p $ARCH/{boot,lib/modules/1/kernel}; mkdir -m 755 $ARCH/DEBIAN; echo kernel >$ARCH/boot/vmlinuz-1
			printf 'Package: linux-image-1\nVersion: 1\nArchitecture: %s\n' $ARCH >$ARCH/DEBIAN/control
			dpkg-deb --build $ARCH kernel.deb
			umask 077
			env -i PATH="$PWD/tools" root/usr/bin/reeve agent build --data-dir data --kernel-package kernel.deb --no-firmware
			zstd -dc data/agent/$ARCH/initrd.img | cpio -i --to-stdout init >init`, "ARCH="+arch)
		agent, err := elf.Open(filepath.Join(folder, "init"))
		if err != nil {
			t.Fatal(err)
		}
		if agent.Machine != want || agent.Section(".interp") != nil || strings.Contains(output, "Compiling") {
			t.Errorf("want a static, prebuilt agent for %s, and got one for %s after: %s", arch, agent.Machine, output)
		}
		agent.Close()
	}
	// The service's user must read what root has built, and nobody else may enter its data folder.
	const modes = "700 data\n755 data/agent\n755 data/agent/arm64\n644 data/agent/arm64/initrd.img\n"
	if got := shell(t, folder, `stat -c '%a %n' data data/agent data/agent/arm64{,/initrd.img}`); got != modes {
		t.Errorf("the modes are\n%s", got)
	}
}
