package api

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/gin-gonic/gin"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
)

// problemOf turns a handler's error into the answer.
func (g *gate) problemOf(c *call, err error) *problem.Error {
	if known, ok := errors.AsType[*problem.Error](err); ok {
		return known
	}
	if refused, ok := errors.AsType[*spec.RequestError](err); ok {
		if refused.Field == "" {
			return problem.New(wire.Code(refused.Code), refused.Message)
		}
		return problem.ForField(wire.Code(refused.Code), refused.Field, refused.Message)
	}
	g.log.warn("a request could not be served", err)
	// The cause may name nodes and the database, which is for operators.
	if c.Tenant || c.Name == "" {
		return problem.New(wire.CodeUnavailable, "Reeve cannot serve this right now; try again shortly")
	}
	const shown = 500
	return problem.New(wire.CodeUnavailable, "Reeve cannot serve this right now: "+spec.Printable(err.Error(), shown))
}

// recoverPanics stands in for gin's own, which logs the request's headers.
func (s *Server) recoverPanics(c *gin.Context) {
	defer func() {
		if reason := recover(); reason != nil {
			s.options.Logger.Error("a request panicked", "route", c.FullPath(),
				"panic", fmt.Sprint(reason), "stack", string(debug.Stack()))
			if c.Abort(); !c.Writer.Written() {
				problem.Write(c.Writer, problem.New(wire.CodeInternal,
					"Reeve failed on this request; an operator can find the cause in its log"))
			}
		}
	}()
	c.Next()
}
