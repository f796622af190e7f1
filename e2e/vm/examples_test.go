//go:build e2e && linux

package vm

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
)

func examplePath(name string) string { return inRepository("docs/examples/" + name) }

// The examples run on real iPXE, with the test kernel in the place of each distribution's.
func startExampleSite(t *testing.T, vm *machine, settings map[string]string) *site {
	t.Helper()
	files := map[string]string{"live/wipe.sh": examplePath("wipe.sh")}
	for kernel, initrd := range map[string]string{
		"ubuntu/vmlinuz": "ubuntu/initrd", "debian/linux": "debian/initrd.gz", "live/vmlinuz": "live/initrd.img",
		"el9/images/pxeboot/vmlinuz": "el9/images/pxeboot/initrd.img",
	} {
		files[kernel], files[initrd] = asset("vmlinuz"), asset("initrd.img")
	}
	settings["boot_files_dir"] = filesFolder(t, files)
	return startSite(t, vm.boot, settings, guestIP)
}

func TestInstallerExamplesPassTheirDataAndSignals(t *testing.T) {
	isolated(t, func(t *testing.T) {
		startNetwork(t, chainToReeve)
		web := startMirror(t)
		s := startExampleSite(t, newMachine(t, biosIPXE), map[string]string{"rescue_script": examplePath("rescue.ipxe")})
		run(t, "debconf-set-selections", "--checkonly", examplePath("debian-preseed.cfg"))

		var i instance
		for _, c := range []struct{ script, data, parameter, suffix, holds string }{
			{"ubuntu-autoinstall.ipxe", "ubuntu-autoinstall.yaml", "ds=nocloud-net;s=", "user-data", "\n    phone_home:\n"},
			{"debian-preseed.ipxe", "debian-preseed.cfg", "url=", "", readFile(t, examplePath("debian-preseed.cfg"))},
			{"kickstart.ipxe", "kickstart.ks", "inst.ks=", "", readFile(t, examplePath("kickstart.ks"))},
		} {
			data := readFile(t, examplePath(c.data))
			body := object{"ipxeScript": readFile(t, examplePath(c.script)), "userData": data, "completion": "phone-home"}
			if i.ID == "" {
				i = s.create(body)
			} else {
				body["rebootWithCustomIpxe"] = true
				s.call(http.MethodPatch, i.path(), body, nil)
			}
			web.holdGuest(t, func(line string) {
				if got := get(t, parameter(t, line, c.parameter)+c.suffix); !strings.Contains(got, c.holds) {
					t.Errorf("%s leads to:\n%s", c.script, got)
				}
				for _, name := range regexp.MustCompile(`reeve\.[a-z-]+`).FindAllString(data, -1) {
					parameter(t, line, name+"=")
				}
				if phase := s.read(i).Progress.Phase; phase != "loading-installer" {
					t.Errorf("%s has left the phase %q", c.script, phase)
				}
				get(t, parameter(t, line, "reeve.progress=")+"?phase=installing&percent=10")
				get(t, parameter(t, line, "reeve.installed="))
			})
		}

		s.reeve("instance", "accept", "web-1")
		s.reeve("instance", "rescue", "web-1")
		web.holdGuest(t, func(line string) {
			seed := parameter(t, line, "ds=nocloud;s=")
			if meta := get(t, seed+"meta-data"); !strings.Contains(meta, "web-1") || get(t, seed+"user-data") != "" ||
				s.read(i).Status != "Rescue" {
				t.Errorf("want a rescue whose seed has no user data; it is %+v, with:\n%s", s.read(i), meta)
			}
		})
	})
}

// parameter returns the URL at Reeve that follows prefix on a kernel line.
func parameter(t *testing.T, line, prefix string) string {
	t.Helper()
	for word := range strings.FieldsSeq(line) {
		if url, ok := strings.CutPrefix(word, prefix); ok && strings.HasPrefix(url, bootURL+"/api/") {
			return url
		}
	}
	t.Fatalf("no %sURL in %s", prefix, line)
	return ""
}

func TestReleasedHostIsBlankBeforeAnotherTenantGetsIt(t *testing.T) {
	isolated(t, func(t *testing.T) {
		startNetwork(t, chainToReeve)
		web := startMirror(t)
		vm := newMachine(t, biosIPXE)
		s := startExampleSite(t, vm, map[string]string{
			"release_erase": "script", "release_erase_script": examplePath("wipe.ipxe"),
		})
		diskless := func(tenant string) object {
			return object{"name": "web-1", "tenant": tenant, "completion": "phone-home", "alwaysBootWithCustomIpxe": true,
				"ipxeScript": readFile(t, examplePath("diskless.ipxe")), "userData": readFile(t, examplePath("diskless.sh"))}
		}
		for _, tenant := range []string{"first", "second"} {
			s.call(http.MethodPost, "/api/v1/tenants", object{"name": tenant}, nil)
		}
		if err := os.WriteFile(vm.disks[0].file, []byte(strings.Repeat("tenant's", diskSize/8)), 0o600); err != nil {
			t.Fatal(err)
		}
		i := s.create(diskless("first"))
		web.holdGuest(t, func(string) {})
		s.wantReady(i, 1)

		s.call(http.MethodDelete, i.path(), nil, nil)
		allocated := func() bool {
			status, err := s.node.Call(t.Context(), http.MethodPost, "/api/v1/instances", diskless("second"), nil)
			if status != http.StatusCreated && status != http.StatusConflict {
				t.Fatal(err)
			}
			return status == http.StatusCreated
		}
		web.holdGuest(t, func(line string) {
			if !strings.Contains(line, "reeve.wipe=yes") || !strings.HasPrefix(readFile(t, vm.disks[0].file), "tenant's") {
				t.Fatalf("want the wipe about to start on a full disk; the kernel line is %s", line)
			}
			if allocated() {
				t.Fatal("another tenant got the host before the wipe")
			}
		})
		eventually(t, "the host to return to the pool", allocated)
		if strings.Count(readFile(t, vm.disks[0].file), "\x00") != diskSize {
			t.Error("another tenant got the host with data on its disk")
		}
	})
}
