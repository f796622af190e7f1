//go:build e2e && linux

package vm

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
)

const (
	usedDiskSize = 64 << 20
	tenantsData  = "tenant's"
	sshKey       = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGb1l0Zb0uQm3kq0V1oF0m5m7n0dZQm8v1wXq2yT4cRj vm-test"
)

// usedServer is a site whose machine has a bootable old OS and a tenant's data on both of its disks.
type usedServer struct {
	*site
	vm  *machine
	web *mirror
	// other is the file of the first disk, and hinted that of the second. Both begin with the content used.
	other, hinted, used string
}

func startUsedServer(t *testing.T, kind firmware, hintedBus bus) *usedServer {
	t.Helper()
	startNetwork(t, chainToReeve)
	u := &usedServer{vm: newServer(t, kind), web: startMirror(t)}
	// A BIOS has no boot entries, so only Reeve's script can send it to its second disk.
	u.vm.networkFirst = kind == biosIPXE
	u.vm.noRandomness = kind == biosIPXE
	u.other, u.hinted = u.vm.addDisk(t, virtio, "other", usedDiskSize), u.vm.addDisk(t, hintedBus, "hinted", usedDiskSize)
	u.used = readFile(t, asset("os.img"))
	u.used += strings.Repeat(tenantsData, (usedDiskSize-len(u.used))/len(tenantsData))
	for _, file := range []string{u.other, u.hinted} {
		if err := os.WriteFile(file, []byte(u.used), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	u.site = startSite(t, u.vm.boot, map[string]string{"agent_dir": agentFolder(), "release_erase": "agent"}, guestIP)
	return u
}

// order asks for an image on the hinted disk, with the commands of the manual.
func (u *usedServer) order(image string) (i instance) {
	u.t.Helper()
	checksum := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(readFile(u.t, asset(image)))))
	u.reeve("image", "add", "small", "--url", mirrorURL+"/"+image+"?signature=mirror-secret", "--checksum", checksum)
	key := filepath.Join(folderWith(u.t, map[string]string{"id.pub": sshKey + "\n"}), "id.pub")
	created := u.reeve("instance", "create", "web-1", "--image", "small", "--ssh-key", key,
		"--root-disk", "serial=hinted", "-o", "json")
	if err := json.Unmarshal([]byte(created), &i); err != nil {
		u.t.Fatalf("%v: %s", err, created)
	}
	return i
}

// wantInstalled expects the image to boot, with its seed, and the instance to be Ready only on its word.
func (u *usedServer) wantInstalled(i instance, serves int) {
	u.t.Helper()
	u.web.holdGuest(u.t, func(report string) {
		if !strings.HasPrefix(report, "/image-is-up ") || !strings.Contains(report, sshKey) {
			u.t.Fatalf("want the new image with the SSH key in its seed, and the guest says: %s", report)
		}
		if i = u.read(i); i.Status != "Provisioning" || i.Evidence != "" {
			u.t.Fatalf("the image is up and has not called yet, and the instance is %+v", i)
		}
	})
	u.wantReady(i, serves)
	if readFile(u.t, u.other) != u.used {
		u.t.Error("the other disk has changed")
	}
	console := u.vm.console.String()
	if !strings.Contains(console, "reeve-agent: The image is installed") {
		u.t.Error("the console does not say what the agent did")
	}
	if secret := regexp.MustCompile(`reeve\.url=\S*|mirror-secret`).FindString(console); secret != "" {
		u.t.Errorf("the console shows %s", secret)
	}
}

// release gives the host once it is free or has failed.
func (u *usedServer) release() (h host) {
	u.t.Helper()
	u.reeve("instance", "delete", "web-1", "--yes")
	return u.rested()
}

func (u *usedServer) rested() (h host) {
	u.t.Helper()
	eventually(u.t, "the release to end", func() bool {
		h = u.host()
		return h.State == "Ready" || h.State == "Failed"
	})
	return h
}

func (u *usedServer) wantErased(file string) {
	u.t.Helper()
	if left := usedDiskSize - strings.Count(readFile(u.t, file), "\x00"); left != 0 {
		u.t.Errorf("%s still has %d bytes that are not zero", filepath.Base(file), left)
	}
}

func TestAgentUnderUEFIInstallsAndErases(t *testing.T) {
	isolated(t, func(t *testing.T) {
		u := startUsedServer(t, uefiIPXE, nvme)
		u.wantInstalled(u.order("cloud.qcow2"), 1)
		// The iPXE disk, which is a BMC's virtual media, is none of the two.
		if h := u.hardware(); h.CPUs != 1 || h.Cores != 1 || h.MemoryGiB != 1 || h.Arch != "amd64" || len(h.Disks) != 2 ||
			len(h.NICs) != 1 || h.NICs[0].MAC != guestMAC {
			t.Errorf("after the install the hardware is %+v", h)
		}

		if h := u.release(); h.State != "Ready" || h.DataOwner != "" {
			t.Fatalf("after the release the host is %+v", h)
		}
		u.wantErased(u.other)
		u.wantErased(u.hinted)
		events := u.reeve("host", "events", "vm-1", "-o", "json")
		for _, fact := range []string{"other", "overwrite", "hinted", "nvme-format"} {
			if !strings.Contains(events, fact) {
				t.Errorf("no event says %q: %s", fact, events)
			}
		}
	})
}

func TestAgentUnderBIOSOutlastsAPowerCutAndMissesADisk(t *testing.T) {
	isolated(t, func(t *testing.T) {
		u := startUsedServer(t, biosIPXE, virtio)
		u.web.stall.Store(true)
		i := u.order("cloud.img")
		const firstPartition = 1 << 20
		begin := readFile(t, asset("cloud.img"))[firstPartition : 2*firstPartition]
		hinted, err := os.Open(u.hinted)
		if err != nil {
			t.Fatal(err)
		}
		defer hinted.Close()
		// Reading the whole disk each time would take much of a core from the machine.
		written := make([]byte, len(begin))
		eventually(t, "a part of the image to be on the disk", func() bool {
			_, err := hinted.ReadAt(written, firstPartition)
			return err == nil && string(written) == begin
		})
		var cut string
		u.bmc.cutPower(func() {
			cut = readFile(t, u.hinted)
			u.web.stall.Store(false)
		})
		u.wantInstalled(i, 2)

		u.vm.pullDisk("other")
		if h := u.release(); h.State != "Failed" || !strings.Contains(h.Failure.Message, "other") || h.DataOwner == "" {
			t.Fatalf("a disk with the tenant's data has gone, and the host is %+v", h)
		}
		u.wantErased(u.hinted)
		u.reeve("host", "accept-hardware", "vm-1", "--yes")
		u.reeve("host", "recover", "vm-1")
		if h := u.rested(); h.State != "Ready" || h.DataOwner != "" {
			t.Errorf("the change has been accepted, and the host is %+v", h)
		}

		// A second machine can have the network once the first is off.
		u.node.Kill()
		u.bmc.powerOff()
		wantUnbootable(t, cut)
	})
}

// wantUnbootable gives a disk's content to a BIOS, which would try the network next, and looks for what UEFI needs.
func wantUnbootable(t *testing.T, content string) {
	t.Helper()
	if strings.Contains(content[:1<<20]+content[len(content)-1<<20:], "EFI PART") {
		t.Error("the disk has a GPT")
	}
	vm := newMachine(t, biosIPXE)
	if err := os.WriteFile(vm.disks[0].file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cutPower := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = vm.boot(ctx, "Hdd") }) // It ends with the power.
	defer running.Wait()
	defer cutPower()
	vm.console.waitFor(t, "not a bootable disk")
}
