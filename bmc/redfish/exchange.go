package redfish

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"syscall"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

const (
	// maxReplyBytes bounds the body of a BMC's reply.
	maxReplyBytes = 4 << 20
	maxRedirects  = 3
)

type request struct {
	method, path string
	header       map[string]string
	body         []byte
	// upload opens a body that is streamed, and that has no time limit but the context's.
	upload func() (*upload, *failure)
	// changesMachine is true of a request that must never be repeated unawares.
	changesMachine bool
	// setsPassword is true of a request that may be carried out and still get a 401.
	setsPassword bool
}

func jsonRequest[T any](method, path string, payload T) request {
	body, _ := json.Marshal(payload) // Payloads are structs of strings.
	return request{method: method, path: path, body: body, changesMachine: true}
}

func (r request) with(name, value string) request {
	header := map[string]string{name: value}
	maps.Copy(header, r.header)
	r.header = header
	return r
}

type reply struct {
	path   string // after redirects
	status int
	header http.Header
	body   []byte
}

// exchange sends a request as it is, and follows redirects that stay on the BMC.
func (v *conversation) exchange(r request) (*reply, *failure) {
	for range maxRedirects + 1 {
		answer, f := v.roundTrip(r)
		if f != nil {
			return nil, f
		}
		if v.echoes != nil {
			answer.hideEchoes(v.echoes)
		}
		switch {
		case answer.status/100 == 2:
			if f := v.refusalUnderSuccess(r, answer); f != nil {
				return nil, f
			}
			return answer, nil
		case answer.status/100 != 3 || answer.header.Get("Location") == "":
			return nil, v.refusal(r, answer)
		case r.changesMachine && (answer.status == http.StatusFound || answer.status == http.StatusSeeOther):
			// These two may mean "done; now look here".
			f := fail(driver.Temporary, "the BMC answered %s %s with a redirect, so its outcome is unknown", r.method,
				v.quote(r.path))
			f.Unanswered = true
			return nil, f
		}
		if r.path, f = v.resolve(answer.header.Get("Location")); f != nil {
			return nil, f
		}
	}
	return nil, fail(driver.Refused,
		"the BMC redirects %s more than %d times; check that the address is that of a Redfish service", v.quote(r.path),
		maxRedirects)
}

func (v *conversation) roundTrip(r request) (*reply, *failure) {
	leave, f := v.takePermit(r)
	if f != nil {
		return nil, f
	}
	defer leave()
	ctx, cancel := context.WithCancelCause(v.ctx)
	defer cancel(nil)
	trip := &trip{conversation: v, transport: v.client.transports[routeFor(v.access, r.changesMachine)]}
	var image *upload
	if r.upload == nil {
		trip.limit = time.AfterFunc(v.client.timeout, func() { cancel(errTimedOut) })
		defer trip.limit.Stop()
	} else {
		if image, f = r.upload(); f != nil {
			return nil, f
		}
		defer image.close()
	}

	began := time.Now()
	answer, err := trip.run(ctx, r, image)
	switch {
	case trip.newPin != "":
		return nil, v.pinChanged(trip.newPin)
	case err == nil:
		if image == nil {
			v.service.noteReply(time.Since(began))
			v.replies.answered(time.Since(began))
		}
		return answer, nil
	case image != nil && image.broken() != nil:
		return nil, image.broken()
	}
	if errors.Is(context.Cause(ctx), errTimedOut) {
		err = errTimedOut
	}
	if isTimeout(err) && ended(v.ctx) == nil {
		v.service.noteSilence()
		v.replies.timedOut()
	}
	f = v.transportFailure(r, err)
	f.left, f.Unanswered = trip.left, trip.left && r.changesMachine
	return nil, f
}

// trip is one request on its way. It goes to the transport directly, since an http.Client would follow
// a redirect to any host.
type trip struct {
	*conversation
	transport *http.Transport
	// limit starts again once there is a connection, since a slow BMC is slow at the handshake too.
	// An upload has none.
	limit *time.Timer

	left   bool
	newPin string
}

var (
	errReplyTooLarge = errors.New("the reply is too large")
	errTimedOut      = errors.New("the request ran out of time")
)

func isTimeout(err error) bool {
	network, isNetwork := errors.AsType[net.Error](err)
	return errors.Is(err, errTimedOut) || isNetwork && network.Timeout()
}

func isDropped(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) ||
		errors.Is(err, syscall.EPIPE)
}

func (t *trip) newRequest(ctx context.Context, r request, image *upload) (*http.Request, error) {
	out, err := http.NewRequestWithContext(ctx, r.method, t.access.Address+r.path, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	out.Header = http.Header{
		"Accept": {"application/json"}, "Odata-Version": {"4.0"}, "User-Agent": {"Reeve"},
		// Without this header, HTTP lets a server choose any encoding.
		"Accept-Encoding": {"identity"},
	}
	for name, value := range r.header {
		out.Header.Set(name, value)
	}
	if image != nil {
		out.Body, out.GetBody, out.ContentLength = io.NopCloser(image), nil, image.length
		out.Header.Set("Content-Type", image.contentType)
	} else if r.body != nil {
		out.Header.Set("Content-Type", "application/json")
	}
	return out, nil
}

func (t *trip) run(ctx context.Context, r request, image *upload) (*reply, error) {
	select {
	case t.service.requests <- struct{}{}:
		defer func() { <-t.service.requests }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	ctx = context.WithValue(ctx, ticketKey{}, &t.service.ticket)
	out, err := t.newRequest(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(info httptrace.GotConnInfo) { t.connected(ctx, info) },
	}), r, image)
	if err != nil {
		return nil, err
	}
	response, err := t.transport.RoundTrip(out)
	if err != nil {
		// A late request fails on the connection that was closed to stop it, which is not the cause.
		return nil, cmp.Or(ended(t.ctx), ctx.Err(), err)
	}
	defer response.Body.Close()
	var body bytes.Buffer
	body.Grow(int(min(max(response.ContentLength, 0), 64<<10)) + bytes.MinRead)
	if _, err = body.ReadFrom(io.LimitReader(response.Body, maxReplyBytes+1)); body.Len() > maxReplyBytes {
		err = errReplyTooLarge
	}
	if err != nil {
		// The status alone is a definite answer, except to a read that succeeded.
		if r.method == http.MethodGet && response.StatusCode/100 == 2 {
			return nil, err
		}
		body.Reset()
	}
	return &reply{path: r.path, status: response.StatusCode, header: response.Header, body: body.Bytes()}, nil
}

// connected runs before net/http writes the request, so closing the connection here keeps it from leaving.
func (t *trip) connected(ctx context.Context, info httptrace.GotConnInfo) {
	if !t.admits(ctx, info) {
		_ = info.Conn.Close()
		return
	}
	t.left, t.peer = true, info.Conn.RemoteAddr()
	if t.limit != nil {
		t.limit.Reset(t.client.timeout)
	}
}

// ended is ctx.Err, but also reads the clock: after a freeze of the process, the context's timer
// may not have fired yet.
func ended(ctx context.Context) error {
	if deadline, limited := ctx.Deadline(); limited && !time.Now().Before(deadline) {
		return context.DeadlineExceeded
	}
	return ctx.Err()
}

// admits is the last check before a request's first byte. It asks the call's own context too, whose
// Err may know more than a derived one hears of, such as that a lease has run out.
func (t *trip) admits(ctx context.Context, info httptrace.GotConnInfo) bool {
	if ended(t.ctx) != nil || ctx.Err() != nil {
		return false
	}
	if t.access.TLS != spec.TLSFirstUse {
		return true
	}
	pin := pinOf(info.Conn)
	t.service.mu.Lock()
	if !info.Reused {
		t.service.pin = pin
	}
	outdated := pin != t.service.pin
	t.service.mu.Unlock()
	switch {
	case outdated:
		return false
	case t.access.Pin == "":
		t.access.Pin = pin
	case pin != "" && pin != t.access.Pin:
		t.newPin = pin
		return false
	}
	return true
}
