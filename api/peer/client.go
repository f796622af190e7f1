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

// Client forwards envelopes.
type Client struct {
	key       key
	transport *http.Transport
}

// NewClient makes the client of one node.
func NewClient(secretKey string) *Client {
	return &Client{key: key(secretKey), transport: &http.Transport{
		DialContext:         (&net.Dialer{Timeout: 2 * time.Second}).DialContext,
		MaxIdleConnsPerHost: 256,
		IdleConnTimeout:     30 * time.Second,
		// Longer than any caller waits, so that an envelope is never sent unasked.
		ExpectContinueTimeout: time.Hour,
		// The seal proves who is at the other end, and a node's certificate names the site, not the node.
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
	}}
}

// Close drops idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Forward takes an envelope to another node, once. It sends it only when that node's handler asks for
// it: a node that stops closes its kept connections, and an envelope that was written to one just
// then could be neither repeated nor called done.
func (c *Client) Forward(ctx context.Context, nodeURL string, envelope *actors.Envelope) (actors.Reply, error) {
	request, err := newRequest(envelope)
	if err != nil {
		return actors.Reply{}, fmt.Errorf("encoding an envelope: %w", err)
	}
	id := rand.Text()
	sealed, err := seal(c.key, id, outward, request)
	if err != nil {
		return actors.Reply{}, fmt.Errorf("sealing an envelope: %w", err)
	}
	outgoing := &parcel{sealed: bytes.NewReader(sealed)}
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
	opened, err := open[response](c.key, id, homeward, body)
	if err != nil {
		return actors.Reply{}, fmt.Errorf("its answer is unusable: %w", err)
	}
	return opened.reply()
}
