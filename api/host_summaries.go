package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/auth"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
)

func (s *hostService) addSummaryRoute(rt *router) {
	handleList[wire.HostSummary](rt, route{
		id: "listHostSummaries", method: http.MethodGet, path: "/host-summaries",
		permission: auth.ReadHosts, heavy: always,
		summary:     "List hosts in brief, by name",
		description: "For a live view of a whole fleet. Removed hosts are told of only by their events.",
	}, s.listHostSummaries)
}

type summaryListing struct {
	ChangedAfter int64 `query:"changedAfter" minimum:"0" doc:"Only hosts that have an event after this position. Zero is all hosts."`
	Paging
}

func (s *hostService) listHostSummaries(
	ctx context.Context, c *call, in *summaryListing,
) (*huma.StreamResponse, error) {
	settings := s.fleet.Env().Settings
	return writePage(ctx, s.service, c, in.Paging, listing[wire.HostSummary]{
		name: "host-summaries", key: func(host *wire.HostSummary) string { return host.Name },
		read: func(page persistence.Page, _ int64) (hosts []wire.HostSummary, next string, err error) {
			next, err = s.store.ListChangedHosts(ctx, in.ChangedAfter, page, func(h *lifecycle.Host) {
				hosts = append(hosts, showSummary(h, settings))
			})
			return hosts, next, err
		}})
}

func showSummary(h *lifecycle.Host, settings *lifecycle.Settings) wire.HostSummary {
	summary := wire.HostSummary{
		Name: h.Name, State: string(h.State), Workflow: string(h.State.Workflow()),
		StateSince: h.StateSince, OverdueAt: h.OverdueAt(settings), PowerState: string(h.Power),
		Maintenance: h.Maintenance, Labels: h.Spec.Labels, Tenant: h.Instance.Tenant, InstanceName: h.Instance.Name,
		Pool: h.Spec.PoolName(), Availability: string(h.Availability()), DataOwner: h.DataOwner,
		Phase: string(h.Progress().Phase), Lock: showLock(h.Lock),
		Problem: h.Problem(), Conditions: each(h.Conditions(), showCondition),
		FailureCause: string(h.Failure.Cause), FailureReason: string(h.Failure.Reason),
	}
	if summary.Problem != "" {
		summary.ProblemSince = h.ProblemSince()
	}
	return summary
}
