package api

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"example.com/reeve/api/admission"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
)

const (
	// maxBodyBytes holds a script, user data and a network config at their limits, escaped as JSON.
	maxBodyBytes = 4 << 20
	// maxBodyValues is far above any real request. Each value costs much more memory than its bytes.
	maxBodyValues = 4096
)

func bodyTooLarge(limit int64) *problem.Error {
	return problem.ForField(wire.CodeTooLarge, "body", fmt.Sprintf("is larger than the limit of %d MiB", limit>>20))
}

// bufferJSON reads the body for huma. It is charged for what is announced, or else as it arrives.
func (c *call) bufferJSON() ([]byte, error) {
	c.readWithin(requestTimeout)
	announced := int(max(c.request.ContentLength, 0))
	if err := c.TakeMemory(announced); err != nil {
		return nil, err
	}
	body := bytes.NewBuffer(make([]byte, 0, announced+bytes.MinRead))
	for more := true; more; {
		_, err := io.CopyN(body, c.request.Body, admission.BytesPerUnit)
		switch more = err == nil; {
		case body.Len() > maxBodyBytes:
			return nil, bodyTooLarge(maxBodyBytes)
		case more && announced == 0:
			// A buffer that grows takes up to twice its content.
			if err := c.TakeMemory(2 * admission.BytesPerUnit); err != nil {
				return nil, err
			}
		case !more && !errors.Is(err, io.EOF):
			return nil, unreadBody(err)
		}
	}
	if countValues(body.Bytes()) > maxBodyValues {
		return nil,
			problem.ForField(wire.CodeTooLarge, "body", fmt.Sprintf("has more than the limit of %d values", maxBodyValues))
	}
	c.request.Body = io.NopCloser(body)
	// These routes take only JSON, and curl calls whatever it posts a form.
	c.request.Header.Set("Content-Type", jsonType)
	return body.Bytes(), nil
}

func unreadBody(err error) *problem.Error {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return problem.New(wire.CodeTimeout, "the body did not arrive in time; send it again")
	}
	return problem.New(wire.CodeMalformed, "the body was cut short; send it again")
}

// countValues counts the members and elements of JSON, give or take one for each list or object.
func countValues(json []byte) (values int) {
	for i, quoted := 0, false; i < len(json); i++ {
		switch c := json[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case !quoted && (c == ',' || c == '[' || c == '{'):
			values++
		}
	}
	return values
}

// discardBody lets a client that reads only once it has sent everything see why it was refused.
func (c *call) discardBody() {
	const timeout = 5 * time.Second
	if c.request.ContentLength != 0 && c.request.Header.Get("Expect") == "" && c.readWithin(timeout) {
		_, _ = io.Copy(io.Discard, c.request.Body)
	}
}
