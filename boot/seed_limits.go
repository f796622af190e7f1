package boot

import (
	"context"

	"example.com/reeve/actors/fair"
	"example.com/reeve/boot/cloudinit"
)

// Small seeds have memory and a turn of their own, so that they never wait for large ones.
const (
	smallSeedMemory = 32 << 20
	largeSeedMemory = 64 << 20
	// largeSeedBytesPerSecond holds for all machines together, whose shares could add up to more than a node can send.
	largeSeedBytesPerSecond = 128 << 20
)

// seeds bounds the CPU and memory that the seed route takes.
type seeds struct {
	pacer        seedPacer
	small, large *seedCache
	sending      *fair.Pacer
}

func newSeeds() *seeds {
	return &seeds{
		pacer:   seedPacer{shares: map[attemptKey]*seedShare{}},
		small:   newSeedCache(cloudinit.Seed.PrepareSmall, smallSeedMemory, cloudinit.MaxSmallServed),
		large:   newSeedCache(cloudinit.Seed.Prepare, largeSeedMemory, cloudinit.MaxServed),
		sending: fair.NewPacer(largeSeedBytesPerSecond, 1),
	}
}

// prepared is seedCache.get on the cache that suits the seed, and returns when the named document may be sent.
func (s *seeds) prepared(
	ctx context.Context, tenant string, seed cloudinit.Seed, name string,
) (*cloudinit.Prepared, func(), error) {
	// Only trying tells whether a short seed is small, since gzip hides the size.
	if seed.Size() <= cloudinit.MaxSmallSeed {
		prepared, release, err := s.small.get(ctx, tenant, seed)
		if err != nil {
			return nil, nil, err
		}
		// Released before it is sent, or replies that nobody reads could take the room of other small seeds.
		release()
		if prepared != nil {
			return prepared, func() {}, nil
		}
	}
	prepared, release, err := s.large.get(ctx, tenant, seed)
	if err == nil && name == cloudinit.UserData {
		if err := s.sending.Wait(ctx, tenant, prepared.Size()); err != nil {
			release()
			return nil, nil, err
		}
	}
	return prepared, release, err
}
