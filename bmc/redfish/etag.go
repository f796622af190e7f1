package redfish

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"example.com/reeve/actors/spec"
)

// etagForms are the ways in which BMCs want If-Match, in the order in which they are tried. The
// first comes twice, because the resource may simply have changed. Empty means no header.
var etagForms = []func(*system) string{
	(*system).etag,
	(*system).etag,
	func(s *system) string { return strongETag(s.etag()) },
	func(s *system) string { return cmp.Or(s.BodyETag, s.etag()) },
	func(*system) string { return "" },
	func(*system) string { return "*" },
}

func (s *system) etag() string {
	tag := cmp.Or(s.headerETag, s.BodyETag)
	if strings.Trim(strings.TrimPrefix(tag, "W/"), `"`) == "" {
		return ""
	}
	return tag
}

func strongETag(tag string) string {
	return strings.Replace(strings.TrimPrefix(tag, "W/"), `-gzip"`, `"`, 1)
}

func (f *failure) wantsOtherETag() bool {
	return f.status == http.StatusPreconditionFailed || f.status == http.StatusPreconditionRequired ||
		f.final() && f.mentions("precondition", "if-match", "etag")
}

// sendWithETag writes under the tag of a resource that has just been read. It goes on to the next
// form only after a sure refusal.
func (v *conversation) sendWithETag(s *system, r request) (*reply, *failure) {
	var tried []string
	var refused *failure
	for _, form := range etagForms {
		tag := form(s)
		if slices.Contains(tried, tag) || tag != spec.Printable(tag, maxQuoteBytes) {
			continue
		}
		tried = append(tried, tag)
		conditional := r
		if tag != "" {
			conditional = r.with("If-Match", tag)
		}
		answer, f := v.send(conditional)
		if f == nil || !f.wantsOtherETag() {
			return answer, f
		}
		refused = f
		if s, f = v.readSystem(s.path); f != nil {
			return nil, f
		}
	}
	return nil, refused
}
