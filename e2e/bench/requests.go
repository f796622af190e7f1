//go:build bench

package main

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"example.com/reeve/api/wire"
)

// request is built once and sent by hand, so that sending it costs little, and an answer is seen even if it comes
// before the body has been read.
type request struct {
	address, method, path, token string
	contentType                  string
	body                         []byte
	// keyed gives each sending a new Idempotency-Key.
	keyed bool
	// streamed is for an answer without an end: it counts as whole after that many bytes, and stays open.
	streamed int64
	// timeout replaces the minute in which the answer must be whole.
	timeout time.Duration
}

// request is for a path of the API. A body that is not nil is sent as JSON.
func (s *site) request(token, method, path string, body any) request {
	r := request{address: s.Settings["api_listen"], method: method, path: wire.BasePath + path, token: token}
	if body != nil {
		r.contentType, r.body = "application/json", got(json.Marshal(body))
	}
	return r
}

func (s *site) bootRequest(method, path string) request {
	return request{address: s.Settings["boot_listen"], method: method, path: path}
}

func (r request) withKey() request {
	r.keyed = true
	return r
}

func (r request) head() []byte {
	head := fmt.Appendf(nil, "%s %s HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n", r.method, r.path, r.address,
		len(r.body))
	if r.token != "" {
		head = fmt.Appendf(head, "Authorization: Bearer %s\r\n", r.token)
	}
	if r.contentType != "" {
		head = fmt.Appendf(head, "Content-Type: %s\r\n", r.contentType)
	}
	if r.keyed {
		head = fmt.Appendf(head, "Idempotency-Key: %s\r\n", rand.Text())
	}
	return append(head, "\r\n"...)
}

// unanswered is the status of a request whose answer did not come, or not whole.
const unanswered = 0

type reply struct {
	status int
	took   time.Duration
	// uploaded is the body, if all of it was sent before the answer began.
	uploaded []byte
	// cause is the start of a refusal, or the reason that there was no answer.
	cause string
}

func (r reply) accepted() bool { return r.status/100 == 2 }

func (r reply) refused() bool { return r.status/100 == 4 || r.status == busy }

// caller sends requests one after another, and keeps its connection while the server does.
type caller struct {
	conn   net.Conn
	reader *bufio.Reader
	forget func() bool
}

func (c *caller) hangUp() {
	if c.conn != nil {
		c.forget()
		_ = c.conn.Close()
		c.conn = nil
	}
}

// send leaves the connection open until hangUp, or the end of ctx.
func (c *caller) send(ctx context.Context, r request) (answer reply) {
	began := time.Now()
	if err := c.exchange(ctx, r, &answer); err != nil {
		c.hangUp()
		answer.status, answer.cause = unanswered, err.Error()
	}
	answer.took = time.Since(began)
	return answer
}

func (c *caller) exchange(ctx context.Context, r request, answer *reply) error {
	deadline := time.Now().Add(cmp.Or(r.timeout, time.Minute))
	if c.conn == nil {
		conn, err := (&net.Dialer{Deadline: deadline}).DialContext(ctx, "tcp", r.address)
		if err != nil {
			return err
		}
		c.conn, c.reader = conn, bufio.NewReader(conn)
		c.forget = context.AfterFunc(ctx, func() { _ = conn.Close() })
	}
	conn, written := c.conn, make(chan error, 1)
	_ = conn.SetDeadline(deadline)
	go func() {
		_, err := (&net.Buffers{r.head(), r.body}).WriteTo(conn)
		written <- err
	}()
	response, err := http.ReadResponse(c.reader, nil) //nolint:bodyclose // Close would read a stream to its end.
	if err != nil {
		return err
	}
	whole := len(r.body) == 0 || len(written) == 1 && <-written == nil
	if answer.status = response.StatusCode; whole {
		answer.uploaded = r.body
	}
	if !answer.accepted() {
		start, _ := io.ReadAll(io.LimitReader(response.Body, 400)) // An error shows again in the next read.
		answer.cause = strings.TrimSpace(string(start))
	} else if r.streamed > 0 {
		_, err = io.CopyN(io.Discard, response.Body, r.streamed)
		return err
	}
	if _, err = io.Copy(io.Discard, response.Body); response.Close || !whole {
		c.hangUp()
	}
	return err
}

// sendOne uses a new connection.
func sendOne(ctx context.Context, r request) reply {
	var c caller
	defer c.hangUp()
	return c.send(ctx, r)
}

func sendAtOnce(ctx context.Context, requests []request) []reply {
	replies := make([]reply, len(requests))
	var callers sync.WaitGroup
	for i, r := range requests {
		callers.Go(func() { replies[i] = sendOne(ctx, r) })
	}
	callers.Wait()
	return replies
}

func numbered[T any](n int, build func(i int) T) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = build(i)
	}
	return all
}
