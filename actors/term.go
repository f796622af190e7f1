package actors

import (
	"context"

	"example.com/reeve/actors/cluster"
)

// LeadingShard is the shard whose owner leads.
const LeadingShard cluster.Shard = 0

// Term is one stretch of a node's lead, for a chore that must not run twice.
type Term struct {
	// Context ends with the lead or the lease. Its Err is right even at the moment of waking from a freeze.
	context.Context
	// Epoch is that of [LeadingShard], by which the database can refuse what a former leader writes.
	Epoch int64
}

// Lead runs a chore if this node leads, and returns when the chore does.
func (f *Fleet) Lead(ctx context.Context, chore func(Term)) {
	shard := f.cluster.Owned(LeadingShard)
	if !f.lease.Valid() || !shard.Serving() {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(shard.Context(), cancel)()
	defer f.lease.WhenLost(cancel)()
	chore(Term{Context: f.lease.Checked(ctx, cancel), Epoch: shard.Epoch})
}
