package migrations_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/console"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/usage"
)

const (
	pool           = "h100"
	consoleAddress = "ipmi://127.0.0.1:2"
	consoleText    = "login: ünïcode\tand a \\. too\n"
	keyScope       = "tenant:" + tenant

	sshKey lifecycle.SSHKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g ada"
)

// long makes a value large enough to be stored as a payload.
var long = strings.Repeat("x", 1000)

var image = lifecycle.Image{
	Name: "debian", URL: spec.Secret("http://127.0.0.1/debian.qcow2?signature=" + long),
	Checksum: "sha256:" + strings.Repeat("ab", 32), Arch: "amd64",
}

func (s *site) fillCatalogs() {
	for _, owner := range []string{"", tenant} {
		_, err := s.Images.Put(s.t.Context(), operator("put-image"), owner, image.Name, image)
		must(s.t, err)
		_, err = s.SSHKeys.Put(s.t.Context(), operator("put-ssh-key"), owner, "ada", sshKey)
		must(s.t, err)
	}
}

func (s *site) checkCatalogs() {
	for _, owner := range []string{"", tenant} {
		stored, err := s.Images.Get(s.t.Context(), owner, image.Name)
		must(s.t, err)
		key, err := s.SSHKeys.Get(s.t.Context(), owner, "ada")
		must(s.t, err)
		expect(s, "the stored image", stored.Value, image)
		expect(s, "the stored key", key.Value, sshKey)
		expect(s, "their owners", []string{stored.Tenant, key.Tenant}, []string{owner, owner})
	}
}

func imageOrder() lifecycle.InstanceSpec {
	labels := spec.Labels{}
	for n := range 10 {
		labels[fmt.Sprint("label", n)] = long[:60]
	}
	return lifecycle.InstanceSpec{
		Image: &image, SSHKeys: slices.Repeat([]lifecycle.SSHKey{sshKey}, 10), Labels: labels,
		RootDisk: lifecycle.RootDiskHints{Serial: disk.Serial, MinGiB: 100, Rotational: spec.Some(false)},
		UserData: spec.Secret(userData + "# " + long), NetworkConfig: spec.Secret("version: 2\n# " + long),
		Completion: lifecycle.CompletionPhoneHome, Requires: []string{"gpus>=2"},
	}
}

// rentWithImage registers a host in the pool, and rents it with an idempotency key.
func (s *site) rentWithImage(name string) *machine {
	m := s.readyHost(name, func(fields *spec.HostFields) {
		fields.Pool, fields.BMC.Console = spec.Some(pool), spec.Some(consoleAddress+fmt.Sprint(s.registered))
	})
	order, caller := imageOrder(), m.caller("create-instance")
	caller.Idempotency = &actors.IdempotencyRecord{Scope: keyScope, Key: name, Fingerprint: []byte(name)}
	requires, refusal := spec.ParseRequirements("requires", order.Requires)
	if refusal != nil {
		s.t.Fatal(refusal)
	}
	_, err := s.Allocate(s.t.Context(), persistence.Allocation{
		Caller: caller, Tenant: tenant, Names: []string{name}, Pool: pool, Requires: requires, Spec: order,
	})
	must(s.t, err)
	m.load(m.host().Name, time.Time{})
	return m
}

// installImages leaves one image installed, and one half written.
func (s *site) installImages() {
	installed := s.rentWithImage("image")
	installed.reach(lifecycle.AssignedReady)
	host := installed.host()
	must(s.t, s.SaveConsolePages(s.t.Context(), []console.Page{{
		Host: host.Name, StartedAt: installed.env.Now, Text: consoleText,
		ConsoleScope: lifecycle.ConsoleScope{InstanceID: host.Instance.ID, Attempt: "1"},
	}}))
	s.rentWithImage("half-image").runUntil(func(h *lifecycle.Host) bool {
		return h.Progress().Phase == lifecycle.PhaseWriting
	})
}

func (s *site) checkImageInstalls() {
	installed, half := s.restoredHost("image"), s.restoredHost("half-image")
	log, err := s.ConsoleLog(s.t.Context(), installed.host().Name, installed.host().Instance.ID)
	must(s.t, err)
	expect(s, "the console's recording", log, consoleText)
	expect(s, "the phase of the unfinished install", half.host().Progress().Phase, lifecycle.PhaseWriting)
	// The agent that has run all along goes on.
	half.runAgent(lifecycle.ImageJob)
	half.reach(lifecycle.AssignedReady)
	for _, host := range []*lifecycle.Host{installed.host(), half.host()} {
		instance := host.Instance
		expect(s, "the order of "+instance.Name, *instance.Spec, imageOrder())
		expect(s, "its host keys", instance.HostKeys.List(), []string{hostKey})
		expect(s, "its serves", instance.Attempt.Serves, 1)
		expect(s, "its pool", host.Spec.Pool, pool)
		expect(s, "its host has a console", strings.HasPrefix(host.Spec.BMC.Console, consoleAddress), true)
		expect(s, "the pool in its usage record", s.usageRecords()[instance.ID].Pool, pool)
		replay, found, err := s.Replay(s.t.Context(), keyScope, instance.Name)
		if err != nil || !found || string(replay.Fingerprint) != instance.Name || replay.Hosts[0].Instance.ID != instance.ID {
			s.t.Errorf("a repeat of the create of %s gives %+v, %v", instance.Name, replay, err)
		}
	}
}

// eraseByAgent leaves a host whose disk is being erased.
func (s *site) eraseByAgent() {
	m := s.rentWithImage("agent-erase")
	m.reach(lifecycle.AssignedReady)
	m.send(lifecycle.Delete{InstanceID: m.host().Instance.ID})
	m.runUntil(func(h *lifecycle.Host) bool { return h.Progress().Phase == lifecycle.PhaseErasing })
}

func (s *site) checkAgentErase() {
	m := s.restoredHost("agent-erase")
	expect(s, "whose data is on the disk", m.host().DataOwner, tenant)
	if known := m.host().Disks.List(); len(known) != 1 || known[0].Serial != disk.Serial {
		s.t.Errorf("the host remembers the disks %+v", known)
	}
	m.runAgent(lifecycle.EraseJob)
	m.reach(lifecycle.Ready)
	expect(s, "whose data is on the disk after the erase", m.host().DataOwner, "")
}

const removedMAC = "02:00:00:00:01:01"

// removeRentedHost leaves a tenant's data on a machine that Reeve has no host for, and an instance that has ended.
func (s *site) removeRentedHost() {
	m := s.readyHost("removal", func(fields *spec.HostFields) { fields.MACs = spec.Some([]string{removedMAC}) })
	m.allocate()
	m.reach(lifecycle.AssignedReady)
	m.send(lifecycle.Remove{Force: true})
}

func (s *site) checkRemovedHost() {
	left, err := s.LeftData(s.t.Context(), []string{"mac " + removedMAC})
	must(s.t, err)
	expect(s, "the data on the removed host", left, []lifecycle.LeftData{{Key: "mac " + removedMAC, Owner: tenant}})
	var ended usage.Record
	for _, record := range s.usageRecords() {
		if record.Host == featurePrefix+"removal" {
			ended = record
		}
	}
	if ended.Tenant != tenant || ended.ReadyAt == nil || ended.EndedAt == nil {
		s.t.Errorf("the removed host has the usage record %+v", ended)
	}
}
