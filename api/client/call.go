package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"example.com/reeve/api/wire"
)

// request is one call, which may be sent several times.
type request struct {
	method, path string
	query        url.Values
	header       http.Header
	// body is sent as JSON, unless upload gives the body.
	body   any
	upload func() (body io.Reader, size int64)
	// keyed adds an Idempotency-Key, and repeatable says that the request is safe to repeat without one.
	keyed, repeatable bool
	// timeout bounds one try, where that is not answerTimeout.
	timeout time.Duration
}

const answerTimeout = 2 * time.Minute

type keyInContext struct{}

// WithIdempotencyKey has a call use this key in place of a random one, so that another process can repeat it.
func WithIdempotencyKey(ctx context.Context, key string) context.Context {
	return context.WithValue(ctx, keyInContext{}, key)
}

// at joins a collection, the name of one of its members, and what follows it.
func at(collection, name, rest string) string {
	// An empty name must not reach the route of the whole collection.
	return collection + "/" + cmp.Or(url.PathEscape(name), "%20") + rest
}

// call sends a request until it is answered, and decodes the answer.
func call[T any](ctx context.Context, c *Client, r request) (T, error) {
	var answer T
	r.header = r.header.Clone()
	if r.header == nil {
		r.header = http.Header{}
	}
	r.addPrecondition(ctx)
	if r.keyed {
		key, _ := ctx.Value(keyInContext{}).(string)
		r.header.Set("Idempotency-Key", cmp.Or(key, rand.Text()))
	}
	if r.body != nil {
		body, err := json.Marshal(r.body)
		if err != nil {
			return answer, fmt.Errorf("encoding the request: %w", err)
		}
		r.header.Set("Content-Type", "application/json")
		r.upload = func() (io.Reader, int64) { return bytes.NewReader(body), int64(len(body)) }
	}
	retry := retrier{
		client: c, repeatable: r.keyed || r.repeatable || r.method == http.MethodGet || r.method == http.MethodPut,
	}
	for {
		err := c.try(ctx, &r, &answer)
		if err == nil {
			return answer, nil
		}
		if err := retry.after(ctx, err); err != nil {
			return *new(T), err
		}
	}
}

// do is a call whose answer has no body.
func do(ctx context.Context, c *Client, r request) error {
	_, err := call[struct{}](ctx, c, r)
	return err
}

func (c *Client) try(ctx context.Context, r *request, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(r.timeout, answerTimeout))
	defer cancel()
	response, err := c.open(ctx, r)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return &UnreachableError{c.server, err}
	}
	if text, wanted := answer.(*plainText); wanted {
		if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/plain") {
			return fmt.Errorf("%s did not answer in plain text; check that this is the API's address", c.server)
		}
		*text = plainText(body)
		return nil
	}
	if response.StatusCode != http.StatusNoContent && json.Unmarshal(body, answer) != nil {
		return fmt.Errorf("%s did not answer in Reeve's JSON; check that this is the API's address", c.server)
	}
	return nil
}

// open sends a request once, and gives the response only if it is a success.
func (c *Client) open(ctx context.Context, r *request) (*http.Response, error) {
	address := c.server + wire.BasePath + r.path
	if len(r.query) > 0 {
		address += "?" + r.query.Encode()
	}
	outgoing, err := http.NewRequestWithContext(ctx, r.method, address, nil)
	if err != nil {
		return nil, fmt.Errorf("making the request: %w", err)
	}
	if r.header != nil {
		outgoing.Header = r.header.Clone()
	}
	if r.upload != nil {
		body, size := r.upload()
		outgoing.Body, outgoing.ContentLength = io.NopCloser(body), size
	}
	if c.token != "" {
		outgoing.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(outgoing)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, &UnreachableError{c.server, failure.Err}
	}
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	defer func() { _ = response.Body.Close() }()
	return nil, c.refusal(response)
}

// refusal is a problem, with the pause that the server asked for.
type refusal struct {
	*wire.Problem
	retryAfter time.Duration
}

func (r refusal) Unwrap() error { return r.Problem }

func (c *Client) refusal(response *http.Response) error {
	const maxProblemBytes = 32 << 20
	problem := &wire.Problem{}
	if json.NewDecoder(io.LimitReader(response.Body, maxProblemBytes)).Decode(problem) != nil || problem.Code == "" {
		problem = &wire.Problem{Title: http.StatusText(response.StatusCode), Detail: fmt.Sprintf(
			"%s answered %d, and not in Reeve's words; check that this is the API's address and scheme", c.server,
			response.StatusCode)}
	}
	problem.Status = response.StatusCode
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	return refusal{problem, time.Duration(seconds) * time.Second}
}
