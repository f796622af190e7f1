package client

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"example.com/reeve/api/textfile"
	"example.com/reeve/api/wire"
)

// Options say which server to talk to.
type Options struct {
	// Server is a URL such as https://reeve.example:8470. Without a scheme it is HTTP.
	Server, Token string
	// CAFile holds the PEM certificates to trust in place of the system's.
	CAFile string
	// RetryFor is how long a call is repeated while the server is busy or away. Zero means
	// [DefaultRetryFor], and a negative value no repeats.
	RetryFor time.Duration
}

// DefaultRetryFor outlasts a node's takeover.
const DefaultRetryFor = 30 * time.Second

// Client talks to one server. It is safe for concurrent use.
type Client struct {
	server, token string
	retryFor      time.Duration
	http          *http.Client
}

// New checks the options. It sends nothing.
func New(options Options) (*Client, error) {
	server := strings.TrimRight(options.Server, "/")
	if !strings.Contains(server, "://") {
		server = "http://" + server
	}
	parsed, err := url.Parse(server)
	if err != nil || parsed.Host == "" || parsed.User != nil || parsed.RawQuery != "" ||
		parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("the server is not a URL such as https://reeve.example:8470")
	}
	const connectTimeout, idleConnections = 10 * time.Second, 64
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout, MaxIdleConnsPerHost: idleConnections, IdleConnTimeout: 30 * time.Second,
		ForceAttemptHTTP2: true, ExpectContinueTimeout: time.Second,
	}
	if options.CAFile != "" {
		if transport.TLSClientConfig, err = tlsConfigFor(options.CAFile); err != nil {
			return nil, err
		}
	}
	if options.RetryFor == 0 {
		options.RetryFor = DefaultRetryFor
	}
	return &Client{
		server: strings.TrimSuffix(server, wire.BasePath), token: strings.TrimSpace(options.Token),
		retryFor: options.RetryFor,
		// The API never redirects, and following one would turn a change into a GET that seems to succeed.
		http: &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error {
			return http.ErrUseLastResponse
		}},
	}, nil
}

func tlsConfigFor(caFile string) (*tls.Config, error) {
	pem, err := textfile.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("reading the CA file: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("the CA file %s holds no PEM certificate", caFile)
	}
	return &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}, nil
}

// Server is the URL that the client talks to.
func (c *Client) Server() string { return c.server }

// Close ends the connections that are kept for the next call.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// CodeOf gives the code of a refusal, and nothing for any other error.
func CodeOf(err error) wire.Code {
	if problem, ok := errors.AsType[*wire.Problem](err); ok {
		return problem.Code
	}
	return ""
}

// UnreachableError is a call that got no answer.
type UnreachableError struct {
	Server string
	Err    error
}

func (e *UnreachableError) Error() string {
	return fmt.Sprintf("no answer from %s: %v", e.Server, e.Err)
}
func (e *UnreachableError) Unwrap() error { return e.Err }
