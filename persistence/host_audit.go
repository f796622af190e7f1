package persistence

import (
	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/audit"
)

// auditEntryOf is nil for a turn that no caller of the API has asked for, and for one that changes nothing.
func auditEntryOf(change *actors.Change) *audit.Entry {
	if change.Origin == nil || !change.Outcome.Changed {
		return nil
	}
	before, after := change.Before, &change.Outcome.Host
	host, instance := audit.Host.Named(after.Name), audit.Instance.Named(after.Instance.ID)
	if before != nil && before.HasInstance() {
		instance = audit.Instance.Named(before.Instance.ID)
	}
	if change.Outcome.Removed {
		after = nil
	}
	subject, related, fieldsOf := host, instance, audit.HostFields
	if change.Origin.OfInstance {
		subject, related, fieldsOf = instance, host, audit.InstanceFields
	}
	return audit.NewEntry(change.Caller, audit.Edit{
		Subject: subject, Related: related, Before: fieldsOf(before), After: fieldsOf(after), Acts: true,
	})
}

// auditEntryOfBatch refers to the first instance of a batch for what they all have in common, which would otherwise
// be stored up to 10,000 times.
func auditEntryOfBatch(caller actors.Caller, host, first *lifecycle.Host) *audit.Entry {
	fields := audit.InstancePlace(host)
	fields["sameAs"] = audit.Plain(audit.Instance.Named(first.Instance.ID))
	return audit.NewEntry(caller, audit.Edit{
		Subject: audit.Instance.Named(host.Instance.ID), Related: audit.Host.Named(host.Name), After: fields,
	})
}

// checkPrecondition looks at the host that a change begins with. The commit fails unless that is still the stored one.
func (s *Store) checkPrecondition(caller actors.Caller, before *lifecycle.Host) error {
	switch {
	case caller.Precondition == nil:
		return nil
	case caller.Origin.OfInstance:
		return caller.Precondition.Check(s.InstanceETag(before))
	}
	return caller.Precondition.Check(s.HostETag(before))
}

// HostETag names a host's registration.
func (s *Store) HostETag(h *lifecycle.Host) actors.ETag {
	return s.digests.ETag(audit.Host.Named(h.Name), audit.HostSettings(h))
}

// InstanceETag names what a host's instance has been asked to be.
func (s *Store) InstanceETag(h *lifecycle.Host) actors.ETag {
	return s.digests.ETag(audit.Instance.Named(h.Instance.ID), audit.InstanceSettings(h))
}

// PasswordDigest does not show which BMCs have the same password. It is empty for one that has none.
func (s *Store) PasswordDigest(h *lifecycle.Host, target spec.Target) string {
	password := h.Spec.Endpoint(target).Password
	if password == "" {
		return ""
	}
	return s.digests.Of(audit.Host.Named(h.Name), audit.Fields{h.Spec.DPUName(target): audit.Secret(password)})
}
