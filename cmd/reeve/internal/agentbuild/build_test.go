package agentbuild

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"example.com/reeve/boot/agent/facts"
	"example.com/reeve/boot/agent/modules"
	"example.com/reeve/boot/agent/protocol"
	"example.com/reeve/boot/agentfiles"
)

// tryBuild takes a text for the agent, which the tests in e2e compile and boot.
func tryBuild(t *testing.T, options Options) (built agentfiles.Build, said string, err error) {
	t.Helper()
	var progress strings.Builder
	options.Progress = &progress
	b := &builder{Options: options, work: t.TempDir()}
	defer b.close()
	built, err = b.build(t.Context(), func(_ context.Context, arch protocol.Arch) ([]byte, error) {
		return []byte("the agent for " + arch), nil
	})
	return built, progress.String(), err
}

// unpacked has zstd and cpio read an initramfs, and gives the text of any of its files.
func unpacked(t *testing.T, built agentfiles.Build) func(name string) string {
	t.Helper()
	folder := t.TempDir()
	write(t, filepath.Join(folder, "initrd"), string(built.Initramfs))
	// Like the kernel, cpio makes no folder that the archive lacks.
	shell(t, folder, `zstd -dc initrd | cpio -i --nonmatching dev/console; test -x init`)
	return func(name string) string {
		text, _ := os.ReadFile(filepath.Join(folder, name))
		return string(text)
	}
}

func TestAnyFormOfKernelPackageGivesTheSameDrivers(t *testing.T) {
	want := modules.Index{
		"ahci":         {Aliases: []string{"pci:v*d*bc01sc06i01*"}, Before: []string{"scsi_mod"}},
		"megaraid_sas": {Aliases: []string{"pci:v00001000d*"}},
		"igb": {
			Aliases: []string{"pci:v00008086d1*"}, Before: []string{"crc32c_generic"}, After: []string{"hwmon_x"},
		},
		"ice":       {Aliases: []string{"pci:v00008086d2*"}},
		"bnx2":      {Aliases: []string{"pci:v000014E4d*"}},
		"mlx4_core": {Aliases: []string{"pci:v000015B3d*"}, After: []string{"mlx4_en"}},
		"mlx4_en":   {Before: []string{"mlx4_core"}},
		"efivarfs":  {Always: true},
		"scsi_mod":  {}, "crc32c_generic": {}, "hwmon_x": {},
	}
	for _, form := range []struct{ lib, packing, compression string }{
		{"lib", "", "xz"}, {"usr/lib", ".xz", "none"}, {"usr/lib", ".zst", "zstd"}, {"lib", ".gz", "gzip"},
	} {
		t.Run(form.compression, func(t *testing.T) {
			t.Parallel()
			kernel := serverKernel("arm64", form.lib, form.packing)
			kernel.compression = form.compression
			built, said, err := tryBuild(t, Options{KernelPackage: kernel.build(t, t.TempDir()), NoFirmware: true})
			if err != nil || built.Arch != protocol.ARM64 || built.KernelVersion != "6.1-test" ||
				string(built.Kernel) != "the kernel for arm64" || strings.Contains(said, "clouds") {
				t.Fatalf("got Linux %s for %s and %v after: %s", built.KernelVersion, built.Arch, err, said)
			}
			file := unpacked(t, built)
			var got modules.Index
			if err := json.Unmarshal([]byte(file(modules.IndexFile)), &got); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v and %v", got, err)
			}
			for name := range want {
				if !strings.HasPrefix(file(modules.Folder+"/"+name+".ko"), "\x7fELF") {
					t.Errorf("%s is missing, or still packed", name)
				}
			}
			if file("init") != "the agent for arm64" {
				t.Errorf("init is %q", file("init"))
			}
		})
	}
}

func TestAptBringsTheKernelAndFirmwareOfEitherArchitecture(t *testing.T) {
	meta := func(arch string) deb {
		return deb{name: "linux-image-" + arch, arch: arch, depends: "linux-image-6.1-test (= 1)"}
	}
	useArchive(t, meta("amd64"), meta("arm64"), serverKernel("amd64", "lib", ""), serverKernel("arm64", "lib", ""),
		deb{name: "firmware-bnx2", arch: "all", files: map[string]string{"lib/firmware/bnx2/mips.fw": "mips"}},
		deb{name: "pci.ids", arch: "all", files: map[string]string{"usr/share/misc/pci.ids": "names"}},
		deb{name: "firmware-misc-nonfree", arch: "all", files: map[string]string{
			"usr/lib/firmware/intel/ice-1.3.pkg": "ice", "usr/lib/firmware/wifi.fw": "wifi",
		}})
	for _, arch := range agentfiles.Arches() {
		built, said, err := tryBuild(t, Options{Arch: arch})
		if err != nil || string(built.Kernel) != "the kernel for "+string(arch) {
			t.Fatalf("got %q and %v after: %s", built.Kernel, err, said)
		}
		file := unpacked(t, built)
		got := file("lib/firmware/bnx2/mips.fw") + file("lib/firmware/intel/ice.pkg") + file("lib/firmware/wifi.fw")
		if got != "mipsice" || !strings.Contains(said, "some of their cards need: mlx4_core.") {
			t.Errorf("got the firmware %q after: %s", got, said)
		}
		if got := file(facts.NamesFile); got != "names" {
			t.Errorf("got the PCI names %q after: %s", got, said)
		}
	}
}

func TestWhatIsLeftOutIsSaid(t *testing.T) {
	useArchive(t)
	if _, _, err := tryBuild(t, Options{}); err == nil || !strings.Contains(err.Error(), "do not offer") ||
		!strings.Contains(err.Error(), "a-broken-source") || !strings.Contains(err.Error(), "--kernel-package") {
		t.Errorf("without a kernel in the sources: %v", err)
	}
	cloud := serverKernel("amd64", "lib", "")
	delete(cloud.files, "lib/modules/6.1-test/kernel/drivers/ata/ahci.ko")
	_, said, err := tryBuild(t, Options{KernelPackage: cloud.build(t, t.TempDir())})
	for _, fact := range []string{
		"firmware is left out", "pci.ids is left out", "bnx2, ice, mlx4_core", "kernel for clouds",
	} {
		if err != nil || !strings.Contains(said, fact) {
			t.Errorf("want %q, and got %v after: %s", fact, err, said)
		}
	}
}

func TestBadKernelPackagesAreRefusedWithTheirCause(t *testing.T) {
	folder := t.TempDir()
	changed := func(change func(*deb)) string {
		kernel := serverKernel("amd64", "lib", "")
		change(&kernel)
		return kernel.build(t, t.TempDir())
	}
	good := changed(func(*deb) {})
	shell(t, folder, `echo '<html>' >page.deb; head -c -200 "$1" >cut.deb`, good)
	const drivers = "lib/modules/6.1-test/kernel/drivers/"
	for cause, options := range map[string]Options{
		"no such file":                {KernelPackage: folder + "/absent.deb"},
		"not a Debian package":        {KernelPackage: folder + "/page.deb"},
		"unpack":                      {KernelPackage: folder + "/cut.deb"},
		"amd64, and --arch is arm64":  {KernelPackage: good, Arch: protocol.ARM64},
		"i386, and the agent runs on": {KernelPackage: changed(func(d *deb) { d.arch = "i386" })},
		"has no kernel":               {KernelPackage: changed(func(d *deb) { d.files = nil })},
		"give the package linux-image-6.2": {
			KernelPackage: changed(func(d *deb) { d.files, d.depends = nil, "linux-image-6.2" }),
		},
		"no drivers": {KernelPackage: changed(func(d *deb) { d.files = map[string]string{"boot/vmlinuz-1": ""} })},
		"lacks the module scsi_mod": {
			KernelPackage: changed(func(d *deb) { delete(d.files, drivers+"scsi/scsi_mod.ko") }),
		},
	} {
		options.NoFirmware = true
		if _, _, err := tryBuild(t, options); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %q, and got %v", cause, err)
		}
	}
}

func TestTheMachinesCertificatesAreTakenWithoutAnyKey(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	server.Close()
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	file := filepath.Join(t.TempDir(), "site.pem")
	write(t, file, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: []byte("key")}))+certificate)
	t.Setenv("SSL_CERT_FILE", file)
	kernel := serverKernel("amd64", "lib", "").build(t, t.TempDir())
	built, _, err := tryBuild(t, Options{KernelPackage: kernel, NoFirmware: true})
	if err != nil {
		t.Fatal(err)
	}
	if got := unpacked(t, built)(certificatesFile); got != certificate {
		t.Errorf("got %s", got)
	}
}

func TestBuildLeavesNoFilesBehind(t *testing.T) {
	file := deb{name: "empty", arch: "amd64"}.build(t, t.TempDir())
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	_, err := Build(t.Context(), Options{KernelPackage: file, Progress: io.Discard})
	if left, _ := os.ReadDir(folder); err == nil || len(left) > 0 {
		t.Errorf("got %v, and %v is left", err, left)
	}
}
