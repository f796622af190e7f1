//go:build e2e

package manual

import (
	"testing"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

const create = "reeve instance create --ipxe-script install.ipxe --completion phone-home "

func TestTenantsTokensAndNames(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil)
	s.rack(".", make([]sim.Config, 3)...)
	s.run("reeve host import inventory.csv --available --wait")
	s.run("reeve tenant create blue --host-quota 1 > blue && reeve token create viewer --read-only > viewer")
	s.run(create + "web --token-file blue")
	s.exits(4, create+"second --token-file blue", "quota")
	s.exits(5, "reeve host list --token-file blue")
	s.exits(5, create+"--token-file viewer")
	s.exits(2, "reeve instance list --token ''", "empty")

	// An operator's bare name reads another tenant's instance, and never changes it.
	s.run("reeve instance show web", "blue")
	s.exits(3, "reeve instance delete web --yes", "blue/web")
	own := decoded[wire.Instance](s, create+"web")
	// Completion offers nothing when the server is slow to answer.
	s.await("reeve __complete instance show ''", "blue/web\nweb\n")
	s.await("reeve __complete host show sim-", "sim-3\n")
	s.exits(3, "reeve instance show --token-file blue "+own.ID)
	s.exits(3, "reeve instance show --token-file blue default/web")
	s.exits(3, "reeve instance delete web nothing --yes")
	s.exits(2, "reeve instance delete web", "--yes")
	s.run("reeve instance wait "+own.ID, "is Ready")
	s.run("reeve instance events web --follow > history & until [ -s history ]; do sleep 0.1; done; "+
		"reeve instance delete web --yes; wait $!; cat history", "instance-ended")
	s.run("reeve instance list --token-file viewer", "blue")

	s.run("reeve tenant update blue --host-quota none && reeve tenant list", "none")
	s.run("reeve tenant rotate-token blue > blue2 && reeve token rotate viewer > viewer2 && reeve token list", "read-only")
	s.exits(5, "reeve whoami --token-file blue", "--token-file")
	s.run("reeve whoami --token-file blue2 && reeve whoami --token-file viewer2 && reeve tenant revoke-token blue && " +
		"reeve token revoke viewer")
	s.exits(5, "reeve whoami --token-file blue2")
	s.exits(5, "reeve whoami --token-file viewer2")
	s.exits(4, "reeve tenant delete blue")
	s.run("reeve tenant create green && reeve tenant delete green")
}

func TestARepeatedCommandActsOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil)
	s.rack(".", make([]sim.Config, 2)...)
	s.run("reeve host import inventory.csv --available --wait")
	first := decoded[wire.Instance](s, create+"--idempotency-key a --wait")
	if again := decoded[wire.Instance](s, create+"--idempotency-key a --wait"); again.ID != first.ID {
		t.Errorf("a second instance: %+v", again)
	}
	for range 2 {
		if got := decoded[wire.Instance](s,
			"reeve instance reboot --custom-ipxe -y -w --idempotency-key b "+first.Name); got.Attempt != 2 {
			t.Errorf("attempt %d, want 2", got.Attempt)
		}
	}
	s.exits(4, create+"many --count 2")
	s.exits(7, "reeve instance create bad --count 1 --ipxe-script broken.ipxe --wait", "1 of 1 instance failed",
		"bad-1: ProvisioningFailed")
}

func TestAWaitOutlastsARestart(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil)
	s.rack(".", sim.Config{Faults: []sim.Fault{sim.NeverPhonesHome}})
	s.run("reeve host import inventory.csv --available --wait")
	waiting := s.shell("exec " + create + "web --wait > log 2>&1")
	s.write("log", "")
	must(t, waiting.Start())
	s.await("cat log", "served")
	must(t, s.Stop(t.Context()))
	s.await("cat log", "still trying")
	must(t, s.Start(t.Context()))
	s.run("reeve instance accept web")
	must(t, waiting.Wait())
	s.run("cat log", "with evidence manual")
}
