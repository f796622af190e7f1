package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/api/auth"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
)

// hostService serves hosts and the actions on them.
type hostService struct{ *service }

func (s *hostService) addRoutes(rt *router) {
	handle(rt, route{
		id: "addHost", method: http.MethodPost, path: "/hosts",
		permission: auth.ChangeHosts, status: http.StatusCreated, takesKey: true,
		summary: "Register a host",
		description: "Changes no power. Without macs, they are learned from the BMCs. " +
			"A host that is first seen On starts in maintenance, unless maintenance is false.",
	}, s.addHost)
	handleList[wire.Host](rt, route{
		id: "listHosts", method: http.MethodGet, path: "/hosts",
		permission: auth.ReadHosts, heavy: unlessNamed,
		summary: "List hosts by name",
	}, s.listHosts)
	handle(rt, route{
		id: "getHost", method: http.MethodGet, path: "/hosts/{name}",
		permission: auth.ReadHosts,
		summary:    "Read a host",
	}, s.getHost)
	handle(rt, actionRoute(lifecycle.ActionUpdateHost, route{
		id: "updateHost", method: http.MethodPatch, path: "/hosts/{name}",
	}), s.updateHost)
	handleRaw(rt, actionRoute(lifecycle.ActionRemove, route{
		id: "removeHost", method: http.MethodDelete, path: "/hosts/{name}", status: http.StatusNoContent,
		description: "Changes no power.",
	}), s.removeHost)
	s.addActionRoutes(rt)
	s.addHardwareRoutes(rt)
	s.addSummaryRoute(rt)
}

func (s *hostService) addHost(ctx context.Context, c *call, in *posted[wire.NewHost]) (wire.Host, error) {
	host, err := s.onceForHost(ctx, c, func() (lifecycle.Host, error) {
		imported, err := s.store.Import(ctx, persistence.Import{Caller: s.storeCaller(c), Known: persistence.KnownRefused,
			Rows: []persistence.ImportRow{{Name: in.Body.Name, Fields: hostFields(&in.Body.HostFields)}}})
		if err != nil {
			return lifecycle.Host{}, err
		}
		if refusals := imported.RowErrors; len(refusals) > 0 {
			return lifecycle.Host{}, problem.ForFields(codeOfAll(refusals),
				each(refusals, func(r persistence.RowError) wire.FieldError {
					return wire.FieldError{Field: r.Field, Message: r.Message}
				}), len(refusals))
		}
		s.fleet.TakeUp(ctx, imported.Stored)
		return *imported.First, nil
	})
	if err != nil {
		return wire.Host{}, err
	}
	c.created("/hosts/" + host.Name)
	return s.showHost(host), nil
}

// codeOfAll is the code that the refusals share. Where they differ, the input is simply invalid.
func codeOfAll(refusals []persistence.RowError) wire.Code {
	for _, refusal := range refusals {
		if refusal.Code != refusals[0].Code {
			return wire.CodeInvalid
		}
	}
	return wire.Code(refusals[0].Code)
}

type hostListing struct {
	Filters
	Workflow string   `query:"workflow" doc:"Only hosts that are in this workflow." example:"provisioning"`
	Problem  bool     `query:"problem" doc:"Only hosts that have a problem."`
	Pool     string   `query:"pool" doc:"Only hosts in this pool." example:"h100"`
	Requires []string `query:"requires,explode" nullable:"false" doc:"A fact, an operator and a value. Repeat it for each that must hold." example:"gpus>=8"`
	Paging
}

func (s *hostService) listHosts(ctx context.Context, c *call, in *hostListing) (*huma.StreamResponse, error) {
	filter, err := in.parse(c)
	if err != nil {
		return nil, err
	}
	filter.WithProblem, filter.Pool = in.Problem, in.Pool
	if err := checkFilters("pool", in.Pool); err != nil {
		return nil, err
	}
	var refusal *spec.RequestError
	if filter.Requires, refusal = spec.ParseRequirements("requires", in.Requires); refusal != nil {
		return nil, refusal
	}
	if filter.Workflow, err = parseWorkflow(in.Workflow); err != nil {
		return nil, err
	}
	return writePage(ctx, s.service, c, in.Paging, listing[wire.Host]{
		name: "hosts", key: func(host *wire.Host) string { return host.Name },
		read: func(page persistence.Page, _ int64) (hosts []wire.Host, next string, err error) {
			next, err = s.store.ListHosts(ctx, filter, page, func(host *lifecycle.Host) {
				shown := s.showHost(host)
				shown.Failure = withoutConsole(shown.Failure)
				if shown.BootOverride != nil {
					shown.BootOverride.IPXEScript = ""
				}
				hosts = append(hosts, shown)
			})
			return hosts, next, err
		}})
}

func (s *hostService) getHost(ctx context.Context, c *call, in *named) (wire.Host, error) {
	record, err := s.store.Host(ctx, in.Name)
	if err != nil {
		return wire.Host{}, err
	}
	s.addLiveProgress(ctx, c, &record.Host)
	return s.showHostAlone(c, &record.Host), nil
}

func (s *hostService) updateHost(ctx context.Context, c *call, in *namedWith[wire.HostUpdate]) (wire.Host, error) {
	fields := hostFields(&in.Body.HostFields)
	fields.LabelEdit, fields.KeepOtherDPUs, fields.RemoveDPUs = labelEdit(in.Body.LabelEdit), in.Body.KeepOtherDPUs,
		in.Body.RemoveDPUs
	return s.sendToHost(ctx, c, in.Name, lifecycle.Configure{HostFields: fields})
}

type hostRemoval struct {
	Name  string `path:"name"`
	Force bool   `query:"force" doc:"Also when it has an instance, a tenant's data or a running workflow."`
}

func (s *hostService) removeHost(ctx context.Context, c *call, in *hostRemoval) (*noContent, error) {
	_, err := s.onceForHost(ctx, c, func() (lifecycle.Host, error) {
		return s.ask(ctx, c, in.Name, lifecycle.Remove{Force: in.Force})
	})
	return nil, err
}

// sendToHost sends one message, once, and gives the host as that left it.
func (s *hostService) sendToHost(
	ctx context.Context, c *call, name string, message lifecycle.Message,
) (wire.Host, error) {
	return s.changeHost(ctx, c, func() (lifecycle.Host, error) { return s.ask(ctx, c, name, message) })
}

// changeHost makes a change once, and gives the host as that left it.
func (s *hostService) changeHost(
	ctx context.Context, c *call, change func() (lifecycle.Host, error),
) (wire.Host, error) {
	host, err := s.onceForHost(ctx, c, change)
	if err != nil {
		return wire.Host{}, err
	}
	return s.showHost(host), nil
}
