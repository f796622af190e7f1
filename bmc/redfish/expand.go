package redfish

import (
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"example.com/reeve/actors/driver"
)

// parallelReads is how many requests one call has on their way at once.
const parallelReads = 4

// expandSupport is the service root's word on $expand.
type expandSupport struct{ ExpandAll, NoLinks, Levels bool }

func (e expandSupport) query() string {
	switch {
	case e.ExpandAll && e.Levels:
		return "$expand=*($levels=1)"
	case e.NoLinks:
		return "$expand=."
	case e.ExpandAll:
		return "$expand=*"
	}
	return ""
}

// member is an entry of a collection. It has a body if the collection held more than its link.
type member struct {
	link
	body json.RawMessage
	// depth is the distance to the nearer end of its list, or to the start where only that counts.
	depth int
}

// expandedMembers lists a collection with its members' bodies where it can, which saves a request
// for each. With a failure it gives the pages that came before.
func (v *conversation) expandedMembers(root serviceRoot, uri string) ([]member, *failure) {
	if query := root.ProtocolFeaturesSupported.ExpandQuery.query(); query != "" && !strings.Contains(uri, "?") {
		// A BMC may not expand every collection, or not a long one.
		if members, f := v.pagesOfMembers(uri+"?"+query, true); f == nil || f.Kind == driver.Credentials && !f.lacking() {
			return members, f
		}
	}
	return v.pagesOfMembers(uri, false)
}

func (v *conversation) pagesOfMembers(uri string, expanded bool) ([]member, *failure) {
	var all []member
	for range maxPages {
		var page struct {
			Members []json.RawMessage
			Next    string `json:"Members@odata.nextLink"`
		}
		if f := v.getStrictly(uri, &page); f != nil {
			return all, f
		}
		for _, body := range page.Members {
			all = append(all, listedMember(body, expanded))
		}
		if page.Next == "" || page.Next == uri {
			return all, nil
		}
		if uri = page.Next; len(page.Members) == 0 {
			return all, nil
		}
	}
	return all, fail(driver.Refused, "the BMC's list at %s has more than %d pages", v.quote(uri), maxPages)
}

func listedMember(body json.RawMessage, expanded bool) member {
	var listed struct {
		link
		ID string `json:"Id"`
	}
	_ = json.Unmarshal(body, &listed) // A member without a link fails when it is read.
	// Every resource has an Id, and a mere link has none.
	if !expanded || listed.ID == "" {
		body = nil
	}
	return member{link: listed.link, body: body}
}

func (v *conversation) readMember(m member, into any) *failure {
	if m.body != nil {
		answer := &reply{path: m.URI, body: m.body}
		return v.unreadable(answer, answer.decode(into))
	}
	_, f := v.get(m.URI, into)
	return f
}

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

// ownSession logs in, if the BMC has a login.
func (v *conversation) ownSession() (session, *failure) {
	if v.access.Username == "" {
		return session{}, nil
	}
	return v.session()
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
