package api

import (
	"context"
	"net/http"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/auth"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
)

func (s *hostService) addSummaryRoute(rt *router) {
	handle(rt, route{
		id: "listHostSummaries", method: http.MethodGet, path: "/host-summaries",
		permission: auth.ReadHosts, weight: weightOfPage,
		summary:     "List hosts in brief, by name",
		description: "For a live view of a whole fleet. Removed hosts are told of only by their events.",
	}, s.listHostSummaries)
}

type summaryListing struct {
	ChangedAfter int64 `query:"changedAfter" minimum:"0" doc:"Only hosts that have an event after this position. Zero is all hosts."`
	Paging
}

func (s *hostService) listHostSummaries(
	ctx context.Context, _ *call, in *summaryListing,
) (wire.List[wire.HostSummary], error) {
	settings := s.fleet.Env().Settings
	return page(ctx, s.service, "host-summaries", in.Paging,
		func(page persistence.Page, _ int64) (hosts []wire.HostSummary, next string, err error) {
			next, err = s.store.ListChangedHosts(ctx, in.ChangedAfter, page, func(h *lifecycle.Host) {
				hosts = append(hosts, wire.HostSummary{
					Name: h.Name, State: string(h.State), Workflow: string(h.State.Workflow()),
					StateSince: h.StateSince, OverdueAt: h.OverdueAt(settings), PowerState: string(h.Power),
					Maintenance: h.Maintenance, Labels: h.Spec.Labels, Tenant: h.Instance.Tenant, InstanceName: h.Instance.Name,
					Problem: h.Problem(),
				})
			})
			return hosts, next, err
		})
}
