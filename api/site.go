package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"example.com/reeve/api/auth"
	"example.com/reeve/api/warnings"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
)

// siteService serves what concerns the whole site: the pause, the nodes and the warnings.
type siteService struct {
	*service
	version  string
	warnings *warnings.Checker
}

func (s *siteService) addRoutes(rt *router) {
	handle(rt, route{
		id: "getSite", method: http.MethodGet, path: "/site",
		permission: auth.ReadSite,
		summary:    "Read the pause, the hosts by state and the warnings",
	}, s.getSite)
	handle(rt, route{
		id: "pauseSite", method: http.MethodPost, path: "/site/pause",
		permission: auth.ChangeSite, urgent: true,
		summary: "Pause the site",
		description: "No BMC write, no allocation and no deadline, and every boot goes to disk. " +
			"Answers once every node has stopped. Only a lock still switches its host off.",
	}, s.setPaused(true))
	handle(rt, route{
		id: "resumeSite", method: http.MethodPost, path: "/site/resume",
		permission: auth.ChangeSite,
		summary:    "Resume the site",
	}, s.setPaused(false))
	handle(rt, route{
		id: "listNodes", method: http.MethodGet, path: "/nodes",
		permission: auth.ReadSite,
		summary:    "List the site's Reeve processes",
	}, s.listNodes)
	handle(rt, route{
		id: "listUnknownMachines", method: http.MethodGet, path: "/unknown-machines",
		permission: auth.ReadSite, heavy: always,
		summary: "List the MACs that asked what to boot and belong to no host",
	}, s.listUnknownMachines)
}

func (s *siteService) getSite(ctx context.Context, _ *call, _ *struct{}) (wire.Site, error) {
	overview, err := s.store.Overview(ctx)
	if err != nil {
		return wire.Site{}, s.warnings.ExplainUnreadable(err)
	}
	site := wire.Site{
		Version: s.version, Paused: overview.Paused, PausedBy: overview.PausedBy, Hosts: overview.HostsByState,
		PausedAt: inUTC(overview.PausedAt), Format: int(overview.Format),
	}
	site.Warnings, err = s.warnings.Check(ctx)
	site.Warnings = append(site.Warnings, warnings.OfOverview(&overview)...)
	return site, err
}

func (s *siteService) setPaused(paused bool) func(context.Context, *call, *struct{}) (wire.Site, error) {
	return func(ctx context.Context, c *call, _ *struct{}) (wire.Site, error) {
		if err := s.store.SetPaused(ctx, c.asCaller(), paused); err != nil {
			return wire.Site{}, err
		}
		return s.getSite(ctx, c, nil)
	}
}

func (s *siteService) listNodes(ctx context.Context, _ *call, in *Paging) (wire.List[wire.Node], error) {
	return page(ctx, s.service, "nodes", *in,
		func(page persistence.Page, _ int64) (shown []wire.Node, next string, err error) {
			nodes, err := s.store.Nodes(ctx)
			slices.SortFunc(nodes, func(a, b persistence.NodeStatus) int { return cmp.Compare(a.Name, b.Name) })
			nodes = slices.DeleteFunc(nodes, func(n persistence.NodeStatus) bool { return n.Name <= page.After })
			if len(nodes) > page.Limit {
				nodes, next = nodes[:page.Limit], nodes[page.Limit-1].Name
			}
			return each(nodes, func(n persistence.NodeStatus) wire.Node {
				return wire.Node{Name: n.Name, URL: n.URL, StartedAt: n.StartedAt.UTC(), RenewedAt: n.RenewedAt.UTC(),
					Alive: n.Alive, Leaving: n.Leaving, Shards: n.Shards, Hosts: n.Hosts, Format: n.Format}
			}), next, err
		})
}

func (s *siteService) listUnknownMachines(
	ctx context.Context, _ *call, in *Paging,
) (wire.List[wire.UnknownMachine], error) {
	return page(ctx, s.service, "unknown-machines", *in,
		func(page persistence.Page, _ int64) ([]wire.UnknownMachine, string, error) {
			machines, next, err := s.store.UnknownMachines(ctx, page)
			return each(machines, showUnknownMachine), next, err
		})
}

func showUnknownMachine(m persistence.UnknownMachine) wire.UnknownMachine {
	shown := wire.UnknownMachine{
		MAC: m.MAC, Address: m.Address, FirstSeen: m.FirstSeen.UTC(), LastSeen: m.LastSeen.UTC(), Requests: m.Requests,
		UUID: m.UUID, Serial: m.Serial,
	}
	if m.Host != nil {
		shown.Host = m.Host.Name
		shown.Command = "reeve host update " + m.Host.Name + " --mac " +
			strings.Join(slices.Concat(m.Host.MACs, []string{m.MAC}), ",")
	}
	return shown
}
