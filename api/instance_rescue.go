package api

import (
	"context"
	"net/http"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/wire"
)

func (s *instanceService) addRescueRoutes(rt *router) {
	const path = "/instances/{id}/rescue"
	handle(rt, actionRoute(lifecycle.ActionRescue, route{
		id: "rescueInstance", method: http.MethodPost, path: path,
		description: "For an instance that is Ready or Failed. It is Rebooting, and then Rescue until that is ended.",
	}), s.rescueInstance)
	handle(rt, actionRoute(lifecycle.ActionUnrescue, route{
		id: "unrescueInstance", method: http.MethodDelete, path: path,
		description: "It is Rebooting, and then Ready or Failed as before.",
	}), s.unrescueInstance)
}

type instanceRescue struct {
	ID   string `path:"id"`
	Body *wire.Rescue
}

func (s *instanceService) rescueInstance(ctx context.Context, c *call, in *instanceRescue) (wire.Instance, error) {
	rescue := lifecycle.Rescue{InstanceID: in.ID}
	if in.Body != nil {
		rescue.Script = lifecycle.Script(in.Body.IPXEScript)
	}
	return s.sendToInstance(ctx, c, in.ID, fixed(rescue))
}

func (s *instanceService) unrescueInstance(ctx context.Context, c *call, in *identified) (wire.Instance, error) {
	return s.sendToInstance(ctx, c, in.ID, fixed(lifecycle.Unrescue{InstanceID: in.ID}))
}
