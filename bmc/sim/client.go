package sim

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"
)

const (
	requestTimeout = 30 * time.Second
	maxDownload    = 4 << 20
)

// loopbackClient keeps a script or image URI meant for real machines from reaching real servers.
var loopbackClient = &http.Client{Transport: &http.Transport{
	DialContext:         dialLoopback,
	MaxIdleConnsPerHost: 256,
	IdleConnTimeout:     5 * time.Second,
}}

// Reaches reports whether a machine with the default client can reach host.
func Reaches(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return host == "localhost" || ip.IsLoopback()
}

func dialLoopback(ctx context.Context, network, address string) (net.Conn, error) {
	if host, _, _ := net.SplitHostPort(address); !Reaches(host) {
		return nil, fmt.Errorf("a simulated machine reaches only loopback, not %s", address)
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

// request is a call by the machine's OS or BMC. The lock must not be held.
func (m *Machine) request(ctx context.Context, method, url, form string) ([]byte, error) {
	body, err := m.exchange(ctx, method, url, "application/x-www-form-urlencoded", form)
	if err != nil {
		return nil, err
	}
	return body, nil
}

// exchange gives the body of a refusal too.
func (m *Machine) exchange(ctx context.Context, method, url, contentType, content string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(content))
	if err != nil {
		return nil, err
	}
	if content != "" {
		req.Header.Set("Content-Type", contentType)
	}
	resp, err := m.config.Client.Do(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxDownload))
	if resp.StatusCode >= http.StatusMultipleChoices {
		return body, statusError(resp.StatusCode)
	}
	return body, err
}

type statusError int

func (s statusError) Error() string { return fmt.Sprintf("HTTP %d", int(s)) }

// refuses is true of an answer that a repeat would not change.
func (s statusError) refuses() bool {
	return s/100 == 4 && s != http.StatusRequestTimeout && s != http.StatusTooManyRequests
}

// sleep reports whether all of d passed.
func sleep(ctx context.Context, d time.Duration) bool {
	if d <= 0 {
		return ctx.Err() == nil
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
