package api

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/auth"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/webhooks"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
	stored "example.com/reeve/persistence/webhooks"
)

// For how long a secret that has been replaced goes on signing.
const (
	defaultSecretOverlap = 24 * time.Hour
	maxSecretOverlap     = 30 * 24 * time.Hour
)

// webhookService serves the webhooks' settings and state.
type webhookService struct {
	*service
	client *webhooks.Client
}

func (s *webhookService) addRoutes(rt *router) {
	const path = "/webhooks/{name}"
	handle(rt, route{
		id: "putWebhook", method: http.MethodPut, path: path,
		permission: auth.ChangeWebhooks, takesKey: true,
		summary: "Add a webhook, or replace its URL and kinds",
		description: "A new one gets the events from now on, and the answer shows its secret, this once. " +
			"One that is replaced keeps its secret and its position, is enabled, and is tried again at once.",
	}, s.putWebhook)
	handle(rt, route{
		id: "listWebhooks", method: http.MethodGet, path: "/webhooks",
		permission: auth.ReadWebhooks, heavy: unlessNamed,
		summary: "List webhooks by name",
	}, s.listWebhooks)
	handle(rt, route{
		id: "getWebhook", method: http.MethodGet, path: path,
		permission: auth.ReadWebhooks,
		summary:    "Read a webhook, and how its deliveries stand",
	}, s.getWebhook)
	handleRaw(rt, route{
		id: "deleteWebhook", method: http.MethodDelete, path: path,
		permission: auth.ChangeWebhooks, status: http.StatusNoContent, takesKey: true, urgent: true,
		summary: "Delete a webhook, and drop what it has not been sent",
	}, s.deleteWebhook)
	handle(rt, route{
		id: "testWebhook", method: http.MethodPost, path: path + "/test",
		permission: auth.ChangeWebhooks,
		summary:    "Send a signed test message now",
		description: "The status is 200 whatever the receiver answers. " +
			"If it takes the message, the webhook is enabled, and is tried again at once.",
	}, s.testWebhook)
	handle(rt, route{
		id: "rotateWebhookSecret", method: http.MethodPost, path: path + "/rotate",
		permission: auth.ChangeWebhooks, takesKey: true,
		summary:     "Give a webhook a new secret",
		description: "The answer shows it, this once. Until the overlap ends, messages are signed with the old one too.",
	}, s.rotateSecret)
}

func (s *webhookService) putWebhook(
	ctx context.Context, c *call, in *namedWith[wire.WebhookFields],
) (wire.Webhook, error) {
	url := strings.TrimSpace(in.Body.URL)
	if refusal := webhooks.CheckURL(url); refusal != nil {
		return wire.Webhook{}, refusal
	}
	kinds, refusal := webhooks.ParseKinds(in.Body.Kinds)
	if refusal != nil {
		return wire.Webhook{}, refusal
	}
	if err := s.requireUpgradedSite("delivers no webhook while it leads"); err != nil {
		return wire.Webhook{}, err
	}
	webhook, err := onceAnswered(ctx, s.service, c, func() (stored.Webhook, error) {
		return s.store.Webhooks.Put(ctx, c.asCaller(), in.Name, spec.Secret(url), kinds)
	})
	return showWebhook(webhook), err
}

func (s *webhookService) listWebhooks(
	ctx context.Context, _ *call, in *listingByName,
) (wire.List[wire.Webhook], error) {
	if err := checkFilters("name", in.Name); err != nil {
		return wire.List[wire.Webhook]{}, err
	}
	return page(ctx, s.service, "webhooks", in.Paging,
		func(page persistence.Page, _ int64) ([]wire.Webhook, string, error) {
			all, next, err := s.store.Webhooks.List(ctx, in.Name, page)
			return each(all, showWebhook), next, err
		})
}

func (s *webhookService) getWebhook(ctx context.Context, _ *call, in *named) (wire.Webhook, error) {
	webhook, err := s.store.Webhooks.Get(ctx, in.Name)
	return showWebhook(webhook), err
}

func (s *webhookService) deleteWebhook(ctx context.Context, c *call, in *named) (*noContent, error) {
	_, err := onceAnswered(ctx, s.service, c, func() (stored.Webhook, error) {
		return stored.Webhook{}, s.store.Webhooks.Delete(ctx, c.asCaller(), in.Name)
	})
	return nil, err
}

func (s *webhookService) testWebhook(ctx context.Context, c *call, in *named) (wire.WebhookTestResult, error) {
	endpoint, err := s.store.Webhooks.BeginTest(ctx, c.asCaller(), in.Name)
	if err == nil {
		// Like a host, a receiver may not answer, and must not keep the caller's other requests from running.
		err = c.AwaitHost(ctx)
	}
	if err != nil {
		return wire.WebhookTestResult{}, err
	}
	message, began := webhooks.TestMessage(in.Name, c.Label()), time.Now()
	answer := s.client.Send(ctx, endpoint, message)
	result := wire.WebhookTestResult{
		Delivered: answer.Problem == "", MessageID: message.ID, Status: answer.Status, Error: answer.Problem,
		Seconds: time.Since(began).Seconds(),
	}
	if !result.Delivered {
		return result, ctx.Err()
	}
	if err := c.Run(ctx); err != nil {
		return result, err
	}
	return result, s.store.Webhooks.PassTest(ctx, c.asCaller(), in.Name, endpoint)
}

func (s *webhookService) rotateSecret(
	ctx context.Context, c *call, in *namedWith[*wire.WebhookRotation],
) (wire.Webhook, error) {
	overlap := defaultSecretOverlap
	if in.Body != nil && in.Body.Overlap != "" {
		var err error
		if overlap, err = time.ParseDuration(in.Body.Overlap); err != nil || overlap < 0 || overlap > maxSecretOverlap {
			return wire.Webhook{}, problem.Invalid("overlap",
				fmt.Sprintf("must be a length of time from 0s to %.0fh, such as 24h", maxSecretOverlap.Hours()))
		}
	}
	webhook, err := onceAnswered(ctx, s.service, c, func() (stored.Webhook, error) {
		return s.store.Webhooks.RotateSecret(ctx, c.asCaller(), in.Name, overlap)
	})
	return showWebhook(webhook), err
}
