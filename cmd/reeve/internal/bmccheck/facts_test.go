package bmccheck

import (
	"strings"
	"testing"

	"example.com/reeve/bmc/sim"
)

func TestCheckShowsTheFactsAndWhatCouldNotBeRead(t *testing.T) {
	for _, c := range []struct {
		faults []sim.Fault
		want   []string
	}{
		{nil, []string{"Hardware CPUs 2 Cores 32", "Memory 128 GiB GPUs 2 ", sim.DefaultGPUModel + ", 80 GiB", "Disks 2 "}},
		{[]sim.Fault{sim.PartUnreadable}, []string{"GPUs unknown", "What could not be read - the GPUs are unknown: "}},
	} {
		_, address := serveCheckedBMC(t, sim.Config{GPUs: 2, Faults: c.faults})
		out, err := runCheck(t, "", address, "--password", sim.DefaultPassword)
		for _, want := range c.want {
			if err != nil || !strings.Contains(strings.Join(strings.Fields(out), " "), want) {
				t.Fatalf("%v; want %q in:\n%s", err, want, out)
			}
		}
	}
}
