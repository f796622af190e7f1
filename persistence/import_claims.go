package persistence

import (
	"context"
	"crypto/sha256"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
)

// claimDigest stands for a claim's key, of which a file can have millions, each of up to a kilobyte.
type claimDigest [12]byte

func digestOf(key string) claimDigest {
	sum := sha256.Sum256([]byte(key))
	return claimDigest(sum[:])
}

// importClaims is what the rows of an import claim and give up.
type importClaims struct {
	// claimed gives, as an index into hosts, the first row that has each new claim.
	claimed map[claimDigest]int32
	hosts   []string
	// released is nil until a row wants a stored host's claim, which any other row may free.
	released map[claimDigest]struct{}
}

func newImportClaims() *importClaims { return &importClaims{claimed: map[claimDigest]int32{}} }

// claimsOf encodes no more of a change than its claims.
func claimsOf(change *actors.Change) *encoded {
	e := &encoded{Change: change, host: &change.Outcome.Host}
	e.compareClaims()
	return e
}

// checkClaims refuses the new claims that an earlier row has, or that a stored host has and keeps.
func (run *importRun) checkClaims(
	ctx context.Context, changes []*encoded, refuse func(*encoded, *actors.TakenError),
) error {
	keys := claimedKeys(changes)
	if len(keys) == 0 {
		return nil
	}
	owners, err := claimOwners(ctx, run.reservation, keys)
	if err != nil {
		return err
	}
	rivals, err := rivalClaims(ctx, run.reservation, changes)
	if err != nil {
		return err
	}
	c := run.claims
	if len(owners)+len(rivals) > 0 && run.Known == KnownUpdated && c.released == nil {
		c.released = map[claimDigest]struct{}{}
		err := run.eachRelease(ctx, anyName, func(keys []string) error {
			for _, key := range keys {
				c.released[digestOf(key)] = struct{}{}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	for _, change := range changes {
		c.hosts = append(c.hosts, change.host.Name)
		// One address has several claims, which all fail together.
		var refused string
		for _, claim := range change.claimed {
			switch owner := c.ownerOf(claim, owners, rivals.of(claim, change.host.Name)); {
			case owner == "":
				c.claimed[digestOf(claim.Key)] = int32(len(c.hosts) - 1)
			case claim.What != refused:
				refused = claim.What
				refuse(change, &actors.TakenError{Claim: claim, Owner: owner})
			}
		}
	}
	return nil
}

// ownerOf is empty for a claim that is free once the import has released what it releases.
func (c *importClaims) ownerOf(claim lifecycle.Claim, owners map[string]string, rivals []storedClaim) string {
	for _, stored := range append([]storedClaim{{claim.Key, owners[claim.Key]}}, rivals...) {
		if _, released := c.released[digestOf(stored.Key)]; stored.Host != "" && !released {
			return stored.Host
		}
	}
	if earlier, claimed := c.claimed[digestOf(claim.Key)]; claimed {
		return c.hosts[earlier]
	}
	return ""
}

// eachRelease goes through all rows, and gives the keys of the claims that the wanted hosts give up.
func (run *importRun) eachRelease(ctx context.Context, wanted func(string) bool, do func(keys []string) error) error {
	return run.eachPart(ctx, wanted, func(part importPart) error {
		var keys []string
		for _, row := range part.rows {
			if record := part.known[row.Name]; record != nil {
				if change, _ := run.decideKnown(row, record); change != nil {
					keys = append(keys, claimsOf(change).released...)
				}
			}
		}
		return do(keys)
	})
}
