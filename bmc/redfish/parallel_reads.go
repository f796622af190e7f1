package redfish

import (
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"example.com/reeve/actors/driver"
)

// parallelReads is how many requests one call has on their way at once.
const parallelReads = 4

const (
	// timeoutsForMembers is how many request timeouts the members of lists may take together. A slow BMC
	// with a long history would otherwise hold every power-off back until its deadline.
	timeoutsForMembers = 4
	// depthAlwaysRead is how many members at each end of a list are read however long that takes.
	depthAlwaysRead = 2
)

// readMembers gives a resource or a failure for each member. It starts where the newest usually are,
// asks no more of a BMC that has stopped answering, and gives neither for those that it has no time for.
func readMembers[T any](v *conversation, members []member) ([]*T, []*failure) {
	resources, failures := make([]*T, len(members)), make([]*failure, len(members))
	order := make([]int, len(members))
	for n := range order {
		order[n] = len(members) - 1 - n
	}
	slices.SortStableFunc(order, func(a, b int) int { return members[a].depth - members[b].depth })
	var unanswered atomic.Int64
	limit := v.client.now().Add(timeoutsForMembers * v.client.timeout)
	v.inParallel(len(members), func(v *conversation, n int) {
		i := order[n]
		switch {
		case members[i].body != nil:
		case unanswered.Load() >= parallelReads:
			failures[i] = fail(driver.Temporary, "the BMC at %s has stopped answering; check the network and the BMC",
				v.access.Address)
			return
		case members[i].depth >= depthAlwaysRead && v.client.now().After(limit):
			return
		}
		resource := new(T)
		switch failures[i] = v.readMember(members[i], resource); {
		case failures[i] == nil:
			resources[i] = resource
		case failures[i].left:
			unanswered.Add(1)
		}
	})
	return resources, failures
}

// inParallel gives each read a conversation of its own. Under Basic authentication requests take
// turns anyway, and would only spend their time in waiting for each other.
func (v *conversation) inParallel(count int, read func(v *conversation, i int)) {
	var group errgroup.Group
	group.SetLimit(parallelReads)
	if current, _ := v.currentSession(); current.basic {
		group.SetLimit(1)
	}
	for i := range count {
		own := *v
		group.Go(func() error {
			read(&own, i)
			return nil
		})
	}
	_ = group.Wait() // No function of the group fails.
}
