package agentbuild

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func shell(t *testing.T, folder, script string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", append([]string{"-euo", "pipefail", "-c", script, "bash"}, args...)...)
	cmd.Dir = folder
	text, err := output(cmd)
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return text
}

func write(t *testing.T, file, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

// deb is a package that dpkg-deb makes.
type deb struct {
	name, arch, depends, compression string
	// files are by their paths. A module's text is its .modinfo, with commas and spaces as they are and | for NUL.
	files map[string]string
}

func (d deb) build(t *testing.T, folder string) string {
	t.Helper()
	root := t.TempDir()
	control := "Package: " + d.name + "\nVersion: 1\nArchitecture: " + d.arch + "\n"
	if d.depends != "" {
		control += "Depends: " + d.depends + "\n"
	}
	write(t, filepath.Join(root, "DEBIAN/control"), control)
	for name, text := range d.files {
		plain, packing, isModule := strings.Cut(name, ".ko")
		if !isModule {
			write(t, filepath.Join(root, name), text)
			continue
		}
		write(t, filepath.Join(root, plain+".ko"), strings.ReplaceAll(text, "|", "\x00")+"\x00")
		pack := map[string]string{"": "true", ".xz": "xz --check=crc32", ".zst": "zstd -q --rm", ".gz": "gzip"}[packing]
		shell(t, root, `objcopy -I binary -O elf64-little --rename-section .data=.modinfo "$1"; `+pack+` "$1"`, plain+".ko")
	}
	file := filepath.Join(folder, d.name+"_1_"+d.arch+".deb")
	shell(t, root, `chmod 755 DEBIAN; dpkg-deb -Z"${2:-gzip}" --build . "$1"`, file, d.compression)
	return file
}

// serverKernel has its modules below lib, with a suffix for their compression.
func serverKernel(arch, lib, packing string) deb {
	files := map[string]string{"boot/vmlinuz-6.1-test": "the kernel for " + arch}
	for name, info := range map[string]string{
		"drivers/ata/ahci":                   "alias=pci:v*d*bc01sc06i01*|depends=scsi-mod",
		"drivers/scsi/scsi_mod":              "depends=",
		"drivers/scsi/scsi_debug":            "depends=scsi_mod",
		"drivers/scsi/st":                    "alias=scsi:t-0x01*",
		"drivers/scsi/megaraid/megaraid_sas": "alias=pci:v00001000d*",
		"drivers/net/ethernet/intel/igb":     "alias=pci:v00008086d1*|softdep=pre: crc32c built_in post: hwmon-x",
		"drivers/net/ethernet/intel/ice":     "alias=pci:v00008086d2*|firmware=intel/ice.pkg",
		"drivers/net/ethernet/bnx2":          "alias=pci:v000014E4d*|firmware=bnx2/mips.fw",
		"drivers/net/ethernet/mlx4_core":     "alias=pci:v000015B3d*|firmware=mlx.bin",
		"drivers/net/ethernet/mlx4_en":       "depends=mlx4_core",
		"drivers/net/wireless/iwlwifi":       "alias=pci:v00008086d3*|firmware=wifi.fw",
		"drivers/hwmon/hwmon-x":              "alias=acpi*:HWMON:*",
		"crypto/crc32c_generic":              "alias=crc32c",
		"crypto/md4":                         "alias=md4",
		"fs/efivarfs/efivarfs":               "alias=fs-efivarfs",
	} {
		files[lib+"/modules/6.1-test/kernel/"+name+".ko"+packing] = info
	}
	return deb{name: "linux-image-6.1-test", arch: arch, files: files}
}

// useArchive has apt know one source, a folder with these packages, and nothing of this machine.
func useArchive(t *testing.T, packages ...deb) {
	t.Helper()
	root := t.TempDir()
	for _, p := range packages {
		p.build(t, root)
	}
	shell(t, root, `shopt -s nullglob; for deb in *.deb; do
			dpkg-deb -f $deb
			printf 'Filename: %s\nSize: %s\nSHA256: %s\n\n' $deb $(stat -c %s $deb) $(sha256sum $deb | cut -c-64)
		done >Packages`)
	write(t, filepath.Join(root, "etc/apt/sources.list"),
		"deb [trusted=yes] file:"+root+" ./\ndeb [trusted=yes] file:"+root+"/a-broken-source ./\n")
	write(t, filepath.Join(root, "config"), `Dir "`+root+`"; APT::Sandbox::User "root";`+"\n"+
		`APT::Update::Pre-Invoke { "false"; };`+"\n")
	t.Setenv("APT_CONFIG", filepath.Join(root, "config"))
}
