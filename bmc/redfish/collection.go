package redfish

import (
	"encoding/json"
	"strconv"
	"strings"

	"example.com/reeve/actors/driver"
)

// maxPages bounds the pages of one collection.
const maxPages = 100

// members lists a whole collection. Its count is ignored, since BMCs get it wrong.
func (v *conversation) members(uri string) ([]link, *failure) {
	all, _, f := v.countedMembers(uri)
	return all, f
}

// countedMembers also gives the number of members that the BMC claims.
func (v *conversation) countedMembers(uri string) ([]link, int, *failure) {
	var all []link
	count := 0
	for range maxPages {
		var page struct {
			Members []link
			Next    string          `json:"Members@odata.nextLink"`
			Count   json.RawMessage `json:"Members@odata.count"`
		}
		if f := v.getStrictly(uri, &page); f != nil {
			return nil, 0, f
		}
		all, count = append(all, page.Members...), max(count, claimedCount(page.Count))
		if page.Next == "" || len(page.Members) == 0 && (len(all) >= count || page.Next == uri) {
			return all, count, nil
		}
		uri = page.Next
	}
	return nil, 0, v.tooManyPages(uri)
}

// claimedCount reads Members@odata.count, which some BMCs send as a string. What is no number claims nothing.
func claimedCount(count json.RawMessage) int {
	claimed, _ := strconv.Atoi(strings.Trim(string(count), `"`))
	return claimed
}

func (v *conversation) tooManyPages(uri string) *failure {
	return fail(driver.Refused, "the BMC's list at %s has more than %d pages", v.quote(uri), maxPages)
}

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
	return all, v.tooManyPages(uri)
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
