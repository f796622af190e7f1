//go:build e2e

package manual

import (
	"testing"

	"example.com/reeve/bmc/sim"
)

func TestPoolsPage(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil)
	s.rack("reeve-sim", sim.Config{GPUs: 8, MemoryGiB: 2048}, sim.Config{})
	s.run("reeve host import reeve-sim/inventory.csv --available --wait")
	s.run("until reeve capacity --require 'gpus=8' | grep -q H100; do sleep 0.1; done")
	page := readPage(t, "docs/hardware.md")
	s.follow(commandsOf(Section(page, "Pools")+Section(page, "Requirements")),
		"The pools of tenant blue are: h100.", "H100", "\nsim-1 ")

	const blue = `export REEVE_TOKEN="$(cat blue.token)"; `
	const create = blue + "reeve instance create --ipxe-script reeve-sim/install.ipxe --completion phone-home "
	s.run(create+"big --require 'gpus>8' || echo \"exit code $?\"", "none meets gpus>8", "exit code 4")
	s.run(create+"train --require 'gpus >= 8' --wait; reeve instance show train", "is Ready on host sim-1", "gpus>=8")
	s.run(blue+"reeve capacity", "No host is free.")
}
