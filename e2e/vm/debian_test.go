//go:build e2e && e2eos && linux

package vm

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

const (
	// staticIP is not a lease, so only the network config can have given it.
	staticIP     = "192.0.2.50"
	staticConfig = `version: 2
ethernets:
  uplink:
    match: {macaddress: "` + guestMAC + `"}
    set-name: uplink
    addresses: [` + staticIP + `/24]
    gateway4: ` + serverIP + "\n"

	// The image is made for a disk of 2 GiB.
	rootDiskSize = 8 << 30
)

func TestDebianUnderBIOS(t *testing.T) {
	isolated(t, func(t *testing.T) {
		vm := newServer(t, biosIPXE)
		vm.networkFirst = true
		vm.addDisk(t, virtio, "root", rootDiskSize)
		vm.addDisk(t, virtio, "larger", 2*rootDiskSize)
		installDebian(t, vm).outlastsReeve()
	})
}

func TestDebianUnderUEFI(t *testing.T) {
	isolated(t, func(t *testing.T) {
		vm := newServer(t, uefiIPXE)
		vm.addDisk(t, virtio, "larger", 2*rootDiskSize)
		vm.addDisk(t, nvme, "root", rootDiskSize)
		d := installDebian(t, vm)
		d.outlastsReeve()
		if !strings.Contains(vm.console.String(), `"Reeve root disk" from HD(15,GPT,`) {
			t.Error("the firmware has not booted by the agent's entry")
		}
	})
}

// debian is an installed instance, and what its tenant needs to log in.
type debian struct {
	*site
	key, knownHosts string
}

// installDebian runs two of the manual's three commands. TestMain has run `reeve agent build`, which needs the network.
func installDebian(t *testing.T, vm *machine) debian {
	t.Helper()
	startNetwork(t, chainToReeve)
	images := inRepository(".cache/os")
	serveAt(t, serverIP+":8080", http.FileServer(http.Dir(images)))
	home := folderWith(t, map[string]string{"network.yaml": staticConfig})
	d := debian{
		site: startSite(t, vm.boot, map[string]string{"agent_dir": agentFolder()}, guestIP),
		key:  filepath.Join(home, "id_ed25519"),
	}
	run(t, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", d.key)

	checksum := sha256.Sum256([]byte(readFile(t, filepath.Join(images, "debian-12.qcow2"))))
	d.reeve("image", "add", "debian-12", "--url", mirrorURL+"/debian-12.qcow2",
		"--checksum", fmt.Sprintf("sha256:%x", checksum))
	shown := d.reeve("instance", "create", "web-1", "--image", "debian-12", "--ssh-key", d.key+".pub",
		"--network-config", filepath.Join(home, "network.yaml"), "--wait", "--timeout", (3 * patience).String())
	t.Log("reeve instance create has printed:\n" + shown)

	hostKey := regexp.MustCompile(`ssh-ed25519 \S+`).FindString(shown)
	if hostKey == "" || !strings.Contains(shown, staticIP) {
		t.Fatalf("want a host key and the address %s", staticIP)
	}
	trusted := folderWith(t, map[string]string{"known_hosts": staticIP + " " + hostKey + "\n"})
	d.knownHosts = filepath.Join(trusted, "known_hosts")
	d.wantConfigured()
	return d
}

// ssh trusts no host key but the one that Reeve has shown.
func (d debian) ssh(command string) (string, error) {
	ctx, cancel := context.WithTimeout(d.t.Context(), patience)
	defer cancel()
	output, err := exec.CommandContext(ctx, "ssh", "-F", "none", "-i", d.key, "-o", "IdentitiesOnly=yes",
		"-o", "StrictHostKeyChecking=yes", "-o", "UserKnownHostsFile="+d.knownHosts, "-o", "GlobalKnownHostsFile=none",
		"-o", "UpdateHostKeys=no", "-o", "BatchMode=yes", "-o", "ConnectTimeout=60", "-o", "ServerAliveInterval=20",
		"debian@"+staticIP, command).CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

func (d debian) ask(command string) string {
	d.t.Helper()
	output, err := d.ssh(command)
	if err != nil {
		d.t.Fatalf("ssh %s: %v\n%s", command, err, output)
	}
	return output
}

func (d debian) wantConfigured() {
	d.t.Helper()
	for _, c := range []struct{ command, want string }{
		{"cloud-init status --wait", `status: done$`},
		{"cat /etc/debian_version", `^12\.`},
		{"hostname", `^web-1$`},
		{"ip -4 -brief address show scope global", `^uplink +UP +` + staticIP + `/24$`},
		{"ip -4 route show default", `^default via ` + serverIP + ` dev uplink`},
		{"lsblk -dno SERIAL /dev/$(lsblk -no PKNAME $(findmnt -no SOURCE /))", `^root$`},
	} {
		if got := d.ask(c.command); !regexp.MustCompile(c.want).MatchString(got) {
			d.t.Errorf("%s gives %q, want %s", c.command, got, c.want)
		}
	}
	// The ESP, the seed and the file system's own tables take the rest.
	size, err := strconv.ParseInt(d.ask("findmnt -bno SIZE /"), 10, 64)
	if err != nil || size < rootDiskSize*9/10 {
		d.t.Errorf("the root file system has %d bytes (%v), on a disk of %d", size, err, rootDiskSize)
	}
}

func (d debian) outlastsReeve() {
	d.t.Helper()
	const bootID = "cat /proc/sys/kernel/random/boot_id"
	firstBoot := d.ask(bootID)
	if err := d.node.Stop(d.t.Context()); err != nil {
		d.t.Fatal(err)
	}
	d.ask("sudo systemd-run --on-active=1 systemctl reboot")
	eventually(d.t, "a login after the reboot", func() bool {
		output, err := d.ssh(bootID)
		if strings.Contains(output, "Host key verification failed") {
			d.t.Fatalf("the host key has changed:\n%s", output)
		}
		return err == nil && output != firstBoot
	})
	d.wantConfigured()
}
