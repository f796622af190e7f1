//go:build e2e

package chaos

import (
	"context"
	"fmt"
	"time"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/multinode"
)

// operate keeps a firmware baseline moving, restarts and refreshes BMCs, and recovers what fails, as an operator would.
func (s *site) operate(stop context.Context) {
	for round := 0; stop.Err() == nil && !s.t.Failed(); round++ {
		if version := fmt.Sprint("2.", round); round%20 == 0 {
			fields := wire.BaselineFields{MaxConcurrent: new(multinode.RolloutSlots), MaxFailures: new(100),
				Reprovision: wire.Reprovision{Kind: "host", ImageURI: sim.FirmwareURL(s.Images, sim.HostFirmware, version),
					Versions: map[string]string{sim.HostFirmware: version}}}
			_, err := multinode.Insist(s.Site, version, func(ctx context.Context) (wire.Baseline, error) {
				return s.API.PutBaseline(ctx, "bios", fields, false)
			})
			if err != nil {
				s.t.Error(err)
			}
		}
		hosts := s.Hosts()
		if len(hosts) == 0 {
			return // The failure to list them has been reported.
		}
		// Either may be refused or lost; the BMCs' logs judge those that were not.
		if _, err := s.API.ResetBMC(s.t.Context(), hosts[round%len(hosts)].Name, wire.BMCReset{}); err == nil {
			s.Count("acknowledged: reset-bmc")
		}
		if _, err := s.API.ActOnHost(s.t.Context(), hosts[7*round%len(hosts)].Name, lifecycle.ActionRefresh); err == nil {
			s.Count("acknowledged: refresh")
		}
		for _, host := range hosts {
			if host.State == "Failed" && host.InstanceID == "" {
				if _, err := s.API.ActOnHost(s.t.Context(), host.Name, "recover"); err == nil {
					s.Count("recovered: " + host.Failure.Cause + " " + host.Failure.Reason)
				}
			}
		}
		time.Sleep(time.Second)
	}
}
