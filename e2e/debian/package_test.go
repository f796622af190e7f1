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

// unpackedPackage gives a folder that any user can read. It has the package's files in root, and in tools all the
// programs that the packaged Reeve may run from its PATH.
func unpackedPackage(t *testing.T) string {
	folder := t.TempDir()
	shell(t, "../..", `scripts/dist.sh "$ARCH"`, "DIST="+folder, "ARCH="+runtime.GOARCH, "PROVIDER_SYSTEMS=linux")
	if checked := shell(t, folder, `sha256sum --check SHA256SUMS`); !strings.Contains(checked, "terraform-provider-") {
		t.Errorf("the release lacks the Terraform provider:\n%s", checked)
	}
	shell(t, folder, `
		umask 022; chmod 755 . ..
		dpkg-deb -x reeve_*.deb root; mkdir tools; ln -s "$(command -v dpkg-deb)" "$(command -v tar)" tools
		for arch in amd64 arm64; do
			mkdir -p $arch/{DEBIAN,boot,lib/modules/1/kernel}; echo kernel >$arch/boot/vmlinuz-1
			printf 'Package: linux-image-1\nVersion: 1\nArchitecture: %s\n' $arch >$arch/DEBIAN/control
			dpkg-deb --build $arch kernel-$arch.deb
		done`)
	return folder
}

// asNewUser begins a script in which "${reeve[@]}" is run by an ordinary user with an empty $home, in a folder that
// this user cannot write.
const asNewUser = `
	top=$PWD; home=$(mktemp -d -p "$top"); mkdir -m 555 "$home.work"; cd "$home.work"
	reeve=(env -i PATH="$top/tools" HOME="$home" TMPDIR="$home" "$top/root/usr/bin/reeve")
	if ((EUID == 0)); then
		chown nobody "$home"
		reeve=(setpriv --reuid nobody --regid nogroup --clear-groups "${reeve[@]}")
	fi
`

func TestThePackagedReeve(t *testing.T) {
	folder := unpackedPackage(t)
	for name, test := range map[string]func(t *testing.T, folder string){
		"has the package's version":                    hasThePackagesVersion,
		"builds both agents without Go":                buildsBothAgents,
		"builds an ordinary user's agent in that home": buildsInAUsersHome,
		"runs an ordinary user's demo":                 runsAUsersDemo,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, folder)
		})
	}
}

func hasThePackagesVersion(t *testing.T, folder string) {
	version := strings.TrimSpace(shell(t, folder, `dpkg-deb --field reeve_*.deb Version`))
	if got := shell(t, folder, `root/usr/bin/reeve version`); !strings.HasPrefix(got, "reeve "+version+",") {
		t.Errorf("the package of %s holds %s", version, got)
	}
}

func buildsBothAgents(t *testing.T, folder string) {
	for arch, want := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
		output := shell(t, folder, `
			umask 077
			env -i PATH="$PWD/tools" root/usr/bin/reeve agent build --data-dir data --kernel-package kernel-$ARCH.deb \
				--no-firmware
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

func buildsInAUsersHome(t *testing.T, folder string) {
	output := shell(t, folder, asNewUser+`
		"${reeve[@]}" agent build --kernel-package "$top/kernel-amd64.deb" --no-firmware
		test -s "$home/.local/state/reeve/agent/amd64/initrd.img"
		"${reeve[@]}" agent check
		install -m 000 /dev/null "$home/reeve.toml"
		! "${reeve[@]}" agent build --config "$home/reeve.toml"`)
	for _, want := range []string{"amd64: up to date", "run this as the server's user or root"} {
		if !strings.Contains(output, want) {
			t.Errorf("want %q in:\n%s", want, output)
		}
	}
}

// runsAUsersDemo stops the demo at its first story, by when its database runs and its hosts are registered. The tests
// in e2e/monitoring play the stories, which take half a minute.
func runsAUsersDemo(t *testing.T, folder string) {
	left := shell(t, folder, asNewUser+`
		exec 3< <(exec "${reeve[@]}" demo); demo=$!
		grep -q '^1/4' <&3
		kill $demo; wait $demo
		ls -A "$home"`)
	if left != "" {
		t.Errorf("the demo has left %s", left)
	}
}
