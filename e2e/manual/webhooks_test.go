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
	commands := commandsOf(t, "docs/webhooks.md")
	for i, command := range commands {
		commands[i] = strings.ReplaceAll(command, "https://hooks.example", receiver.URL)
		if strings.Contains(command, "--url") && commands[i] == command {
			t.Fatalf("%s would have Reeve dial the sample's address", command)
		}
	}
	s.follow(append(commands, "cat pager.secret"), "The receiver answered 204", "active", "whsec_")
}
