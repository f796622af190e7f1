package persistence

import (
	"context"
	"crypto/sha256"

	"example.com/reeve/actors"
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
	c := run.claims
	if len(owners) > 0 && run.Known == KnownUpdated && c.released == nil {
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
		for _, claim := range change.claimed {
			digest := digestOf(claim.Key)
			_, released := c.released[digest]
			if owner, stored := owners[claim.Key]; stored && !released {
				refuse(change, &actors.TakenError{Claim: claim, Owner: owner})
			} else if earlier, claimed := c.claimed[digest]; claimed {
				refuse(change, &actors.TakenError{Claim: claim, Owner: c.hosts[earlier]})
			} else {
				c.claimed[digest] = int32(len(c.hosts) - 1)
			}
		}
	}
	return nil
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
