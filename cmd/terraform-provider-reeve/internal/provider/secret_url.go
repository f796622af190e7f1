package provider

import (
	"net/url"
	"strings"

	"example.com/reeve/api/wire"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/spelling"
)

// storedURL is what the state takes for a URL that Reeve shows without its user, password and query.
func storedURL(prior, shown, digest string) string {
	switch {
	case digest == "" && withoutSecrets(prior) == withoutSecrets(shown), digest == "" && spelling.IsStandIn(prior):
		// A read-only token is given no digest.
		return prior
	case digest == "" || digest == wire.Digest(shown):
		return shown
	}
	return spelling.StandIn(digest)
}

func withoutSecrets(text string) string {
	text, _, _ = strings.Cut(strings.TrimSpace(text), "?")
	parsed, err := url.Parse(text)
	if err != nil {
		return text
	}
	parsed.User = nil
	return parsed.String()
}
