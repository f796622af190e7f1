package warnings

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"context"
	"fmt"
	"strings"
	"time"

	"example.com/reeve/actors/cluster"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/wire"
	"example.com/reeve/boot/agentfiles"
	"example.com/reeve/persistence"
)

// Checker looks for the warnings of one node.
type Checker struct {
	Store        *persistence.Store
	AgentFiles   agentfiles.Folder
	ReleaseErase lifecycle.EraseMode
	// ExposedHosts is set at each check.
	ExposedHosts prometheus.Gauge
}

// Check gives all warnings but those of [OfOverview]. Without an error, the list is not nil.
func (c *Checker) Check(ctx context.Context) ([]wire.Warning, error) {
	exposed, err := c.Store.ExposedHosts(ctx)
	if err != nil {
		return nil, err
	}
	webhooks, _, err := c.Store.Webhooks.Survey(ctx)
	if err != nil {
		return nil, err
	}
	warnings := append(databaseWarnings(c.Store.DatabaseHealth()), webhookWarnings(webhooks)...)
	warnings = append(warnings, agentWarnings(c.AgentFiles, c.ReleaseErase)...)
	if c.ExposedHosts.Set(float64(exposed)); exposed == 0 {
		return warnings, nil
	}
	return append(warnings, wire.Warning{Code: "no-boot-addresses",
		Message: fmt.Sprintf("the site has several tenants, and hosts without bootAddresses (%d). "+
			"A MAC is no secret, so any machine on the boot network can fetch their scripts and user data; "+
			"set bootAddresses on each host", exposed)}), nil
}

// OfOverview gives the warnings about the nodes' releases and clocks.
func OfOverview(overview *persistence.Overview) []wire.Warning {
	return slices.Concat(releaseWarnings(overview), timeWarnings(overview))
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

// timeWarnings tells of a database that has gone back in time, and of clocks that have stepped or disagree.
func timeWarnings(overview *persistence.Overview) (warnings []wire.Warning) {
	if at := overview.RewoundAt; at != nil {
		warnings = append(warnings, wire.Warning{Code: "database-rewound", Message: fmt.Sprintf(
			"at %s the database was found to have lost changes that were committed, so the site was paused. "+
				"Hosts may have been rented out, released or locked since what it holds; settle them as after a restore, "+
				"and then resume the site", at.UTC().Format(time.RFC3339))})
	}
	if at := overview.ClockSteppedAt; at != nil {
		warnings = append(warnings, wire.Warning{Code: "clock-stepped", Message: fmt.Sprintf(
			"at %s, %s. No deadline or quiet window has counted the step; check how the machine keeps its time",
			at.UTC().Format(time.RFC3339), overview.ClockStep)})
	}
	if len(overview.SkewedNodes) > 0 {
		warnings = append(warnings, wire.Warning{Code: "clock-skew", Message: fmt.Sprintf(
			"the clocks of some nodes (%s) are more than %s from the database's; synchronise them",
			strings.Join(overview.SkewedNodes, ", "), cluster.MaxClockSkew)})
	}
	return warnings
}
