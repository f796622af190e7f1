package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"

	"example.com/reeve/actors"
	"example.com/reeve/api/admission"
	"example.com/reeve/api/auth"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
)

// router registers routes, each behind the gate, and collects their OpenAPI document.
type router struct {
	engine *gin.Engine
	huma   huma.API
	gate   *gate
}

func newRouter(gate *gate, middleware ...gin.HandlerFunc) *router {
	gin.SetMode(gin.ReleaseMode)
	engine := gin.New()
	// A name with an escaped slash must not reach another route.
	engine.UseRawPath = true
	engine.RedirectTrailingSlash = false
	engine.HandleMethodNotAllowed = true
	engine.Use(middleware...)
	engine.NoRoute(func(c *gin.Context) {
		problem.Write(c.Writer, problem.New(wire.CodeNotFound, "there is no such route; /openapi.json lists them"))
	})
	engine.NoMethod(func(c *gin.Context) {
		allowed := c.Writer.Header().Get("Allow")
		problem.Write(c.Writer, problem.New(wire.CodeMethodNotAllowed, "this route takes only "+allowed))
	})
	return &router{engine: engine, huma: humagin.New(engine, humaConfig()), gate: gate}
}

// route is one method on one path below [wire.BasePath].
type route struct {
	id, method, path     string
	summary, description string
	// permission is required: [handle] panics without one.
	permission auth.Permission
	// status is that of success, where it is not 200.
	status int
	// takesKey accepts an Idempotency-Key. The handler then goes through [once] or [onceAnswered].
	takesKey bool
	// conditional accepts If-Match and If-None-Match, which the store then checks.
	conditional bool
	// urgent is for the ways of stopping something. An operator's request then has limits of its own, and that of a
	// tenant's first token a rate of its own.
	urgent bool
	// timeout replaces requestTimeout.
	timeout time.Duration
	// ownBodyLimit replaces maxBodyBytes, for a handler that reads the body itself, and bounds what that costs.
	ownBodyLimit int64
	// heavy says whether a request is costly whatever its body, so that it needs a permit for heavy work.
	heavy func(*http.Request) bool
	// document adds to the OpenAPI operation what the Go types cannot say. A request body given here
	// would make huma parse it.
	document func(*huma.Operation)
}

func always(*http.Request) bool { return true }

// call is one request that has passed the gate.
type call struct {
	auth.Caller
	admission.Ticket
	request  *http.Request
	response gin.ResponseWriter
	gate     *gate
	route    *route
	// precondition is nil without If-Match and If-None-Match.
	precondition *actors.Precondition
	// idempotency is nil without an Idempotency-Key.
	idempotency *actors.IdempotencyRecord
	// fingerprintInput is kept until the key has been looked up, which may ask for an earlier secret key.
	fingerprintInput fingerprintInput
}

type callInContext struct{}

// handle adds a route that answers with a JSON body. In is read and checked as huma's tags say.
// The handler's error is a [*problem.Error] or a [*spec.RequestError]; any other is a 503.
func handle[In, Out any](rt *router, r route, handler func(context.Context, *call, *In) (Out, error)) {
	handleRaw(rt, r, func(ctx context.Context, c *call, in *In) (*struct{ Body Out }, error) {
		body, err := handler(ctx, c, in)
		return &struct{ Body Out }{body}, err
	})
}

// noContent is what a handler for handleRaw gives for a 204.
type noContent struct{}

// handleRaw adds a route whose handler gives huma's own kind of output.
func handleRaw[In, Out any](rt *router, r route, handler func(context.Context, *call, *In) (*Out, error)) {
	if !r.permission.Known() {
		panic("api: route " + r.id + " names no known permission")
	}
	operation := rt.describe(&r)
	operation.Middlewares = huma.Middlewares{rt.gate.middleware(&r)}
	huma.Register(rt.huma, operation, func(ctx context.Context, in *In) (*Out, error) {
		c := ctx.Value(callInContext{}).(*call)
		if err := c.fingerprint(r.id, in); err != nil {
			return nil, rt.gate.problemOf(c, err)
		}
		out, err := handler(ctx, c, in)
		if err != nil {
			return nil, rt.gate.problemOf(c, err)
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

// created tells where the new thing can be read.
func (c *call) created(path string) { c.response.Header().Set("Location", wire.BasePath+path) }
