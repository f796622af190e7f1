package client

import (
	"context"
	"net/http"
)

type preconditionInContext struct{}

type precondition struct{ header, value string }

// WithIfMatch has a change refused unless its subject still has this ETag. Reads are not affected.
func WithIfMatch(ctx context.Context, etag string) context.Context {
	return context.WithValue(ctx, preconditionInContext{}, precondition{"If-Match", etag})
}

// WithIfAbsent has a PUT refused if it would replace something.
func WithIfAbsent(ctx context.Context) context.Context {
	return context.WithValue(ctx, preconditionInContext{}, precondition{"If-None-Match", "*"})
}

func (r *request) addPrecondition(ctx context.Context) {
	if p, _ := ctx.Value(preconditionInContext{}).(precondition); p.value != "" && r.method != http.MethodGet {
		r.header.Set(p.header, p.value)
	}
}
