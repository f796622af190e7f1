package api

import (
	"context"
	"log/slog"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
	"example.com/reeve/boot/agentfiles"
	"example.com/reeve/persistence"
)

// service is what the handlers of every subject share. A subject with several routes embeds it in its own type.
type service struct {
	fleet      *actors.Fleet
	store      *persistence.Store
	agentFiles agentfiles.Folder
	log        *slog.Logger
}

// ask sends a message to a host's actor in the caller's name.
func (s *service) ask(ctx context.Context, c *call, host string, message lifecycle.Message) (lifecycle.Host, error) {
	if spec.CheckHostName(host) != nil {
		return lifecycle.Host{}, actors.NoSuchHost(host)
	}
	if err := c.AwaitHost(ctx); err != nil {
		return lifecycle.Host{}, err
	}
	return s.fleet.Ask(ctx, actors.Request{Host: host, Message: message, Caller: c.asCaller(), ByTenant: c.Tenant})
}

// takeUp tells the actors of a reservation. If it fails, they find the reservation by themselves.
func (s *service) takeUp(ctx context.Context, c *call, hosts []lifecycle.Host) {
	if c.AwaitHost(ctx) != nil {
		return
	}
	names := make([]string, len(hosts))
	for i := range hosts {
		names[i] = hosts[i].Name
	}
	s.fleet.TakeUp(ctx, names)
}

// requireUpgradedSite refuses what a node of 0.1.0 would get wrong. shortcoming says what that is.
func (s *service) requireUpgradedSite(shortcoming string) error {
	if s.fleet.Env().CanStore(lifecycle.FormatConditions) {
		return nil
	}
	return problem.New(wire.CodeUnavailable,
		"the site has a node of an older release, which "+shortcoming+"; ask again once every node is upgraded")
}
