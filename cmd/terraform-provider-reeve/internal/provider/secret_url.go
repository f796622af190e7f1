package provider

import (
	"fmt"
	"strings"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/wire"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/spelling"
)

// storedURL is what the state takes for a URL that Reeve shows without its user, password and query.
func storedURL(prior, shown, digest string) string {
	configured, _ := spec.WithoutSecrets(strings.TrimSpace(prior))
	found, _ := spec.WithoutSecrets(shown)
	switch {
	case digest == "" && (configured == found || spelling.IsStandIn(prior)):
		// A read-only token is given no digest.
		return prior
	case digest == "" || digest == wire.Digest(shown):
		return shown
	}
	return spelling.StandIn(digest)
}

// checkSendable refuses a stand-in, which a plan holds under ignore_changes. Reeve takes no change without the URL.
func checkSendable(name, text string) error {
	if spelling.IsStandIn(text) {
		return fmt.Errorf("a change has to send %s too, and Reeve does not give back the one that it has; "+
			"configure that one, or take %[1]s out of ignore_changes", name)
	}
	return nil
}
