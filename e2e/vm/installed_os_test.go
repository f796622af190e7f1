//go:build e2e && linux

package vm

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// These are JSON as Python prints it, with sorted keys, so that what cloud-init has read compares as text.
const (
	networkV1 = `{"config": [{"name": "eno1", "subnets": [{"type": "dhcp6"}], "type": "physical"}], "version": 1}`
	networkV2 = `{"ethernets": {"eno1": {"addresses": ["192.0.2.50/24"], "dhcp4": false}}, "version": 2}`
)

// osBoot is what cloud-init finds at one boot of an installed OS.
type osBoot struct {
	ID, UserData, VendorData string
	New                      bool
	Network                  json.RawMessage
}

func bootFromDisk(t *testing.T, root string) (boot osBoot) {
	t.Helper()
	if err := json.Unmarshal(runPython(t, "testdata/boot_from_disk.py", root), &boot); err != nil {
		t.Fatal(err)
	}
	return boot
}

// copySeed runs the commands of the manual.
func copySeed(t *testing.T, seedURL, root string) {
	t.Helper()
	_, rest, _ := strings.Cut(readFile(t, inRepository("docs/cloud-init.md")), "```sh\n")
	commands, _, _ := strings.Cut(rest, "```")
	run(t, "env", "seed="+seedURL, "root="+root, "sh", "-c", commands)
}

func TestAnOSWithACopyOfTheSeedRebootsWithoutReeve(t *testing.T) {
	isolated(t, func(t *testing.T) {
		makeBridge(t)
		s := startSeedSite(t)
		const userData = "#cloud-config\ntimezone: UTC\n"
		seedURL := s.install(object{"userData": userData, "networkConfig": networkV2, "completion": "phone-home"})

		fresh := t.TempDir()
		copySeed(t, seedURL, fresh)
		first := bootFromDisk(t, fresh)
		if !first.New || first.UserData != userData || !strings.Contains(first.VendorData, "phone_home") ||
			string(first.Network) != networkV2 {
			t.Errorf("the first boot found %+v", first)
		}
		// This one was installed with seedfrom, and is mended as the upgrade notes say.
		mended := folderWith(t, map[string]string{"etc/cloud/cloud.cfg.d/90-reeve.cfg": "datasource_list: [NoCloud]\n" +
			"datasource: {NoCloud: {seedfrom: '" + seedURL + "'}}\nnetwork: {config: disabled}\n"})
		bootFromDisk(t, mended)
		copySeed(t, seedURL, mended)

		if err := s.node.Stop(t.Context()); err != nil {
			t.Fatal(err)
		}
		for name, root := range map[string]string{"fresh": fresh, "mended": mended} {
			if again := bootFromDisk(t, root); again.New || again.ID != first.ID {
				t.Errorf("the %s OS would make new host keys: %+v", name, again)
			}
		}
	})
}

func TestNetworkConfigReachesUbuntusInstaller(t *testing.T) {
	isolated(t, func(t *testing.T) {
		makeBridge(t)
		s := startSeedSite(t)
		example := readFile(t, examplePath("ubuntu-autoinstall.yaml"))
		install := func(network string) cloudInitResult {
			return runCloudInit(t, s.install(object{"userData": example, "networkConfig": network, "completion": "phone-home"}))
		}
		if got := install(networkV2); string(got.Network) != networkV2 {
			t.Errorf("autoinstall.network is %s", got.Network)
		}

		commands := install(networkV1).LateCommands
		var first []string
		if len(commands) != 2 || json.Unmarshal(commands[0], &first) != nil ||
			!strings.Contains(string(commands[1]), "reeve.installed") {
			t.Fatalf("want Reeve's late command, and then the example's: %s", commands)
		}
		target := folderWith(t, map[string]string{
			"etc/netplan/00-installer-config.yaml":                             "network: {version: 2}\n",
			"etc/cloud/cloud.cfg.d/subiquity-disable-cloudinit-networking.cfg": "network: {config: disabled}\n",
		})
		run(t, "env", append([]string{"TARGET_MOUNT_POINT=" + target}, first...)...)
		if got := bootFromDisk(t, target); string(got.Network) != networkV1 {
			t.Errorf("the installed OS has the network %s", got.Network)
		}
		if left, err := os.ReadDir(filepath.Join(target, "etc/netplan")); err != nil || len(left) > 0 {
			t.Errorf("the installer's own network is left: %v, %v", left, err)
		}
	})
}
