package migrations_test

import (
	"crypto/sha256"
	"fmt"
	"net/netip"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/audit"
	"example.com/reeve/persistence/eventlog"
	"example.com/reeve/persistence/identity"
)

func (s *site) pruneEvents() {
	_, err := s.Images.Put(s.t.Context(), operator("put-image"), "", "pruned", image)
	must(s.t, err)
	must(s.t, s.Events.Prune(s.t.Context(), 0))
}

func (s *site) checkPrunedEvents() {
	excerpt, err := s.Events.OfKinds(s.t.Context(), []lifecycle.EventKind{eventlog.KindImageStored}, 0, 1)
	if err != nil || excerpt.MissedUntil == 0 {
		s.t.Errorf("a reader of a pruned kind of event gets %+v, %v", excerpt, err)
	}
}

func (s *site) bearer(token string) identity.Bearer {
	hash := sha256.Sum256([]byte(token))
	bearers, err := s.Identity.Bearers(s.t.Context(), []identity.TokenHash{hash})
	must(s.t, err)
	return bearers[hash]
}

const (
	webhookURL spec.Secret = "http://127.0.0.1:1/hook?signature"
	// century is long enough for a token or a secret never to end under a test.
	century = 100 * 365 * 24 * time.Hour
)

func digest(secret spec.Secret) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(secret))) }

// grantAccess makes tokens and a webhook. Their secrets are random, so a host's labels carry them to checkAccess.
func (s *site) grantAccess() {
	ctx := s.t.Context()
	forOperator, err := s.Identity.CreateOperatorToken(ctx, operator("create-operator-token"), "dashboard", true)
	must(s.t, err)
	forTenant, err := s.Identity.CreateTenantToken(ctx, operator("create-tenant-token"),
		identity.TokenOwner{Tenant: tenant}, identity.NewTenantToken{Name: "ci", ReadOnly: true, Lifetime: century})
	must(s.t, err)
	first, err := s.Webhooks.Put(ctx, operator("put-webhook"), "pager", webhookURL,
		[]lifecycle.EventKind{lifecycle.EventReady})
	must(s.t, err)
	rotated, err := s.Webhooks.RotateSecret(ctx, operator("rotate-webhook-secret"), "pager", century)
	must(s.t, err)
	s.readyHost("secrets", func(fields *spec.HostFields) {
		fields.Labels = spec.Some(spec.Labels{
			"operator": string(forOperator.Token), "tenant": string(forTenant.Token),
			"first-secret": digest(first.Secret), "secret": digest(rotated.Secret),
		})
	})
}

func (s *site) checkAccess() {
	ctx, labels := s.t.Context(), s.restoredHost("secrets").host().Spec.Labels
	expect(s, "the operator's token", s.bearer(labels["operator"]), identity.Bearer{Name: "dashboard", ReadOnly: true})
	if b := s.bearer(labels["tenant"]); !b.Tenant || b.Name != tenant || b.TokenName != "ci" || !b.ReadOnly ||
		b.Expiry == nil {
		s.t.Errorf("the tenant's named token gives %+v", b)
	}
	owner, err := s.Identity.Tenant(ctx, tenant)
	must(s.t, err)
	expect(s, "the tenant's pools", owner.Pools, []string{spec.DefaultPool, pool})

	entries, err := s.Audit.List(ctx, audit.Filter{Subject: audit.Webhook.Named("pager")}, audit.Range{Limit: 10})
	must(s.t, err)
	var trail []string
	for _, entry := range entries {
		trail = append(trail, fmt.Sprint(entry.By, " ", entry.Address, " ", entry.Action, " ", len(entry.Changes) > 0))
	}
	expect(s, "the webhook's audit entries", trail,
		[]string{"operator:ada 127.0.0.1 put-webhook true", "operator:ada 127.0.0.1 rotate-webhook-secret true"})

	webhook, err := s.Webhooks.Get(ctx, "pager")
	must(s.t, err)
	expect(s, "the webhook's kinds", webhook.Kinds, []lifecycle.EventKind{lifecycle.EventReady})
	expect(s, "the webhook has events to send", webhook.Pending > 0, true)
	endpoint, err := s.Webhooks.BeginTest(ctx, operator("test-webhook"), "pager")
	must(s.t, err)
	expect(s, "the webhook's URL and secrets",
		[]string{string(endpoint.URL), digest(endpoint.Secret), digest(endpoint.PreviousSecret)},
		[]string{string(webhookURL), labels["secret"], labels["first-secret"]})
}

const unknownMAC = "02:00:00:00:01:02"

func (s *site) meetUnknownMachine() {
	must(s.t, s.RecordUnknownMachines(s.t.Context(), []actors.UnknownMachine{{
		MAC: unknownMAC, Address: netip.MustParseAddr("127.0.0.2"), LastSeen: time.Now(), Requests: 3,
		MachineID: lifecycle.MachineID{Serial: featurePrefix + "lock"},
	}}))
}

func (s *site) checkUnknownMachine() {
	machines, _, err := s.UnknownMachines(s.t.Context(), persistence.Page{Limit: 10})
	if err != nil || len(machines) != 1 || machines[0].MAC != unknownMAC || machines[0].Requests != 3 ||
		machines[0].Host == nil || machines[0].Host.Name != featurePrefix+"lock" {
		s.t.Errorf("the unknown machines are %+v, %v", machines, err)
	}
}
