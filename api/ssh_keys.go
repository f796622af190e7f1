package api

import (
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/sshkey"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence/catalog"
)

func (s *service) addSSHKeyRoutes(rt *router) {
	(&catalogService[wire.SSHKeyFields, lifecycle.SSHKey, wire.SSHKey]{
		service: s, catalog: s.store.SSHKeys, collection: "ssh-keys", id: "SSHKey", noun: "SSH key",
		parse: sshKeyOf, show: showSSHKey, showAlone: showSSHKeyAlone,
		key: func(key *wire.SSHKey) string { return catalog.EntryKey(key.Name, key.Tenant) },
	}).addRoutes(rt)
}

func sshKeyOf(in wire.SSHKeyFields) (lifecycle.SSHKey, error) {
	key, err := sshkey.ParseOne(in.PublicKey)
	if err != nil {
		return "", problem.Invalid("publicKey", err.Error())
	}
	return lifecycle.SSHKey(key.Line()), nil
}

func showSSHKey(entry catalog.Entry[lifecycle.SSHKey]) wire.SSHKey {
	shown := wire.SSHKey{
		Name: entry.Name, Tenant: entry.Tenant, PublicKey: string(entry.Value),
		CreatedAt: entry.CreatedAt.UTC(), UpdatedAt: entry.UpdatedAt.UTC(),
	}
	if key, err := sshkey.ParseOne(shown.PublicKey); err == nil {
		shown.Type, shown.Fingerprint, shown.Comment = key.Type(), key.Fingerprint(), key.Comment
	}
	return shown
}

func showSSHKeyAlone(_ *call, entry catalog.Entry[lifecycle.SSHKey], tag wire.Tagged) wire.SSHKey {
	shown := showSSHKey(entry)
	shown.Tagged = tag
	return shown
}
