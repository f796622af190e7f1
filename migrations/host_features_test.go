package migrations_test

import (
	"slices"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/rollout"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/baselines"
)

var gpuServer = driver.Facts{
	CPUs: 2, Cores: 64, CPUModel: "EPYC 9354", Arch: "amd64", MemoryMiB: 1 << 20,
	GPUs: []driver.GPU{{ID: "0", Model: "H100", Serial: "gpu-0"}, {ID: "1", Model: "H100", Serial: "gpu-1"}},
}

func (s *site) loseGPU() {
	m := s.readyHost("lost-gpu", plainHost)
	inspect := func() {
		m.send(lifecycle.Inspect{})
		m.reach(lifecycle.Ready)
	}
	inspect()
	m.facts.GPUs = m.facts.GPUs[:1]
	inspect()
}

func (s *site) checkLostGPU() {
	m := s.restoredHost("lost-gpu")
	facts, err := s.Facts(s.t.Context(), m.host().Name)
	must(s.t, err)
	expect(s, "the BMC's CPU model", facts.BMC.CPUModel, gpuServer.CPUModel)
	expect(s, "the agent's GPUs", facts.Agent.GPUs, gpuServer.GPUs[:1])
	expect(s, "the GPUs that it had", facts.Agent.Had.GPUs, gpuServer.GPUs)
	m.expectCondition(lifecycle.HardwareLost)
	m.send(lifecycle.AcceptHardware{})
	expect(s, "the conditions after accept-hardware", len(m.host().Conditions()), 0)
}

func (m *machine) expectCondition(code lifecycle.ConditionCode) {
	conditions := m.host().Conditions()
	if len(conditions) != 1 || conditions[0].Code != code || conditions[0].Since.IsZero() || conditions[0].Message == "" {
		m.site.t.Errorf("%s has the conditions %+v, and not %s alone", m.host().Name, conditions, code)
	}
}

func (s *site) refuseLogin() {
	m := s.readyHost("refused-login", plainHost)
	m.refusal = &driver.BMCError{Kind: driver.Credentials, Message: "the BMC refused the login"}
	m.runUntil(func(h *lifecycle.Host) bool { return h.Problem() != "" })
}

func (s *site) checkRefusedLogin() {
	m := s.restoredHost("refused-login")
	m.expectCondition(lifecycle.BMCCredentials)
	m.runUntil(func(h *lifecycle.Host) bool { return h.Problem() == "" })
}

func (s *site) lock() {
	m := s.readyHost("lock", func(fields *spec.HostFields) { fields.MaintenanceReason = spec.Some("a fan is loud") })
	m.send(lifecycle.Lock{Reason: "replacing a fan", Off: spec.Some(true)})
}

func (s *site) checkLock() {
	m := s.restoredHost("lock")
	host := m.host()
	if lock := host.Lock; lock == nil || lock.Reason != "replacing a fan" || !lock.Off || lock.Since.IsZero() {
		s.t.Errorf("the lock is %+v", lock)
	}
	expect(s, "the locked host's holder", host.Holder(), lifecycle.HolderOperator)
	expect(s, "the reason for maintenance", host.MaintenanceReason, "a fan is loud")
	m.power = driver.On
	m.runUntil(func(*lifecycle.Host) bool { return slices.Contains(m.writes, driver.ForceOff) })
}

func (s *site) registerIPMI() {
	s.readyHost("ipmi", func(fields *spec.HostFields) {
		fields.BMC.Address, fields.BMC.SystemID = spec.Some("ipmi://127.0.0.1:1"), spec.Optional[string]{}
		fields.BMC.BootMode = spec.Some[spec.BootMode]("uefi")
	})
}

func (s *site) checkIPMI() {
	expect(s, "the IPMI host's BMC", s.restoredHost("ipmi").host().Spec.BMC,
		spec.Endpoint{Address: "ipmi://127.0.0.1:1", Username: "admin", Password: bmcPassword, BootMode: "uefi"})
}

const rotatedPassword spec.Secret = "rotated-password"

func passwordIsSettled(h *lifecycle.Host) bool { return h.PasswordChanges == nil }

// rotatePasswords leaves one rotation finished, and one that has yet to reach its BMC.
func (s *site) rotatePasswords() {
	rotate := func(name string) *machine {
		m := s.readyHost(name, plainHost)
		_, err := s.RotatePassword(s.t.Context(), m.caller("rotate-password"), m.host().Name, spec.Some(rotatedPassword))
		must(s.t, err)
		m.load(m.host().Name, time.Time{})
		return m
	}
	rotate("rotated-password").runUntil(passwordIsSettled)
	rotate("two-passwords")
}

func (s *site) checkPasswords() {
	done, begun := s.restoredHost("rotated-password"), s.restoredHost("two-passwords")
	expect(s, "the password during a rotation", begun.host().Spec.BMC.Password, bmcPassword)
	begun.runUntil(passwordIsSettled)
	for _, host := range []*lifecycle.Host{done.host(), begun.host()} {
		if host.Spec.BMC.Password != rotatedPassword || host.PasswordRotatedAt.IsZero() {
			s.t.Errorf("%s has not got its rotated password", host.Name)
		}
	}
}

func (s *site) baseline(name string) *rollout.Baseline {
	all, err := s.Rollouts.Baselines(s.t.Context())
	must(s.t, err)
	i := slices.IndexFunc(all, func(b rollout.Baseline) bool { return b.Name == name })
	if i < 0 {
		s.t.Fatalf("the baseline %s is not among %+v", name, all)
	}
	return &all[i]
}

// rollOutInStages updates its canary in the first row, and leaves the host in the second waiting.
func (s *site) rollOutInStages() {
	var statuses []rollout.HostStatus
	var machines []*machine
	for _, row := range []string{"a", "b"} {
		m := s.readyHost("stage-"+row, func(fields *spec.HostFields) {
			fields.Labels = spec.Some(spec.Labels{"bios": "staged", "row": row})
		})
		machines = append(machines, m)
		statuses = append(statuses, rollout.HostStatus{Host: m.host().Name, Verdict: rollout.Pending})
	}
	must(s.t, s.Rollouts.PutBaseline(s.t.Context(), baselines.Change{Baseline: rollout.Baseline{
		Name: "bios", Firmware: *newUpdate(lifecycle.UpdateHost), Selector: spec.Labels{"bios": "staged"},
		MaxConcurrent: 2, MaxFailures: 1, Canary: 1, StageBy: "row",
	}}))
	must(s.t, s.Rollouts.RecordStatuses(s.t.Context(), s.baseline("bios"), statuses, time.Now()))
	machines[0].takeSlot()
}

// takeSlot expects this host to be the staged roll-out's next, and updates it.
func (m *machine) takeSlot() {
	s, name := m.site, m.host().Name
	granted, err := s.Rollouts.GrantSlots(s.t.Context(), s.baseline("bios"), nil, m.env)
	must(s.t, err)
	expect(s, "the hosts with a slot", granted, []string{name})
	m.load(name, time.Time{})
	m.runUntil(func(h *lifecycle.Host) bool { return h.State == lifecycle.Ready && h.RolloutSlot().Baseline == "" })
	expect(s, "the firmware of "+name, m.firmware, newFirmware)
}

func (s *site) checkStagedRollout() {
	if b := s.baseline("bios"); b.Canary != 1 || b.Successes != 1 || b.StageBy != "row" || b.Paused || b.Halted {
		s.t.Errorf("the staged baseline is %+v", b)
	}
	must(s.t, s.SetPaused(s.t.Context(), operator("resume-site"), false))
	s.restoredHost("stage-b").takeSlot()
}
