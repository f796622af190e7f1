package api

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/sshkey"
	"example.com/reeve/api/wire"
)

// resolveImage gives the image that a name means to a tenant now, and nil for no name.
func (s *service) resolveImage(ctx context.Context, tenant, name string) (*lifecycle.Image, error) {
	switch {
	case name == "":
		return nil, nil
	case spec.CheckName("image", name) != nil:
		// It is not quoted: it may be a URL, with its password.
		return nil, problem.Invalid("image", "must be the name of a stored image; store a URL with: reeve image add")
	}
	found, err := s.store.Images.Find(ctx, tenant, name)
	entry, exists := found[name]
	switch {
	case err != nil:
		return nil, err
	case !exists:
		return nil, problem.Invalid("image", "there is no image "+name+"; see: reeve image list")
	}
	entry.Value.Name = name
	return &entry.Value, nil
}

// resolveSSHKeys gives the keys that some names and public keys mean to a tenant now, each once.
func (s *service) resolveSSHKeys(ctx context.Context, tenant string, given []string) ([]lifecycle.SSHKey, error) {
	if len(given) > lifecycle.MaxSSHKeys {
		return nil, problem.Invalid("sshKeys",
			fmt.Sprintf("has %d keys, and the limit is %d", len(given), lifecycle.MaxSSHKeys))
	}
	var names []string
	for _, text := range given {
		if name := strings.TrimSpace(text); spec.CheckName("sshKeys", name) == nil {
			names = append(names, name)
		}
	}
	stored, err := s.store.SSHKeys.Find(ctx, tenant, names...)
	if err != nil {
		return nil, err
	}
	var keys []lifecycle.SSHKey
	var fingerprints []string
	for i, text := range given {
		field, name := fmt.Sprintf("sshKeys[%d]", i), strings.TrimSpace(text)
		if entry, exists := stored[name]; exists {
			text = string(entry.Value)
		} else if slices.Contains(names, name) {
			return nil, problem.Invalid(field, "there is no SSH key "+name+"; see: reeve ssh-key list")
		}
		key, err := sshkey.ParseOne(text)
		if err != nil {
			return nil, problem.Invalid(field, err.Error())
		}
		if !slices.Contains(fingerprints, key.Fingerprint()) {
			keys, fingerprints = append(keys, lifecycle.SSHKey(key.Line())), append(fingerprints, key.Fingerprint())
		}
	}
	return keys, nil
}

func rootDiskOf(in wire.RootDisk) lifecycle.RootDiskHints {
	return lifecycle.RootDiskHints{
		Serial: in.Serial, WWN: in.WWN, Model: in.Model, MinGiB: in.MinGiB, Rotational: spec.Maybe(in.Rotational),
	}
}

func showRootDisk(hints lifecycle.RootDiskHints) wire.RootDisk {
	shown := wire.RootDisk{Serial: hints.Serial, WWN: hints.WWN, Model: hints.Model, MinGiB: hints.MinGiB}
	if hints.Rotational.Set {
		shown.Rotational = &hints.Rotational.Value
	}
	return shown
}
