package actors

import (
	"context"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// factsRereadsPerSecond bounds the readings of facts that are already known, so that a wave of hosts that come up does
// not take the cores from their boots. It gets through 100,000 hosts in three hours.
const factsRereadsPerSecond = 10

// startFactsRead has pools of its own, since one reading can take a hundred requests.
func (c *bmcCaller) startFactsRead(box *mailbox, host *lifecycle.Host, read lifecycle.FactsRead) {
	inputs, pool := inputsOf(host), c.readers.facts
	if read.Awaited {
		pool = c.readers.awaitedFacts
	}
	if !host.AwaitsFacts() {
		c.readers.factsPace.Reserve()
	}
	box.factsReading.Store(uint64(read.ID))
	pool.run(func() {
		if box.factsReading.Load() == uint64(read.ID) && !box.shard.Closed() {
			box.deliverResult(c.observeFacts(box.shard.Context(), inputs.access(spec.HostTarget), read.ID))
		}
	})
}

// observeFacts reads the power before and after the facts, so that the rules can tell whether POST was over by then.
func (c *bmcCaller) observeFacts(
	ctx context.Context, access driver.Access, id lifecycle.OperationID,
) lifecycle.FactsObserved {
	ctx, cancel := context.WithTimeout(ctx, c.settings.CallTimeout())
	defer cancel()
	began, observed := time.Now(), lifecycle.FactsObserved{ID: id}
	observed.Err = c.callBMC("facts", access, func(bmc driver.Driver) (err error) {
		if observed.Before, err = bmc.Read(ctx, access); err != nil {
			return err
		}
		if observed.Facts, err = driver.FactsOf(bmc).Facts(ctx, access); err != nil {
			return err
		}
		observed.After, err = bmc.Read(ctx, access)
		return err
	})
	observed.Took = time.Since(began)
	return observed
}
