package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/reeve/api/auth"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
)

// siteService serves what concerns the whole site: the pause, the nodes and the warnings.
type siteService struct {
	*service
	version      string
	exposedHosts prometheus.Gauge
}

func (s *siteService) addRoutes(rt *router) {
	handle(rt, route{
		id: "getSite", method: http.MethodGet, path: "/site",
		permission: auth.ReadSite,
		summary:    "Read the pause, the hosts by state and the standing warnings",
	}, s.getSite)
	handle(rt, route{
		id: "pauseSite", method: http.MethodPost, path: "/site/pause",
		permission: auth.ChangeSite,
		summary:    "Pull the brake",
		description: "No BMC write, no allocation and no deadline, and every boot goes to disk. " +
			"Answers once every node has stopped.",
	}, s.setPaused(true))
	handle(rt, route{
		id: "resumeSite", method: http.MethodPost, path: "/site/resume",
		permission: auth.ChangeSite,
		summary:    "Release the brake",
	}, s.setPaused(false))
	handle(rt, route{
		id: "listNodes", method: http.MethodGet, path: "/nodes",
		permission: auth.ReadSite,
		summary:    "List the site's Reeve processes",
	}, s.listNodes)
	handle(rt, route{
		id: "listUnknownMachines", method: http.MethodGet, path: "/unknown-machines",
		permission: auth.ReadSite, weight: weightOfPage,
		summary: "List the MACs that asked what to boot and belong to no host",
	}, s.listUnknownMachines)
}

func (s *siteService) getSite(ctx context.Context, _ *call, _ *struct{}) (wire.Site, error) {
	overview, err := s.store.Overview(ctx)
	if err != nil {
		return wire.Site{}, err
	}
	site := wire.Site{
		Version: s.version, Paused: overview.Paused, PausedBy: overview.PausedBy, Hosts: overview.HostsByState,
		Format: int(overview.Format),
	}
	if overview.PausedAt != nil {
		site.PausedAt = new(overview.PausedAt.UTC())
	}
	site.Warnings, err = s.warnings(ctx)
	site.Warnings = append(site.Warnings, releaseWarnings(&overview)...)
	return site, err
}

func (s *siteService) warnings(ctx context.Context) ([]wire.Warning, error) {
	exposed, err := s.store.ExposedHosts(ctx)
	if err != nil {
		return nil, err
	}
	if s.exposedHosts.Set(float64(exposed)); exposed == 0 {
		return []wire.Warning{}, nil
	}
	return []wire.Warning{{Code: "no-boot-addresses",
		Message: fmt.Sprintf("the site has several tenants, and hosts without bootAddresses (%d). "+
			"A MAC is no secret, so any machine on the boot network can fetch their scripts and user data; "+
			"set bootAddresses on each host", exposed)}}, nil
}

// releaseWarnings tells of nodes and hosts that belong to another release than this node's.
func releaseWarnings(overview *persistence.Overview) (warnings []wire.Warning) {
	if len(overview.OlderNodes) > 0 {
		warnings = append(warnings, wire.Warning{Code: "upgrade-unfinished", Message: fmt.Sprintf(
			"some nodes run an older release (%s). Until they are upgraded, what they could not store waits or is refused, "+
				"and a request for one of their hosts may get 503", strings.Join(overview.OlderNodes, ", "))})
	}
	if overview.HostsLeftAlone > 0 {
		warnings = append(warnings, wire.Warning{Code: "hosts-left-alone", Message: fmt.Sprintf(
			"some hosts (%d) were stored by a newer release, so this node neither lists nor runs them. "+
				"Its log names them; upgrade this node", overview.HostsLeftAlone)})
	}
	return warnings
}

func (s *siteService) setPaused(paused bool) func(context.Context, *call, *struct{}) (wire.Site, error) {
	return func(ctx context.Context, c *call, _ *struct{}) (wire.Site, error) {
		if err := s.store.SetPaused(ctx, paused, c.Label()); err != nil {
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
			return each(machines, func(m persistence.UnknownMachine) wire.UnknownMachine {
				m.FirstSeen, m.LastSeen = m.FirstSeen.UTC(), m.LastSeen.UTC()
				return wire.UnknownMachine(m)
			}), next, err
		})
}
