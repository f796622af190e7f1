package persistence

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/persistence/audit"
	"example.com/reeve/persistence/internal/postgres"
	"example.com/reeve/persistence/internal/seal"
)

// encoded is a change as the columns that it writes. What has not changed is nil.
type encoded struct {
	*actors.Change
	host *lifecycle.Host

	status, queued, spec, labels, passwords []byte
	// bootToken is empty, not nil, when the last token is revoked.
	bootToken  []byte
	hasProblem bool

	facts, kind []byte

	claimed  []lifecycle.Claim
	released []string

	progress, instanceSpec, instanceLabels []byte
	result                                 []byte
	// payloads are those of instanceSpec, and of result.
	payloads payloadIDs

	auditEntry *audit.Entry
}

func (e *encoded) isNew() bool { return e.Before == nil }

func (e *encoded) instanceBefore() string {
	if e.isNew() {
		return ""
	}
	return e.Before.Instance.ID
}

// encode leaves the payloads, which are stored already, out of the instance's spec. It runs in the caller's goroutine,
// which keeps that work out of the one that commits.
func (s *Store) encode(change *actors.Change, payloads payloadIDs) (*encoded, error) {
	host, before := &change.Outcome.Host, change.Before
	if before == nil {
		before = &lifecycle.Host{}
	}
	e := &encoded{Change: change, host: host, hasProblem: host.Problem() != "", payloads: payloads}
	e.auditEntry = auditEntryOf(change)
	var errs []error
	marshal := func(value any) []byte {
		data, err := json.Marshal(value)
		if err != nil {
			errs = append(errs, err)
		}
		return data
	}
	queued := map[string]int64{}
	for _, update := range host.Queue.List() {
		if update.Rollout.Baseline != "" && !update.Begun {
			queued[update.Rollout.Baseline] = update.Rollout.Revision
		}
	}
	status, err := lifecycle.EncodeStatus(&host.Status, change.Format)
	errs = append(errs, err)
	e.status, e.queued = status, marshal(queued)
	if host.Spec != before.Spec || host.PasswordChanges != before.PasswordChanges {
		e.spec, e.labels = marshal(host.Spec), marshal(postgres.OrEmpty(host.Spec.Labels))
		e.passwords = s.sealer.Seal(seal.PasswordsOf(host.Name), marshal(host.Passwords()))
	}
	if facts := change.Outcome.Facts; facts != nil {
		e.facts, e.kind = marshal(facts), marshal(facts.Shown().Kind())
	}
	if host.Spec != before.Spec || host.Hardware != before.Hardware {
		e.compareClaims()
	}
	if tokens := host.EncodeBootTokens(change.Format); tokens != before.EncodeBootTokens(change.Format) {
		if e.bootToken = []byte{}; tokens != "" {
			e.bootToken = s.sealer.Seal(seal.BootTokenOf(host.Name), []byte(tokens))
		}
	}
	if instance := host.Instance; host.HasInstance() {
		if instance.Spec != before.Instance.Spec {
			rest := payloads.without(*instance.Spec)
			e.instanceSpec = s.sealer.Seal(seal.InstanceSpecOf(instance.ID), marshal(rest))
			e.instanceLabels = labelsJSON(rest.Labels)
		}
		if instance != before.Instance || host.InstanceStatus() != before.InstanceStatus() {
			// These three have columns of their own, which are their only copy.
			instance.Attempt.Armed, instance.Attempt.Serves, instance.Attempt.LastServedAt = false, 0, time.Time{}
			e.progress = marshal(&instance)
		}
	}
	if change.Idempotency != nil {
		e.result, err = s.sealResult(change.Idempotency, []*lifecycle.Host{host}, payloads, change.Format)
		errs = append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, fmt.Errorf("encoding host %s: %w", host.Name, err)
	}
	return e, nil
}

func (e *encoded) compareClaims() {
	e.claimed = e.host.Claims()
	if e.isNew() {
		return
	}
	for _, old := range e.Before.Claims() {
		if kept := slices.IndexFunc(e.claimed, func(c lifecycle.Claim) bool { return c.Key == old.Key }); kept >= 0 {
			e.claimed = slices.Delete(e.claimed, kept, kept+1)
		} else {
			e.released = append(e.released, old.Key)
		}
	}
}
