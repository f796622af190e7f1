package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"example.com/reeve/actors"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
)

// route is one method on one path below [wire.BasePath].
type route struct {
	id, method, path     string
	summary, description string
	// who has no default. The read-only token may use every GET route, and no other.
	who audience
	// status is that of success, where it is not 200.
	status int
	// takesKey accepts an Idempotency-Key. The handler then goes through [once] or [onceAnswered].
	takesKey bool
	// timeout replaces requestTimeout.
	timeout time.Duration
	// ownBodyLimit replaces maxBodyBytes, for a handler that reads the body itself.
	ownBodyLimit int64
	// weight is the request's share of maxWork apart from its body, where that is more than one.
	weight func(*http.Request) int
	// document adds to the OpenAPI operation what the Go types cannot say. A request body given here
	// would make huma parse it.
	document func(*huma.Operation)
}

// call is one request that has passed the gate.
type call struct {
	caller
	request  *http.Request
	response http.ResponseWriter
	// idempotency is nil without an Idempotency-Key.
	idempotency *actors.IdempotencyRecord
	// shares give back what the request holds of the budgets.
	shares []func()
	// watching says that the request has become a wait or a stream.
	watching bool
}

type callInContext struct{}

// handle adds a route that answers with a JSON body. In is read and checked as huma's tags say.
// The handler's error is a [*problem] or a refusal of the rules; any other is a 503.
func handle[In, Out any](s *Server, r route, handler func(context.Context, *call, *In) (Out, error)) {
	handleRaw(s, r, func(ctx context.Context, c *call, in *In) (*struct{ Body Out }, error) {
		body, err := handler(ctx, c, in)
		return &struct{ Body Out }{body}, err
	})
}

// noContent is what a handler for handleRaw gives for a 204.
type noContent struct{}

// handleRaw adds a route whose handler gives huma's own kind of output.
func handleRaw[In, Out any](s *Server, r route, handler func(context.Context, *call, *In) (*Out, error)) {
	operation := s.describe(&r)
	operation.Middlewares = huma.Middlewares{s.gate(&r)}
	huma.Register(s.huma, operation, func(ctx context.Context, in *In) (*Out, error) {
		c := ctx.Value(callInContext{}).(*call)
		if err := s.fingerprint(c, r.id, in); err != nil {
			return nil, s.problemOf(c, err)
		}
		out, err := handler(ctx, c, in)
		if err != nil {
			return nil, s.problemOf(c, err)
		}
		return out, nil
	})
}

// named is the input of a route that takes nothing but the name in its path.
type named struct {
	Name string `path:"name"`
}

// namedWith is the input of a route that takes a name and a body.
type namedWith[Body any] struct {
	Name string `path:"name"`
	Body Body
}

// posted is the input of a route that takes nothing but a body.
type posted[Body any] struct {
	Body Body
}

func (s *Server) asker(c *call) persistence.Caller {
	return persistence.Caller{Env: s.fleet.Env(), By: c.Label(), Idempotency: c.idempotency}
}

// created tells where the new thing can be read.
func (c *call) created(path string) { c.response.Header().Set("Location", wire.BasePath+path) }
