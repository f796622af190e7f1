package api

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/auth"
	"example.com/reeve/api/wire"
)

// actionRoute completes a route with what the table of actions says.
func actionRoute(id lifecycle.ActionID, r route) route {
	action := id.Action()
	r.permission, r.summary = auth.Permission(action.Permission), action.Summary
	r.takesKey, r.conditional = true, true
	if action.StartsWork {
		r.status = http.StatusAccepted
	}
	return r
}

// addSimpleActionRoutes serves each simple action at POST /hosts/{name}/ID.
func (s *hostService) addSimpleActionRoutes(rt *router) {
	for _, action := range lifecycle.Actions() {
		if action.Simple {
			handle(rt, actionRoute(action.ID, route{
				id: operationID(action.ID), method: http.MethodPost, path: "/hosts/{name}/" + string(action.ID),
			}), s.sending(action.Message))
		}
	}
}

// sending is the handler of a route that takes nothing but a host's name.
func (s *hostService) sending(message lifecycle.Message) func(context.Context, *call, *named) (wire.Host, error) {
	return func(ctx context.Context, c *call, in *named) (wire.Host, error) {
		return s.sendToHost(ctx, c, in.Name, message)
	}
}

// releasedOperationIDs do not follow the rule. Generated clients and stored idempotency keys depend on them.
var releasedOperationIDs = map[lifecycle.ActionID]string{
	lifecycle.ActionAcceptCertificate: "acceptCertificate",
	lifecycle.ActionAcceptHardware:    "acceptHardware",
	lifecycle.ActionForgetTasks:       "forgetTasks",
	lifecycle.ActionMarkClean:         "markHostClean",
}

// operationID makes powerCycleHost of power-cycle.
func operationID(id lifecycle.ActionID) string {
	words := strings.Split(string(id)+"-host", "-")
	for i, word := range words[1:] {
		words[i+1] = strings.ToUpper(word[:1]) + word[1:]
	}
	return cmp.Or(releasedOperationIDs[id], strings.Join(words, ""))
}
