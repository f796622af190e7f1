package api

import (
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/webhooks"
	"example.com/reeve/api/wire"
	stored "example.com/reeve/persistence/webhooks"
)

func showWebhook(w stored.Webhook) wire.Webhook {
	shown := wire.Webhook{
		Name: w.Name, URL: w.Origin, URLHasSecret: w.URLHasSecret,
		Kinds:     each(w.Kinds, func(kind lifecycle.EventKind) string { return string(kind) }),
		CreatedAt: w.CreatedAt.UTC(), UpdatedAt: w.UpdatedAt.UTC(),
		Secret: string(w.Secret), PreviousSecretUntil: inUTC(w.PreviousSecretUntil),
		State: webhookState(&w.Progress), Position: w.Position, Pending: w.Pending, MorePending: w.MorePending,
		LagSeconds: w.Lag.Seconds(), DeliveredAt: inUTC(w.DeliveredAt),
		Failures: w.Failures, FailingSince: inUTC(w.FailingSince), NextTry: inUTC(w.NextTry),
		LastError: w.LastError, LastErrorAt: inUTC(w.LastErrorAt),
	}
	if gap := w.NewestGap(); gap != nil {
		shown.Gap, shown.GapToldAt = new(webhooks.ShowGap(gap)), showTime(gap.ToldAt)
	}
	return shown
}

func webhookState(w *stored.Progress) wire.WebhookState {
	switch {
	case w.Disabled:
		return wire.WebhookDisabled
	case w.Paused:
		return wire.WebhookPaused
	case w.FailingSince != nil:
		return wire.WebhookFailing
	}
	return wire.WebhookActive
}
