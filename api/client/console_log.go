package client

import (
	"context"
	"net/http"
)

// plainText is an answer that is not JSON.
type plainText string

// HostConsoleLog gives what has been recorded of a host's serial console, as lines.
func (c *Client) HostConsoleLog(ctx context.Context, name string) (string, error) {
	return c.consoleLog(ctx, at("/hosts", name, "/console-log"))
}

// InstanceConsoleLog gives the part of its host's recording that belongs to an instance.
func (c *Client) InstanceConsoleLog(ctx context.Context, id string) (string, error) {
	return c.consoleLog(ctx, at("/instances", id, "/console-log"))
}

func (c *Client) consoleLog(ctx context.Context, path string) (string, error) {
	text, err := call[plainText](ctx, c, request{method: http.MethodGet, path: path})
	return string(text), err
}
