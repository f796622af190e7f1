package api

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"

	"example.com/reeve/api/admission"
	"example.com/reeve/api/auth"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
	"example.com/reeve/boot/proxies"
)

const (
	// requestTimeout bounds the reading of a request, and the work on it.
	requestTimeout = 30 * time.Second
	// answerTimeout is how long a caller may take to read its answer.
	answerTimeout = time.Minute
	// overloadPause slows down a caller that repeats a request as fast as it is refused.
	overloadPause = 100 * time.Millisecond
	// heavyBodyBytes is the size from which parsing a body is heavy work.
	heavyBodyBytes = 16 << 10
)

// gate checks a request's token, permission, query and size, and the node's load.
type gate struct {
	tokens  *auth.Authenticator
	limits  *admission.Limits
	proxies proxies.Trusted
	// keepConnection is that of [Options].
	keepConnection func(context.Context) (release func())
	// secretKey keys the fingerprints of requests.
	secretKey string
	log       *throttledLog
}

// middleware lets a request through to its handler. It reads the body only of a caller that may use the route.
func (g *gate) middleware(r *route) func(huma.Context, func(huma.Context)) {
	timeout := cmp.Or(r.timeout, requestTimeout)
	return func(humaContext huma.Context, next func(huma.Context)) {
		ginContext := humagin.Unwrap(humaContext)
		c := &call{request: ginContext.Request, response: ginContext.Writer, gate: g, route: r}
		defer c.Release()
		c.response.Header().Set("Cache-Control", "no-store")
		c.response.Header().Set("X-Content-Type-Options", "nosniff")
		c.writeWithin(timeout + answerTimeout)
		ctx, cancel := context.WithTimeout(c.request.Context(), timeout)
		defer cancel()
		if err := g.admit(ctx, c, r, humaContext.Operation()); err != nil {
			g.refuse(ctx, c, g.problemOf(c, err))
			return
		}
		ctx = context.WithValue(c.WithDatabase(ctx), callInContext{}, c)
		next(answerContext{huma.WithContext(humaContext, ctx), c})
		if c.Watching() {
			ginContext.Set(untimed{}, true)
		}
		if c.Release(); c.Overloaded() {
			pause(ctx)
		}
		if c.response.Status() == http.StatusRequestEntityTooLarge {
			c.discardBody()
		}
	}
}

func (g *gate) refuse(ctx context.Context, c *call, refusal *problem.Error) {
	c.Release()
	rateLimited := refusal.Code == wire.CodeRateLimited
	if c.Overloaded() || rateLimited {
		pause(ctx)
	}
	problem.Write(c.response, refusal)
	if c.Overloaded() || rateLimited || refusal.Code == wire.CodeTooLarge {
		c.discardBody()
	}
}

func pause(ctx context.Context) {
	select {
	case <-time.After(overloadPause):
	case <-ctx.Done():
	}
}

// admit goes from the cheapest check to the costliest.
func (g *gate) admit(ctx context.Context, c *call, r *route, operation *huma.Operation) (err error) {
	if c.Caller, err = g.tokens.Authenticate(ctx, c.request, r.urgent); err != nil {
		return err
	}
	if err := c.Authorize(r.permission); err != nil {
		return err
	}
	if limit := cmp.Or(r.ownBodyLimit, maxBodyBytes); c.request.ContentLength > limit {
		return bodyTooLarge(limit)
	}
	if err := checkQuery(c.request.URL, operation); err != nil {
		return err
	}
	if r.takesKey {
		if c.idempotency, err = idempotencyOf(c); err != nil {
			return err
		}
	}
	if c.precondition, err = preconditionOf(c.request, r); err != nil {
		return err
	}
	if c.Ticket, err = g.limits.Admit(&c.Caller, r.urgent); err != nil {
		return err
	}
	if g.keepConnection != nil {
		c.OnRelease(g.keepConnection(c.request.Context()))
	}
	var body []byte
	if operation.RequestBody != nil && r.ownBodyLimit == 0 {
		if body, err = c.bufferJSON(); err != nil {
			return err
		}
	}
	if len(body) >= heavyBodyBytes || r.heavy != nil && r.heavy(c.request) {
		return c.RunHeavy(ctx)
	}
	return c.Run(ctx)
}

// checkQuery refuses what would otherwise be passed over in silence, and so could turn a dry run into a real one.
func checkQuery(address *url.URL, operation *huma.Operation) error {
	if address.RawQuery == "" {
		return nil
	}
	query, err := url.ParseQuery(address.RawQuery)
	if err != nil {
		return problem.New(wire.CodeMalformed,
			"the query cannot be read; join its parameters with & and percent-encode their values")
	}
	for _, parameter := range operation.Parameters {
		switch values := query[parameter.Name]; {
		case parameter.In != "query" || len(values) == 0:
		case len(values) > 1 && parameter.Schema.Type != huma.TypeArray:
			return problem.Invalid(parameter.Name, "is given more than once")
		case values[0] == "" && parameter.Schema.Type == huma.TypeBoolean:
			return problem.Invalid(parameter.Name, "needs the value true or false")
		}
	}
	return nil
}

func (c *call) readWithin(d time.Duration) (bounded bool) {
	return http.NewResponseController(c.response).SetReadDeadline(time.Now().Add(d)) == nil
}

func (c *call) writeWithin(d time.Duration) {
	// This fails only on a connection that has gone, which the next write finds out.
	_ = http.NewResponseController(c.response).SetWriteDeadline(time.Now().Add(d))
}
