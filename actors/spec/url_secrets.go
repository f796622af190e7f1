package spec

import "net/url"

// WithoutSecrets gives what may be shown of an image's URL: all but its user, its password and its query, which may
// hold a signature. It also says whether there was any of those.
func WithoutSecrets(address string) (shown string, hadSecrets bool) {
	parsed, err := url.Parse(address)
	if err != nil {
		// Any part may be the password.
		return Redacted, true
	}
	hadSecrets = parsed.User != nil || parsed.RawQuery != ""
	parsed.User, parsed.RawQuery, parsed.ForceQuery = nil, "", false
	return parsed.String(), hadSecrets
}
