//go:build e2e

package compat

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"testing"

	"example.com/reeve/e2e/rig"
)

// transport keeps no connection, so that none outlives a node that a test restarts.
var transport = &http.Transport{DisableKeepAlives: true}

// caller makes plain HTTP requests below one URL, with any token or none.
type caller struct {
	t              *testing.T
	base, token    string
	idempotencyKey string
}

func operatorOf(t *testing.T, n *rig.Node) caller {
	return caller{t: t, base: n.APIURL + "/api/v1", token: n.Token()}
}

func (c caller) withToken(token string) caller {
	c.token = token
	return c
}

func (c caller) withKey(key string) caller {
	c.idempotencyKey = key
	return c
}

// send leaves it to its caller to close the answer's body.
func (c caller) send(method, path string, body object) *http.Response {
	c.t.Helper()
	var content bytes.Buffer
	if body != nil {
		must(c.t, json.NewEncoder(&content).Encode(body))
	}
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.base+path, &content)
	must(c.t, err)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	if c.idempotencyKey != "" {
		request.Header.Set("Idempotency-Key", c.idempotencyKey)
	}
	response, err := transport.RoundTrip(request)
	must(c.t, err)
	return response
}

// try repeats a request that gets 503, as the API asks of its clients, and returns the first other answer.
func (c caller) try(method, path string, body object) (status int, answer string) {
	c.t.Helper()
	await(c.t, func() error {
		response := c.send(method, path, body)
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		must(c.t, err)
		status, answer = response.StatusCode, string(text)
		if status == http.StatusServiceUnavailable {
			return fmt.Errorf("%s %s: %s", method, path, answer)
		}
		return nil
	})
	return status, answer
}

// do ends the test unless the request succeeds.
func (c caller) do(method, path string, body object) string {
	c.t.Helper()
	status, answer := c.try(method, path, body)
	if status >= http.StatusMultipleChoices {
		c.t.Fatalf("%s %s%s: %d: %s", method, c.base, path, status, answer)
	}
	return answer
}

// fetch is a GET that needs no token.
func fetch(t *testing.T, url string) string {
	t.Helper()
	return caller{t: t}.do(http.MethodGet, url, nil)
}

// field gives a string from the top of a JSON object.
func field(t *testing.T, document, name string) string {
	t.Helper()
	fields, _ := parseJSON(t, document).(object)
	value, ok := fields[name].(string)
	if !ok {
		t.Fatalf("no %s in %s", name, document)
	}
	return value
}
