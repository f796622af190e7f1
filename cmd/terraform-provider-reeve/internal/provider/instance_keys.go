package provider

import (
	"cmp"
	"context"
	"maps"

	"example.com/reeve/api/wire"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/spelling"
)

// Reeve keeps an instance's keys, and not the names that they were given by. The state remembers what each name meant,
// so that a stored key can change without replacing the instances that name it.

// fingerprints takes public keys, and names by what they stand for.
func fingerprints(keys []string, names map[string]string) map[string]bool {
	found := map[string]bool{}
	for _, text := range keys {
		key, _ := spelling.KeyOrName(text)
		found[cmp.Or(names[key], key)] = true
	}
	return found
}

func sameKeys(a, b []string) bool { return maps.Equal(fingerprints(a, nil), fingerprints(b, nil)) }

// hasKeys says whether some keys and names are those that the instance was given.
func (m instance) hasKeys(configured []string) bool {
	return maps.Equal(fingerprints(configured, m.SSHKeyNames), fingerprints(m.AuthorizedKeys, nil))
}

func namesOfKeys(ctx context.Context, s *site, of *wire.Instance) (map[string]string, error) {
	if len(of.SSHKeys) == 0 {
		return nil, nil
	}
	stored, err := s.SSHKeys(of.Tenant).List(ctx)
	names, given := map[string]string{}, fingerprints(of.SSHKeys, nil)
	for _, key := range stored.Items {
		if given[key.Fingerprint] {
			names[key.Name] = key.Fingerprint
		}
	}
	return names, err
}
