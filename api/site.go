package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
)

func (s *Server) addSiteRoutes() {
	handle(s, route{id: "getSite", method: http.MethodGet, path: "/site", who: operators,
		summary: "Read the pause, the hosts by state and the standing warnings"}, s.getSite)
	handle(s, route{
		id: "pauseSite", method: http.MethodPost, path: "/site/pause", who: operators, summary: "Pull the brake",
		description: "No BMC write, no allocation and no deadline, and every boot goes to disk. " +
			"Answers once every node has stopped.",
	}, s.setPaused(true))
	handle(s, route{id: "resumeSite", method: http.MethodPost, path: "/site/resume", who: operators,
		summary: "Release the brake"}, s.setPaused(false))
	handle(s, route{id: "listNodes", method: http.MethodGet, path: "/nodes", who: operators,
		summary: "List the site's Reeve processes"}, s.listNodes)
	handle(s, route{
		id: "listUnknownMachines", method: http.MethodGet, path: "/unknown-machines", who: operators, weight: weightOfPage,
		summary: "List the MACs that asked what to boot and belong to no host",
	}, s.listUnknownMachines)
}

func (s *Server) getSite(ctx context.Context, _ *call, _ *struct{}) (wire.Site, error) {
	overview, err := s.store.Overview(ctx)
	if err != nil {
		return wire.Site{}, err
	}
	site := wire.Site{
		Version: s.options.Version, Paused: overview.Paused, PausedBy: overview.PausedBy, Hosts: overview.HostsByState,
	}
	if overview.PausedAt != nil {
		site.PausedAt = new(overview.PausedAt.UTC())
	}
	site.Warnings, err = s.warnings(ctx)
	return site, err
}

func (s *Server) warnings(ctx context.Context) ([]wire.Warning, error) {
	exposed, err := s.store.ExposedHosts(ctx)
	if err != nil {
		return nil, err
	}
	if s.metrics.exposedHosts.Set(float64(exposed)); exposed == 0 {
		return []wire.Warning{}, nil
	}
	return []wire.Warning{{Code: "no-boot-addresses",
		Message: fmt.Sprintf("the site has several tenants, and hosts without bootAddresses (%d). "+
			"A MAC is no secret, so any machine on the boot network can fetch their scripts and user data; "+
			"set bootAddresses on each host", exposed)}}, nil
}

func (s *Server) setPaused(paused bool) func(context.Context, *call, *struct{}) (wire.Site, error) {
	return func(ctx context.Context, c *call, _ *struct{}) (wire.Site, error) {
		if err := s.store.SetPaused(ctx, paused, c.Label()); err != nil {
			return wire.Site{}, err
		}
		return s.getSite(ctx, c, nil)
	}
}

func (s *Server) listNodes(ctx context.Context, _ *call, in *Paging) (wire.List[wire.Node], error) {
	return page(ctx, s, "nodes", *in, func(page persistence.Page, _ int64) (shown []wire.Node, next string, err error) {
		nodes, err := s.store.Nodes(ctx)
		slices.SortFunc(nodes, func(a, b persistence.NodeStatus) int { return cmp.Compare(a.Name, b.Name) })
		nodes = slices.DeleteFunc(nodes, func(n persistence.NodeStatus) bool { return n.Name <= page.After })
		if len(nodes) > page.Limit {
			nodes, next = nodes[:page.Limit], nodes[page.Limit-1].Name
		}
		return each(nodes, func(n persistence.NodeStatus) wire.Node {
			return wire.Node{Name: n.Name, URL: n.URL, StartedAt: n.StartedAt.UTC(), RenewedAt: n.RenewedAt.UTC(),
				Alive: n.Alive, Leaving: n.Leaving, Shards: n.Shards, Hosts: n.Hosts}
		}), next, err
	})
}

func (s *Server) listUnknownMachines(ctx context.Context, _ *call, in *Paging) (wire.List[wire.UnknownMachine], error) {
	return page(ctx, s, "unknown-machines", *in,
		func(page persistence.Page, _ int64) ([]wire.UnknownMachine, string, error) {
			machines, next, err := s.store.UnknownMachines(ctx, page)
			return each(machines, func(m persistence.UnknownMachine) wire.UnknownMachine {
				m.FirstSeen, m.LastSeen = m.FirstSeen.UTC(), m.LastSeen.UTC()
				return wire.UnknownMachine(m)
			}), next, err
		})
}
