package client

import (
	"context"
	"net/http"

	"example.com/reeve/api/wire"
)

const webhooks = "/webhooks"

// PutWebhook adds a webhook and gives it with its secret, or replaces the URL and the kinds of one.
func (c *Client) PutWebhook(ctx context.Context, name string, fields wire.WebhookFields) (wire.Webhook, error) {
	return call[wire.Webhook](ctx, c, request{
		method: http.MethodPut, path: at(webhooks, name, ""), body: fields, keyed: true,
	})
}

// Webhooks lists the webhooks.
func (c *Client) Webhooks(ctx context.Context) (wire.List[wire.Webhook], error) {
	return list[wire.Webhook](ctx, c, webhooks, nil, 0)
}

// Webhook reads one webhook.
func (c *Client) Webhook(ctx context.Context, name string) (wire.Webhook, error) {
	return call[wire.Webhook](ctx, c, request{method: http.MethodGet, path: at(webhooks, name, "")})
}

// TestWebhook has a test message sent. That the receiver does not take it is a result, and no error.
func (c *Client) TestWebhook(ctx context.Context, name string) (wire.WebhookTestResult, error) {
	return call[wire.WebhookTestResult](ctx, c, request{method: http.MethodPost, path: at(webhooks, name, "/test")})
}

// RotateWebhookSecret gives the webhook with a new secret.
func (c *Client) RotateWebhookSecret(
	ctx context.Context, name string, rotation wire.WebhookRotation,
) (wire.Webhook, error) {
	return call[wire.Webhook](ctx, c, request{
		method: http.MethodPost, path: at(webhooks, name, "/rotate"), body: rotation, keyed: true,
	})
}

// DeleteWebhook removes a webhook.
func (c *Client) DeleteWebhook(ctx context.Context, name string) error {
	return do(ctx, c, request{method: http.MethodDelete, path: at(webhooks, name, ""), keyed: true})
}
