package sim

import (
	"fmt"
	"net/http"
	"strings"
)

// strongTag differs between the system, its settings and the account, so that one's tag is no good for another.
func (b *BMC) strongTag(c call) string {
	if c.path == ownAccountPath {
		return fmt.Sprintf(`"account-%d"`, b.revision)
	}
	return fmt.Sprintf(`"%x-%d"`, len(c.path), b.etag)
}

func (b *BMC) tagged(c call, body object) reply {
	tag := b.strongTag(c)
	if b.faults.has(ETagDialects) {
		if strings.Contains(c.Header.Get("Accept-Encoding"), "gzip") {
			tag = strings.TrimSuffix(tag, `"`) + `-gzip"`
		}
		tag = "W/" + tag
	}
	body["@odata.etag"] = tag
	return c.read(body).with("ETag", tag)
}

func (b *BMC) failsPrecondition(c call) (reply, bool) {
	switch match, strict := c.Header.Get("If-Match"), b.faults.has(ETagDialects); {
	case match == "" && strict:
		return refusal(http.StatusPreconditionRequired, "PreconditionRequired", "An If-Match header is required."), true
	case match != "" && match != b.strongTag(c) && (strict || match != "*"):
		return refusal(http.StatusPreconditionFailed, "PreconditionFailed",
			"The ETag does not match that of the resource."), true
	default:
		return reply{}, false
	}
}
