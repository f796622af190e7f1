package api

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"

	"example.com/reeve/api/wire"
)

const (
	// maxBodyBytes holds a script, user data and a network config at their limits, escaped as JSON.
	maxBodyBytes = 4 << 20
	// requestTimeout bounds the reading of a request, and the work on it.
	requestTimeout = 30 * time.Second
	// answerTimeout is how long a caller may take to read its answer.
	answerTimeout = time.Minute
)

// gate lets a request through to its handler, and reads nothing of its body before that.
func (s *Server) gate(r *route) func(huma.Context, func(huma.Context)) {
	patience := cmp.Or(r.patience, requestTimeout)
	return func(humaContext huma.Context, next func(huma.Context)) {
		g := humagin.Unwrap(humaContext)
		c := &call{request: g.Request, response: g.Writer, release: func() {}}
		defer func() { c.release() }()
		c.response.Header().Set("Cache-Control", "no-store")
		c.response.Header().Set("X-Content-Type-Options", "nosniff")
		c.writeWithin(patience + answerTimeout)
		ctx, cancel := context.WithTimeout(c.request.Context(), patience)
		defer cancel()
		if err := s.admit(ctx, c, r, humaContext.Operation()); err != nil {
			writeProblem(c.response, s.problemOf(c, err))
		} else {
			next(huma.WithContext(humaContext, context.WithValue(ctx, callInContext{}, c)))
		}
		if c.watching {
			g.Set(untimed{}, true)
		}
		if c.Name != "" && g.Writer.Status() == http.StatusRequestEntityTooLarge {
			c.discardBody()
		}
	}
}

func (s *Server) admit(ctx context.Context, c *call, r *route, operation *huma.Operation) (err error) {
	if c.caller, err = s.authenticate(ctx, c.request); err != nil {
		return err
	}
	if err := c.authorize(r); err != nil {
		return err
	}
	if limit := operation.MaxBodyBytes; c.request.ContentLength > limit {
		return bodyTooLarge(limit)
	}
	if err := checkQuery(c.request.URL, operation); err != nil {
		return err
	}
	if r.keyed {
		if c.receipt, err = receiptOf(c); err != nil {
			return err
		}
	}
	if r.maxBody == 0 && operation.RequestBody != nil {
		// Such a route takes only JSON, and curl calls whatever it posts a form.
		c.request.Header.Set("Content-Type", jsonType)
	}
	weight := weightOfBody
	if r.weight != nil {
		weight = r.weight
	}
	return c.occupy(s.work, weight(c.request))
}

func bodyTooLarge(limit int64) *problem {
	return fieldProblem(wire.CodeTooLarge, "body", fmt.Sprintf("is larger than the limit of %d MiB", limit>>20))
}

// checkQuery refuses what would otherwise be passed over in silence, and so could turn a dry run into a real one.
func checkQuery(address *url.URL, operation *huma.Operation) error {
	if address.RawQuery == "" {
		return nil
	}
	query, err := url.ParseQuery(address.RawQuery)
	if err != nil {
		return newProblem(wire.CodeMalformed, "the query cannot be read; join its parameters with & and percent-encode their values")
	}
	for _, parameter := range operation.Parameters {
		switch values := query[parameter.Name]; {
		case parameter.In != "query" || len(values) == 0:
		case len(values) > 1 && parameter.Schema.Type != huma.TypeArray:
			return invalid(parameter.Name, "is given more than once")
		case values[0] == "" && parameter.Schema.Type == huma.TypeBoolean:
			return invalid(parameter.Name, "needs the value true or false")
		}
	}
	return nil
}

// discardBody lets a client that reads only once it has sent everything see why it was refused.
func (c *call) discardBody() {
	const patience = 5 * time.Second
	if c.request.Header.Get("Expect") == "" && c.readWithin(patience) {
		_, _ = io.Copy(io.Discard, c.request.Body)
	}
}

func (c *call) readWithin(d time.Duration) (bounded bool) {
	return http.NewResponseController(c.response).SetReadDeadline(time.Now().Add(d)) == nil
}

func (c *call) writeWithin(d time.Duration) {
	// This fails only on a connection that has gone, which the next write finds out.
	_ = http.NewResponseController(c.response).SetWriteDeadline(time.Now().Add(d))
}
