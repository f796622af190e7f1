package redfish

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/internal/identity"
)

// maxFactBytes bounds a model, a name or a version.
const maxFactBytes = 128

// survey reads the lists that describe one system's hardware. Unlike the other readers of this package, it fails
// for a list that is not whole.
type survey struct {
	*conversation
	root   serviceRoot
	system *system
	surveyLimits

	requests, unanswered atomic.Int64
	// refusal is that of the password, after which nothing more is sent.
	refusal atomic.Pointer[failure]

	// Several parts need these, which are read once.
	neighbours func() (neighbours, *failure)
	chassis    func() (ownChassis, *failure)
	processors func() ([]processor, *failure)
}

type surveyLimits struct {
	maxRequests int64
	// maxUnanswered is how many requests in a row may go without a reply before it asks no more.
	maxUnanswered int64
	// background makes its requests give way to every other call.
	background bool
}

func (v *conversation) newSurvey(root serviceRoot, system *system, limits surveyLimits) *survey {
	s := &survey{conversation: v, root: root, system: system, surveyLimits: limits}
	s.neighbours, s.chassis = sync.OnceValues(s.readNeighbours), sync.OnceValues(s.readChassis)
	s.processors = sync.OnceValues(func() ([]processor, *failure) { return readList[processor](s, system.Processors) })
	return s
}

// readBody gives the body of a resource. v is the survey's conversation, or a copy for another goroutine.
func (s *survey) readBody(v *conversation, uri string) (json.RawMessage, *failure) {
	switch {
	case s.refusal.Load() != nil:
		return nil, s.refusal.Load()
	case ended(v.ctx) != nil:
		return nil, fail(driver.Temporary, "the BMC is too slow for all of its hardware to be read in time")
	case s.unanswered.Load() >= s.maxUnanswered:
		return nil, fail(driver.Temporary, "the BMC has stopped answering")
	case s.requests.Add(1) > s.maxRequests:
		return nil, s.tooManyRequests()
	}
	fetch := v.fetch
	if s.background {
		fetch = v.fetchInBackground
	}
	answer, f := fetch(uri)
	if f != nil && f.status == 0 {
		s.unanswered.Add(1)
	} else {
		s.unanswered.Store(0)
	}
	if f != nil {
		if f.Kind == driver.Credentials && !f.lacking() {
			s.refusal.Store(f)
		}
		return nil, f
	}
	var body json.RawMessage
	if f := v.unreadable(answer, answer.decode(&body)); f != nil {
		return nil, f
	}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(body, &fields) // The body is an object.
	if _, isError := fields["error"]; isError {
		// Some BMCs send their errors under a status of success.
		r := request{method: http.MethodGet, path: answer.path}
		f := fail(driver.Temporary, "the reply to GET %s holds an error in place of the resource", v.quote(uri))
		if v.refusal(r, answer).mentions("resourcemissingaturi", "resourcenotfound") {
			f.status = http.StatusNotFound
		}
		return nil, f
	}
	for name := range fields {
		if !strings.HasPrefix(name, "@") {
			return body, nil
		}
	}
	return nil, notShown("the reply to GET " + v.quote(uri) + " is empty")
}

// fetchInBackground is fetch for a request that must hold up no other, even if it hangs.
func (v *conversation) fetchInBackground(uri string) (*reply, *failure) {
	path, f := v.resolve(uri)
	if f != nil {
		return nil, f
	}
	for _, permits := range []chan struct{}{v.service.background, v.client.connections.background} {
		select {
		case permits <- struct{}{}:
			defer func() { <-permits }()
		case <-v.ctx.Done():
			return nil, fail(driver.Temporary, "not sent in time, because the hardware of other hosts is being read")
		}
	}
	// It gives up before the client would, which would then take the whole BMC for silent.
	brief, cancel := v.within(v.client.timeout * 9 / 10)
	defer cancel()
	r := request{method: http.MethodGet, path: path}
	if !brief.hasProvenBasic() {
		return brief.send(r)
	}
	// Under Basic authentication requests take turns, so that each refusal is counted before the next try. With a
	// password that has just been taken this one need not, and so keeps nobody waiting.
	answer, f := brief.exchange(brief.withBasic(r))
	if f != nil && f.status == http.StatusUnauthorized {
		brief.recordLogin(f)
	}
	return answer, f
}

func (v *conversation) hasProvenBasic() bool {
	current, f := v.currentSession()
	v.service.mu.Lock()
	defer v.service.mu.Unlock()
	return f == nil && current.basic && v.login.proven
}

// list gives all members of a collection, with their bodies if the BMC expands it. No link gives no members.
func (s *survey) list(at link) ([]member, *failure) {
	if at.URI == "" {
		return nil, nil
	}
	if query := s.root.ProtocolFeaturesSupported.ExpandQuery.query(); query != "" && !strings.Contains(at.URI, "?") {
		// A BMC may not expand every collection, or not a long one.
		if members, f := s.pages(at, at.URI+"?"+query); f == nil {
			return members, nil
		}
	}
	return s.pages(at, at.URI)
}

func (s *survey) pages(at link, uri string) ([]member, *failure) {
	var all []member
	claimed := 0
	for range maxPages {
		body, f := s.readBody(s.conversation, uri)
		if f != nil && len(all) > 0 {
			// The list exists, whatever the BMC says of this page.
			return nil, fail(driver.Temporary, "%s", f.Message)
		} else if f != nil {
			return nil, f
		}
		var page struct {
			Members []json.RawMessage
			Next    string          `json:"Members@odata.nextLink"`
			Count   json.RawMessage `json:"Members@odata.count"`
		}
		if json.Unmarshal(body, &page) != nil || page.Members == nil && page.Count == nil {
			return nil, fail(driver.Temporary, "the reply to GET %s is no list", s.quote(uri))
		}
		claimed = max(claimed, claimedCount(page.Count))
		for _, entry := range page.Members {
			all = append(all, listedMember(entry, uri != at.URI))
		}
		switch {
		case len(all) > driver.MaxParts:
			return nil, s.tooLong(at)
		case page.Next != "" && page.Next != uri && len(page.Members) > 0:
			uri = page.Next
		case claimed > len(all):
			return nil, s.short(at, claimed, len(all))
		default:
			return all, nil
		}
	}
	return nil, s.tooManyPages(at.URI)
}

func (s *survey) tooManyRequests() *failure {
	return fail(driver.Refused, "the BMC's hardware takes more than %d requests to read", s.maxRequests)
}

func (s *survey) tooLong(at link) *failure {
	return fail(driver.Refused, "the BMC lists more than %d parts at %s", driver.MaxParts, s.quote(at.URI))
}

func (s *survey) short(at link, claimed, listed int) *failure {
	return fail(driver.Temporary, "the BMC counts %d parts at %s, and lists only %d", claimed, s.quote(at.URI), listed)
}

func membersAt(links ...link) []member {
	members := make([]member, len(links))
	for i, l := range links {
		members[i].link = l
	}
	return members
}

// distinct keeps the first of the members that have one link.
func distinct(members []member) []member {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(members), func(m member) bool {
		path := strings.TrimSuffix(m.URI, "/")
		repeated := seen[path] && path != ""
		seen[path] = true
		return repeated
	})
}

// part is a resource that a survey reads. Most are one of gofish's types, with the links that gofish keeps private.
type part[T any] interface {
	*T
	decode(m member) error
}

// readParts reads each of the members once. With a failure it gives those that it could read.
func readParts[T any, P part[T]](s *survey, members []member) ([]T, *failure) {
	if members = distinct(members); len(members) > driver.MaxParts {
		return nil, fail(driver.Refused, "the BMC lists more than %d parts such as %s", driver.MaxParts,
			s.quote(members[0].URI))
	}
	unread := slices.DeleteFunc(slices.Clone(members), func(m member) bool { return m.body != nil })
	if len(unread) > 0 && s.requests.Load()+int64(len(unread)) > s.maxRequests {
		return nil, s.tooManyRequests()
	}
	all, failures := make([]T, len(members)), make([]*failure, len(members))
	s.forEach(len(members), func(v *conversation, i int) {
		m := members[i]
		if m.body == nil {
			if m.body, failures[i] = s.readBody(v, m.URI); failures[i] != nil {
				return
			}
		}
		if err := P(&all[i]).decode(m); err != nil {
			failures[i] = fail(driver.Temporary, "the reply to GET %s cannot be read (%s)", v.quote(m.URI),
				v.quote(err.Error()))
		}
	})
	var read []T
	for i, f := range failures {
		if f == nil {
			read = append(read, all[i])
		}
	}
	return read, worstFailure(failures...)
}

// forEach spares an identification, which reads little, the handshakes of further connections.
func (s *survey) forEach(count int, read func(v *conversation, i int)) {
	if s.background {
		s.inParallel(count, read)
		return
	}
	for i := range count {
		read(s.conversation, i)
	}
}

// readList reads every member of a collection.
func readList[T any, P part[T]](s *survey, at link) ([]T, *failure) {
	members, f := s.list(at)
	if f != nil {
		return nil, f
	}
	return readParts[T, P](s, members)
}

// worstFailure gives the first failure that may pass, or else the first of a resource that the BMC lacks.
func worstFailure(failures ...*failure) *failure {
	for _, f := range failures {
		if unlessLasting(f) != nil {
			return f
		}
	}
	return cmp.Or(failures...)
}

// unlessLasting is for a second list of parts that another has shown. A link there that dangles hides the same on
// every reading, whereas a failure that passes would make parts seem lost.
func unlessLasting(f *failure) *failure {
	if f == nil || f.lacking() || f.Kind == driver.Unsupported {
		return nil
	}
	return f
}

// factText is the first of the texts that says something, made fit to be stored and shown.
func factText(texts ...string) string {
	for _, text := range texts {
		text = spec.Printable(strings.Join(strings.Fields(text), " "), maxFactBytes)
		if text != "" && !identity.IsPlaceholder(text) {
			return text
		}
	}
	return ""
}
