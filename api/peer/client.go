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
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
)

// Client forwards errands.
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
		// The envelope proves who is at the other end, and a node's certificate names the site, not the node.
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
	}}
}

// Close drops idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Forward takes an errand to another node, once.
func (c *Client) Forward(ctx context.Context, nodeURL string, errand *actors.Errand) (actors.Answer, error) {
	id := rand.Text()
	sealed, err := seal(c.key, id, outward, &request{SentAt: time.Now(), Errand: errand})
	if err != nil {
		return actors.Answer{}, fmt.Errorf("encoding an errand: %w", err)
	}
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(nodeURL, "/")+Path, bytes.NewReader(sealed))
	if err != nil {
		return actors.Answer{}, fmt.Errorf("its advertise_url is unusable: %w", err)
	}
	post.Header.Set(idHeader, id)
	reply, err := c.transport.RoundTrip(post)
	if err != nil && !connected.Load() {
		return actors.Answer{}, actors.ErrMoved
	}
	if err != nil {
		return actors.Answer{}, actors.ErrUnavailable
	}
	defer func() { _ = reply.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxEnvelopeBytes))
	if err != nil {
		return actors.Answer{}, actors.ErrUnavailable
	}
	if reply.StatusCode != http.StatusOK {
		return actors.Answer{}, fmt.Errorf("HTTP %d: %s", reply.StatusCode, lifecycle.Printable(string(body), 200))
	}
	opened, err := open[response](c.key, id, homeward, body)
	if err != nil {
		return actors.Answer{}, fmt.Errorf("its answer is unusable: %w", err)
	}
	return opened.answer(), nil
}
