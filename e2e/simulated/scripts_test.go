//go:build e2e

package simulated

import (
	"path/filepath"
	"testing"

	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
)

func TestWaysToBoot(t *testing.T) {
	images := rig.ServeImages(t)
	samples := t.TempDir()
	must(t, sim.WriteScripts(samples, images))
	site := newSite(t, map[string]string{
		"release_erase": "script", "release_erase_script": filepath.Join(samples, "wipe.ipxe"),
	})

	installs := func(config sim.Config, script sim.Script, order object) func(*testing.T) {
		return func(t *testing.T) {
			m := site.rack(t, config)
			m.register()
			m.create(script, order)
			m.awaitInstalled(1)
			m.expect(m.Disk().Installs == 1, "installed more than once")
			m.release()
		}
	}
	together(t, map[string]func(*testing.T){
		"cloud-init": installs(sim.Config{}, sim.Script{CloudInit: true}, nil),
		"cloud-init without vendor data": installs(sim.Config{UEFI: true}, sim.Script{CloudInit: true},
			object{"userData": "#cloud-config\nvendor_data:\n  enabled: false\n"}),
		"quiet on a network-first host": installs(sim.Config{NetworkFirst: true}, sim.Script{NoPhoneHome: true},
			object{"completion": "quiet"}),
		"a reinstall loop is stopped": func(t *testing.T) {
			m := site.rack(t, sim.Config{NetworkFirst: true})
			m.register()
			m.create(sim.Script{NoSignals: true, NoPhoneHome: true}, object{"completion": "quiet"})
			m.awaitFailure("ProvisioningFailed", "serve-budget")
			m.expect(m.Disk().Installs == 4, "want one install for each serve of the budget")
		},
		"a hung installer meets the deadline": func(t *testing.T) {
			m := site.rack(t, sim.Config{Faults: []sim.Fault{sim.InstallerHangs}})
			m.register()
			m.create(sim.Script{}, object{"provisioningDeadline": "6s"})
			m.awaitFailure("ProvisioningFailed", "deadline")
			m.Clear(sim.InstallerHangs)
			m.release()
		},
		"two hosts behind one BMC": func(t *testing.T) {
			first := site.rack(t, sim.Config{On: true, OS: "old"})
			second := site.rack(t, sim.Config{Beside: first.Machine})
			for _, m := range []*subject{first, second} {
				m.login = object{"systemId": m.BMC().SystemID()}
				m.register()
			}
			second.provision(1)
			second.release()
			first.expect(len(first.BMC().PowerLog()) == 0 && first.Disk().OS == "old", "the neighbour was touched")
			first.expect(first.BMC().Counts().Logins == 1, "want one login for both, got %+v", first.BMC().Counts())
		},
	})
}
