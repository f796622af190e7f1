//go:build e2e

package chaos

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/multinode"
)

// What every run must have counted.
const (
	runningHostsLocked = "running hosts that a lock held off"
	passwordsRotated   = "BMCs with a rotated password"
)

// agentFaults are dealt out in turn, and each strikes once.
var agentFaults = []sim.Fault{sim.AgentCrashes, sim.DownloadCut, sim.EraseFails}

// operate keeps a firmware baseline moving, restarts and refreshes BMCs, changes their passwords, inspects hosts, and
// recovers what fails, as an operator would.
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
		s.Machines[hosts[3*round%len(hosts)].Name].Inject(agentFaults[round%len(agentFaults)])
		// Either may be refused or lost; the BMCs' logs judge those that were not.
		if _, err := s.API.ResetBMC(s.t.Context(), hosts[round%len(hosts)].Name, wire.BMCReset{}); err == nil {
			s.Count("acknowledged: reset-bmc")
		}
		if _, err := s.API.ActOnHost(s.t.Context(), hosts[7*round%len(hosts)].Name, lifecycle.ActionRefresh); err == nil {
			s.Count("acknowledged: refresh")
		}
		rotated := hosts[11*round%len(hosts)].Name
		if _, err := s.API.RotatePassword(s.t.Context(), rotated, wire.PasswordRotation{}); err == nil {
			s.Count("acknowledged: rotate-password")
		}
		s.inspectAFreeHost(hosts, round)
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

// lockInTurn holds one host after another off for a while, whatever it is doing.
func (s *site) lockInTurn(stop context.Context) {
	names := slices.Sorted(maps.Keys(s.Machines))
	for round := 0; stop.Err() == nil && !s.t.Failed(); round++ {
		name := names[5*round%len(names)]
		ask := func(what string, request func(context.Context) (wire.Host, error)) wire.Host {
			host, err := multinode.Insist(s.Site, fmt.Sprint(what, "-", round), request)
			if err != nil {
				s.t.Errorf("%s of %s: %v", what, name, err)
			}
			return host
		}
		wasOn := s.Machines[name].Status().Power == sim.On
		ask("lock", func(ctx context.Context) (wire.Host, error) {
			return s.API.LockHost(ctx, name, wire.NewLock{Reason: multinode.LockReason, Off: new(true)})
		})
		s.Count("acknowledged: lock")
		heldOff := s.Await(name+" to be held off", func() bool { return s.Machines[name].Status().Power == sim.Off })
		if wasOn && heldOff {
			s.Count(runningHostsLocked)
		}
		time.Sleep(time.Second)
		if ask("read", func(ctx context.Context) (wire.Host, error) { return s.API.Host(ctx, name) }).Lock == nil {
			s.t.Errorf("the lock of %s was lost", name)
		}
		ask("unlock", func(ctx context.Context) (wire.Host, error) { return s.API.UnlockHost(ctx, name) })
	}
}

// inspectAFreeHost leaves most rounds out, or the tenants would get none.
func (s *site) inspectAFreeHost(hosts []wire.Host, round int) {
	free := slices.IndexFunc(hosts, func(host wire.Host) bool { return host.Availability == "free" })
	if free < 0 || round%4 != 0 {
		return
	}
	if _, err := s.API.ActOnHost(s.t.Context(), hosts[free].Name, lifecycle.ActionInspect); err == nil {
		s.Count("acknowledged: inspect")
	}
}

// auditLogins has Reeve log in afresh to every BMC.
func (s *site) auditLogins() {
	s.Await("every rotation to end", func() bool {
		return !slices.ContainsFunc(s.Hosts(), func(host wire.Host) bool {
			// A write that was lost with its node is waited for far longer than this test runs.
			inDoubt := slices.ContainsFunc(host.Conditions, func(c wire.Condition) bool { return c.Code == "password-in-doubt" })
			return host.RotatingPassword && !inDoubt
		})
	})
	for name, machine := range s.Machines {
		for _, bmc := range append(machine.DPUs(), machine.BMC()) {
			if bmc.EndSessions(); bmc.Password() != sim.DefaultPassword {
				s.Count(passwordsRotated)
			}
			if bmc.WasLocked() {
				s.t.Errorf("an account of %s was locked", name)
			}
		}
		_, err := multinode.Insist(s.Site, "last-refresh-"+name, func(ctx context.Context) (wire.Host, error) {
			return s.API.ActOnHost(ctx, name, lifecycle.ActionRefresh)
		})
		s.Must(err)
	}
	s.Await("every BMC to be read", func() bool {
		return !slices.ContainsFunc(s.Hosts(), func(host wire.Host) bool { return host.Refreshing })
	})
	for _, host := range s.Hosts() {
		for _, condition := range host.Conditions {
			if condition.Code == "bmc-credentials" || condition.Code == "hardware-lost" {
				s.t.Errorf("%s: %s", host.Name, condition.Message)
			}
		}
	}
}

// auditOperator fails a run that has shown nothing of locks or of rotations. The load does the same for images.
func (s *site) auditOperator() {
	for _, what := range []string{runningHostsLocked, passwordsRotated} {
		if s.Counts()[what] == 0 {
			s.t.Errorf("the run had no %s", what)
		}
	}
}
