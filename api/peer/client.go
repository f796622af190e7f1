package peer

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/spec"
)

// Client forwards envelopes, within a number of connections to all nodes together.
type Client struct {
	key       key
	transport *http.Transport
	// These have an element for each envelope under way. A terminal keeps a connection busy while it waits for output, so
	// terminals have slots of their own.
	slots, terminalSlots chan struct{}
}

// NewClient lets half of the connections carry envelopes, a quarter those of terminals, and a quarter be idle.
func NewClient(secretKey string, maxConnections int) *Client {
	quarter := max(maxConnections/4, 1)
	transport := &http.Transport{
		MaxIdleConns:        quarter,
		DialContext:         (&net.Dialer{Timeout: 2 * time.Second}).DialContext,
		MaxIdleConnsPerHost: 256,
		IdleConnTimeout:     30 * time.Second,
		// Longer than any caller waits, so that an envelope is never sent unasked.
		ExpectContinueTimeout: time.Hour,
		// The seal proves who is at the other end, and a node's certificate names the site, not the node.
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
	}
	return &Client{
		key: key(secretKey), transport: transport,
		slots: make(chan struct{}, maxConnections/2), terminalSlots: make(chan struct{}, quarter),
	}
}

// Close drops idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Forward waits for a connection, and takes an envelope to another node, once.
func (c *Client) Forward(ctx context.Context, nodeURL string, envelope *actors.Envelope) (actors.Reply, error) {
	slots := c.slots
	if envelope.Kind == actors.KindConsole {
		slots = c.terminalSlots
	}
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
		return c.post(ctx, nodeURL, envelope)
	case <-ctx.Done():
		return actors.Reply{}, actors.ErrOverloaded
	}
}

// post sends the envelope only when the other node's handler asks for it. A node that stops closes its idle
// connections, and an envelope that was written to one just then could be neither repeated nor called done.
func (c *Client) post(ctx context.Context, nodeURL string, envelope *actors.Envelope) (actors.Reply, error) {
	request, err := newRequest(envelope)
	if err != nil {
		return actors.Reply{}, fmt.Errorf("encoding an envelope: %w", err)
	}
	id := rand.Text()
	sealed, err := seal(c.key, id, requestLabel, request)
	if err != nil {
		return actors.Reply{}, fmt.Errorf("sealing an envelope: %w", err)
	}
	outgoing := &withdrawableBody{sealed: bytes.NewReader(sealed)}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(nodeURL, "/")+request.path(), outgoing)
	if err != nil {
		return actors.Reply{}, fmt.Errorf("its advertise_url is unusable: %w", err)
	}
	post.ContentLength = int64(len(sealed))
	post.Header.Set(idHeader, id)
	post.Header.Set("Expect", "100-continue")
	reply, err := c.transport.RoundTrip(post)
	if err != nil && outgoing.withdraw() {
		return actors.Reply{}, actors.ErrMoved
	}
	if err != nil {
		return actors.Reply{}, actors.ErrUnavailable
	}
	defer func() { _ = reply.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxPayloadBytes))
	if err != nil {
		return actors.Reply{}, actors.ErrUnavailable
	}
	if reply.StatusCode == http.StatusRequestTimeout {
		return actors.Reply{}, actors.ErrMoved
	}
	if reply.StatusCode == http.StatusNotFound && request.path() == versionedPath {
		return actors.Reply{Err: actors.ErrOtherRelease}, nil
	}
	if reply.StatusCode != http.StatusOK {
		return actors.Reply{}, fmt.Errorf("HTTP %d: %s", reply.StatusCode, spec.Printable(string(body), 200))
	}
	opened, err := open[response](c.key, id, responseLabel, body)
	if err != nil {
		return actors.Reply{}, fmt.Errorf("its answer is unusable: %w", err)
	}
	return opened.reply()
}
