package api

import (
	"context"
	"net/http"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/api/auth"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
)

// explanationService says what a host or an instance is doing.
type explanationService struct{ *service }

func (s *explanationService) addRoutes(rt *router) {
	handle(rt, route{
		id: "explainHost", method: http.MethodGet, path: "/hosts/{name}/explain",
		permission: auth.ReadHosts,
		summary:    "Say what a host is doing, and how to move it on",
	}, s.explainHost)
	handle(rt, route{
		id: "explainInstance", method: http.MethodGet, path: "/instances/{id}/explain",
		permission: auth.ReadInstances,
		summary:    "Say what an instance is doing, and how to move it on",
	}, s.explainInstance)
}

func (s *explanationService) explainHost(ctx context.Context, c *call, in *named) (wire.Explanation, error) {
	if spec.CheckHostName(in.Name) != nil {
		return wire.Explanation{}, actors.NoSuchHost(in.Name)
	}
	host, explanation, err := s.explain(ctx, c, in.Name)
	if err != nil {
		return wire.Explanation{}, err
	}
	shown := s.showExplanation(&host, explanation)
	shown.BootProgress = host.BootProgress.Name
	shown.Console, shown.ConsoleProblem = explanation.Console.Text, explanation.ConsoleProblem
	return shown, nil
}

func (s *explanationService) explainInstance(ctx context.Context, c *call, in *identified) (wire.Explanation, error) {
	stored, err := s.store.Instance(ctx, in.ID, c.OwnTenant())
	if err != nil {
		return wire.Explanation{}, err
	}
	host, explanation, err := s.explain(ctx, c, stored.Name)
	switch {
	case err != nil:
		return wire.Explanation{}, err
	case host.Instance.ID != in.ID:
		return wire.Explanation{}, persistence.NoSuchInstance()
	}
	explanation.LastError, explanation.WaysOut = host.InstanceProblem(), explanation.TenantWaysOut()
	explanation.Waits = explanation.TenantWaits()
	shown := s.showExplanation(&host, explanation)
	shown.Console = explanation.Console.Of(in.ID)
	return shown, nil
}

func (s *service) explain(
	ctx context.Context, c *call, host string,
) (lifecycle.Host, lifecycle.Explanation, error) {
	if err := c.AwaitHost(ctx); err != nil {
		return lifecycle.Host{}, lifecycle.Explanation{}, err
	}
	if c.Shared() {
		return s.fleet.ExplainToTenant(ctx, host)
	}
	return s.fleet.Explain(ctx, host)
}

func (s *explanationService) showExplanation(h *lifecycle.Host, e lifecycle.Explanation) wire.Explanation {
	shown := wire.Explanation{
		Host: h.Name, InstanceID: h.Instance.ID, State: string(h.State), Workflow: string(h.State.Workflow()),
		StateSince: h.StateSince, Overdue: s.overdue(h),
		PowerToken: wire.PowerToken{Holder: string(h.Holder())}, Summary: e.Summary, Deferred: orEmpty(e.Deferred),
		LastError: e.LastError,
		Waits: each(e.Waits, func(w lifecycle.Wait) wire.Wait {
			return wire.Wait{Code: string(w.Code), For: w.For, Until: showTime(w.Until), Then: w.Then}
		}),
		WaysOut: showWaysOut(h, e.WaysOut),
	}
	if h.HasInstance() {
		shown.Status = wire.Status(h.InstanceStatus())
	}
	return shown
}
