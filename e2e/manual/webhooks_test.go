//go:build e2e

package manual

import (
	"strings"
	"testing"

	"example.com/reeve/api/webhooks/webhooktest"
)

func TestWebhooksPage(t *testing.T) {
	t.Parallel()
	s, receiver := newSite(t, nil), webhooktest.NewReceiver(t)
	commands := commandsOf(strings.ReplaceAll(readPage(t, "docs/webhooks.md"), "https://hooks.example", receiver.URL))
	s.follow(append(commands, "cat pager.secret"), "The receiver answered 204", "active", "whsec_")
}
