package webhooks

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"example.com/reeve/actors/spec"
	stored "example.com/reeve/persistence/webhooks"
)

const (
	// RequestTimeout bounds one try, from the look-up of the name to the end of the answer.
	RequestTimeout = 15 * time.Second
	// maxAnswerBytes bounds an answer's headers, and apart from them its body.
	maxAnswerBytes = 64 << 10
)

// Client signs messages and posts them.
type Client struct {
	// An http.Client would follow redirects, and quote the URL in its errors.
	transport *http.Transport
	userAgent string
}

// NewClient makes a client that takes its proxy and its trusted certificates from the process's environment.
func NewClient(version string) *Client {
	return &Client{userAgent: "Reeve/" + version, transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Control: checkDial}).DialContext,
		TLSHandshakeTimeout: RequestTimeout, MaxResponseHeaderBytes: maxAnswerBytes, DisableCompression: true,
		MaxIdleConns: stored.MaxWebhooks, MaxIdleConnsPerHost: stored.MaxWebhooks, IdleConnTimeout: 30 * time.Second,
	}}
}

// Close ends the connections that are not in use.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Answer is how one try has ended.
type Answer struct {
	// Status is zero if the receiver has not answered.
	Status int
	// Problem is empty if the receiver has taken the message. It has none of the URL's secrets, and so none of the
	// receiver's own words, which may repeat them.
	Problem    string
	RetryAfter time.Duration
}

// Send makes one try.
func (c *Client) Send(ctx context.Context, to stored.Endpoint, message Message) Answer {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	request, err := c.signedRequest(ctx, to, message)
	if err != nil {
		return Answer{Problem: stored.ErrDamaged.Message}
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return Answer{Problem: describeError(err)}
	}
	defer response.Body.Close()
	// The status is the answer. The body is read only so that the connection can be used again. After a 101 it is the
	// connection itself, which no context ends.
	if response.StatusCode != http.StatusSwitchingProtocols {
		_, _ = io.CopyN(io.Discard, response.Body, maxAnswerBytes)
	}
	return Answer{
		Status: response.StatusCode, Problem: describeStatus(response.StatusCode),
		RetryAfter: parseRetryAfter(response.Header.Get("Retry-After"), time.Now()),
	}
}

func (c *Client) signedRequest(ctx context.Context, to stored.Endpoint, message Message) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(to.URL), bytes.NewReader(message.Body))
	if err != nil {
		return nil, err
	}
	now := time.Now()
	var signatures []string
	for _, secret := range []spec.Secret{to.Secret, to.PreviousSecret} {
		if secret == "" {
			continue
		}
		signer, err := standardwebhooks.NewWebhook(string(secret))
		if err != nil {
			return nil, err
		}
		signature, err := signer.Sign(message.ID, now, message.Body)
		if err != nil {
			return nil, err
		}
		signatures = append(signatures, signature)
	}
	request.Header.Set(standardwebhooks.HeaderWebhookID, message.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", c.userAgent)
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	return request, nil
}

// describeStatus is empty for a success.
func describeStatus(status int) string {
	answered := strings.TrimSpace(fmt.Sprint("the receiver answered ", status, " ", http.StatusText(status)))
	switch {
	case status/100 == 2:
		return ""
	case status/100 == 3:
		return answered + ", and no redirect is followed; give the webhook the final URL"
	case status == http.StatusGone:
		return answered + ", which asks for no more messages"
	}
	return answered
}

// describeError passes on only the errors that are known to quote nothing of the request or the answer.
func describeError(err error) string {
	const shown = 300
	network, ofNetwork := errors.AsType[*net.OpError](err)
	certificate, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	timeout, canTimeOut := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, errForbiddenAddress):
		return "the receiver was not called: " + errForbiddenAddress.Error()
	case canTimeOut && timeout.Timeout():
		return fmt.Sprintf("the receiver did not answer within %s", RequestTimeout)
	case untrusted:
		return "the receiver's certificate is not trusted: " + spec.Printable(certificate.Err.Error(), shown)
	case notTLS:
		return "the receiver does not speak TLS; check the URL's scheme and port"
	case ofNetwork:
		return "the connection to the receiver failed: " + spec.Printable(network.Error(), shown)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "the receiver closed the connection without an answer"
	}
	return fmt.Sprintf("the receiver, or a proxy before it, gave no HTTP answer with headers of at most %d KiB",
		maxAnswerBytes>>10)
}
