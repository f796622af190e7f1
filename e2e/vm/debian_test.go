//go:build e2e && e2eos && linux

package vm

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"example.com/reeve/e2e/manual"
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
	sshConfig string
}

// sshConfig has ssh use only the files in the tenant's home folder, and trust no host key but those from Reeve.
const sshConfig = `IdentityFile %[1]s/.ssh/id_ed25519
IdentitiesOnly yes
UserKnownHostsFile %[1]s/.ssh/known_hosts
GlobalKnownHostsFile none
StrictHostKeyChecking yes
UpdateHostKeys no
BatchMode yes
ConnectTimeout 60
ServerAliveInterval 20
`

// installDebian follows the manual's walk-through from the image to the login, and adds a static address. The site
// starts with its host registered, and TestMain has run `reeve agent build`, which needs the network.
func installDebian(t *testing.T, vm *machine) debian {
	t.Helper()
	startNetwork(t, chainToReeve)
	images := inRepository(".cache/os")
	home := folderWith(t, map[string]string{"network.yaml": staticConfig})
	d := debian{
		site:      startSite(t, vm.boot, map[string]string{"agent_dir": agentFolder(), "boot_files_dir": images}, guestIP),
		sshConfig: filepath.Join(folderWith(t, map[string]string{"config": fmt.Sprintf(sshConfig, home)}), "config"),
	}
	shell := manual.NewShell(t, d.node, home, 3*patience)
	shell.Type("mkdir .ssh && ssh-keygen -q -t ed25519 -N '' -f .ssh/id_ed25519")

	page := strings.NewReplacer(
		"/srv/images", images, "http://127.0.0.1:8470", d.node.APIURL,
		"--image debian-12", "--image debian-12 --network-config network.yaml",
		"ssh debian@192.0.2.100", "ssh -F "+d.sshConfig+" debian@"+staticIP,
	).Replace(readFile(t, inRepository("docs/first-rack.md")))
	var printed string
	for _, heading := range []string{"4. Add an image", "5. Create a tenant", "6. Rent a server", "7. Log in"} {
		for _, step := range manual.Steps(manual.Section(page, heading)) {
			printed = shell.Type(step.Command)
			t.Logf("$ %s\n%s", step.Command, printed)
		}
	}
	if printed != "web-1\n" {
		t.Fatalf("the login has printed %q, want the instance's name", printed)
	}
	d.wantConfigured()
	return d
}

func (d debian) ssh(command string) (string, error) {
	ctx, cancel := context.WithTimeout(d.t.Context(), patience)
	defer cancel()
	output, err := exec.CommandContext(ctx, "ssh", "-F", d.sshConfig, "debian@"+staticIP, command).CombinedOutput()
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
