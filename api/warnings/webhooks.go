package warnings

import (
	"fmt"
	"strings"
	"time"

	"example.com/reeve/api/wire"
	stored "example.com/reeve/persistence/webhooks"
)

// A webhook is warned of once it has failed for failingWebhook, or is lateWebhook behind.
const (
	failingWebhook = 10 * time.Second
	lateWebhook    = 15 * time.Minute
)

func webhookWarnings(all []stored.Progress) (warnings []wire.Warning) {
	var failing, late []string
	for _, webhook := range all {
		switch {
		case webhook.Paused:
		case webhook.Disabled || webhook.FailingFor >= failingWebhook:
			failing = append(failing, webhook.Name)
		case webhook.Lag >= lateWebhook:
			late = append(late, webhook.Name)
		}
	}
	warn := func(code, what string, names []string) {
		if len(names) > 0 {
			warnings = append(warnings, wire.Warning{Code: code, Message: fmt.Sprintf(
				"the receivers of some webhooks (%s) %s, and will miss the events that pass event_retention. "+
					"For the cause: reeve webhook show %s", strings.Join(names, ", "), what, names[0])})
		}
	}
	warn("webhook-failing", "take no messages", failing)
	warn("webhook-behind", fmt.Sprintf("are over %.0f minutes behind", lateWebhook.Minutes()), late)
	return warnings
}
