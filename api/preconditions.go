package api

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"example.com/reeve/actors"
	"example.com/reeve/api/auth"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
)

const (
	etagHeader        = "ETag"
	ifMatchHeader     = "If-Match"
	ifNoneMatchHeader = "If-None-Match"
	maxETags          = 16
)

// preconditionOf refuses a condition that the route would pass over. Reads are never cached, and so take no notice.
func preconditionOf(request *http.Request, r *route) (*actors.Precondition, error) {
	if request.Method == http.MethodGet {
		return nil, nil
	}
	var p actors.Precondition
	var err error
	if p.IfMatch, err = readETags(request.Header, ifMatchHeader, r); err != nil {
		return nil, err
	}
	if p.IfNoneMatch, err = readETags(request.Header, ifNoneMatchHeader, r); err != nil {
		return nil, err
	}
	if p.IfMatch == nil && p.IfNoneMatch == nil {
		return nil, nil
	}
	return &p, nil
}

// readETags also takes a tag without its quotes, which a shell removes, and one that a compressing proxy has marked
// as weak.
func readETags(header http.Header, name string, r *route) (tags []actors.ETag, err error) {
	values := header.Values(name)
	if len(values) == 0 {
		return nil, nil
	}
	if !r.conditional {
		return nil, problem.Invalid(name, "is not taken by this route, which has nothing to compare it with; leave it out")
	}
	for text := range strings.SplitSeq(strings.Join(values, ","), ",") {
		text = strings.TrimSpace(text)
		bare := strings.Trim(strings.TrimPrefix(text, "W/"), `"`)
		switch {
		case bare == "" || len(tags) == maxETags:
			return nil, problem.Invalid(name, fmt.Sprintf("must be * or up to %d ETags, each as a GET has given it", maxETags))
		case text == string(actors.AnyETag):
			tags = append(tags, actors.AnyETag)
		default:
			tags = append(tags, actors.ETag(`"`+bare+`"`))
		}
	}
	return tags, nil
}

// tag gives the answer its ETag, in the header and for the body.
func (c *call) tag(etag actors.ETag) wire.Tagged {
	c.response.Header().Set(etagHeader, string(etag))
	return wire.Tagged{ETag: string(etag)}
}

// digest is empty for a caller that could not replace the text, since a guess can be tried against it.
func (c *call) digest(replacing auth.Permission, text string) string {
	if c.Authorize(replacing) != nil {
		return ""
	}
	return wire.Digest(text)
}

func preconditionParameters() []*huma.Param {
	text := &huma.Schema{Type: huma.TypeString}
	return []*huma.Param{
		{Name: ifMatchHeader, In: "header", Schema: text,
			Description: "An ETag from a GET. Unless that is still the current one, nothing is done, and the answer is 412."},
		{Name: ifNoneMatchHeader, In: "header", Schema: text,
			Description: "With *, nothing that exists is changed, and the answer is then 412."},
	}
}
