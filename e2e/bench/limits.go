//go:build bench

package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"example.com/reeve/api/wire"
)

const (
	atOnce = 20
	// promptly is the time that a refusal may take.
	promptly = time.Second
	// longTimeout outlasts the node's own deadlines for a batch and an import.
	longTimeout = 11 * time.Minute
)

// limitsPart is inputs that share a site. Those that leave much behind have their own.
type limitsPart struct {
	name   string
	prefix []string
	tries  []func(*site)
}

var limitsParts = []limitsPart{
	{name: "requests", tries: []func(*site){(*site).tryDeepYAML, (*site).tryBatchesThatDoNotFit, (*site).tryKeyedPatches,
		(*site).tryWatchers, (*site).tryImportOfEmptyDPUs, (*site).tryLongLists}},
	{name: "large-batch", tries: []func(*site){(*site).tryLargeBatch}},
	{name: "descriptors", tries: []func(*site){(*site).tryFewDescriptors},
		prefix: []string{"prlimit", fmt.Sprint("--nofile=", fewDescriptors)}},
	{name: "routes", tries: []func(*site){(*site).tryEveryRoute}},
	{name: "largest-batch", tries: []func(*site){(*site).tryLargestBatch}},
}

// benchLimits sends what could end a node.
func benchLimits(ctx context.Context) {
	const stalled = "stalled"
	wanted := chosenParts(append(numbered(len(limitsParts), func(i int) string { return limitsParts[i].name }), stalled))
	// Stalled connections wait on a node of their own, since a restart after another input would close them.
	withSite(ctx, siteOptions{settings: unpolled, hosts: 1}, func(small *site) {
		reportStalled := func() {}
		if slices.Contains(wanted, stalled) {
			small.register()
			reportStalled = small.stallConnections()
		}
		for _, part := range limitsParts {
			if slices.Contains(wanted, part.name) {
				part.run(ctx)
			}
		}
		reportStalled()
	})
}

func (p limitsPart) run(ctx context.Context) {
	hosts := max(scaled(10_000), hostsForRoutes)
	withSite(ctx, siteOptions{settings: unpolled, hosts: hosts, prefix: p.prefix}, func(s *site) {
		s.register()
		s.settle()
		for _, try := range p.tries {
			try(s)
		}
	})
}

// trial is what one input got.
type trial struct {
	replies []reply
	notes   []string
	missed  bool
}

// note adds a figure to the input's line, and says whether it is as it should be.
func (t *trial) note(met bool, format string, args ...any) {
	if !met {
		t.missed, format = true, "missed: "+format
	}
	t.notes = append(t.notes, fmt.Sprintf(format, args...))
}

// needAccepted shows up an input that is meant to be within the limits, and is only ever refused.
func (t *trial) needAccepted() {
	if !slices.ContainsFunc(t.replies, reply.accepted) {
		t.note(false, "none was accepted: %s", t.replies[0].cause)
	}
}

// needPrompt is for a bystander's request.
func (t *trial) needPrompt(what string, answer reply) {
	t.note(answer.accepted() && answer.took < promptly, "%s got %d in %s", what, answer.status, rounded(answer.took))
}

// try prints one line. The node must live, answer every request, and refuse promptly.
func (s *site) try(what string, send func(*trial)) {
	var t trial
	node := s.withinMemory(func() { send(&t) })
	if i := slices.IndexFunc(t.replies, func(r reply) bool { return !r.accepted() && !r.refused() }); i >= 0 {
		t.note(false, "neither accepted nor refused: %s", t.replies[i].cause)
	}
	if slices.ContainsFunc(t.replies, reply.refused) {
		slowest := slowestRefusal(s.ctx, t.replies)
		t.note(slowest < promptly, "the slowest refusal took %s (target under %s)", rounded(slowest), promptly)
	}
	if len(t.replies) > 0 {
		t.notes = slices.Insert(t.notes, 0, statuses(t.replies))
	}
	report(what, node.lived && !t.missed, node.String(), "%s", strings.Join(t.notes, "; "))
}

func (s *site) tryDeepYAML() {
	tokens := map[string]string{
		"a quota of 0": got(s.api.CreateTenant(s.ctx, wire.NewTenant{Name: "no-hosts", HostQuota: new(0)})).Token,
		"no quota":     s.newTenant("deep"),
	}
	for _, depth := range []int{9000, 900} {
		fields := wire.InstanceFields{
			IPXEScript: shortScript, Completion: "phone-home", UserData: nestedAutoinstall(depth, depth*100/9),
		}
		for _, quota := range []string{"a quota of 0", "no quota"} {
			what := fmt.Sprintf("%d KB of user data nested %d deep, with %s", len(fields.UserData)/1000, depth, quota)
			s.try(what, func(t *trial) {
				t.replies = sendAtOnce(s.ctx, numbered(atOnce, func(i int) request {
					return s.createRequest(tokens[quota], fmt.Sprintf("deep-%d-%d", depth, i), fields)
				}))
			})
		}
	}
}

func (s *site) tryBatchesThatDoNotFit() {
	greedy, other := s.newTenant("greedy"), s.newTenant("other")
	s.createFor("other", "first", 1, smallInstance)
	s.try(fmt.Sprintf("%d batches in flight, for one host more than is free", floodClients), func(t *trial) {
		batches := startFlood(s.ctx, always(s.batchOfOneTooMany(greedy)))
		defer func() { t.replies = batches.finish() }()
		sleep(s.ctx, 3*time.Second)
		t.needPrompt("another tenant's create", sendOne(s.ctx, s.createRequest(other, "second", smallInstance)))
		t.needPrompt("revoking the token",
			sendOne(s.ctx, s.request(s.Token(), http.MethodDelete, "/tenants/greedy/token", nil)))
	})
}

func (s *site) databaseKiB() float64 {
	return s.number(`SELECT pg_database_size(current_database())::float8`) / 1024
}

func (s *site) tryKeyedPatches() {
	const patches, mostKiB = 300, 8
	token, fields := s.newTenant("patcher"), largeFields()
	fields.Labels = longLabels()
	id := s.createFor("patcher", "large", 1, fields)[0]
	s.settle()
	s.try(fmt.Sprintf("%d empty changes of a large instance, each with a new key", patches), func(t *trial) {
		patch := s.request(token, http.MethodPatch, "/instances/"+id, wire.InstanceChange{}).withKey()
		before := s.databaseKiB()
		t.replies = numbered(patches, func(int) reply { return sendOne(s.ctx, patch) })
		t.needAccepted()
		each := (s.databaseKiB() - before) / patches
		t.note(each <= mostKiB, "%.1f KiB stored for each (target at most %d)", each, mostKiB)
	})
}

func (s *site) tryImportOfEmptyDPUs() {
	r := s.importRequest("application/json",
		[]byte(`{"hosts":[{"name":"one","dpus":[`+strings.Repeat("{},", 20<<20)+`{}]}]}`))
	s.try("a dry-run import of 60 MiB: one host with 20 million DPUs", func(t *trial) {
		t.replies = sendAtOnce(s.ctx, slices.Repeat([]request{r}, atOnce))
	})
}

func (s *site) tryLongLists() {
	const lists = 12
	n, token, fields := scaled(1500), s.newTenant("lister"), smallInstance
	fields.Labels = longLabels()
	s.try(fmt.Sprintf("%d lists at once of %d instances with %d long labels", lists, n, len(fields.Labels)),
		func(t *trial) {
			s.createFor("lister", "labelled", n, fields)
			list := s.request(token, http.MethodGet, fmt.Sprint("/instances?limit=", n), nil)
			t.replies = sendAtOnce(s.ctx, slices.Repeat([]request{list}, lists))
			t.needAccepted()
		})
}

func (s *site) tryLargeBatch() {
	const mostKiB = 32
	n, token := scaled(1500), s.newTenant("batcher")
	s.try(fmt.Sprintf("a batch of %d with 256 KiB each of script and user data", n), func(t *trial) {
		before := s.databaseKiB()
		t.replies = []reply{sendOne(s.ctx, s.batchRequest(token, "large", n, largeFields()).withKey())}
		t.needAccepted()
		s.settle()
		grown := s.databaseKiB() - before
		t.note(grown/float64(n) <= mostKiB, "the database grew by %.1f MiB, or %.1f KiB for each (target at most %d)",
			grown/1024, grown/float64(n), mostKiB)
	})
	s.tryRestart("a start after that batch")
}

func (s *site) tryRestart(what string) {
	s.Kill()
	s.try(what, func(t *trial) {
		took := timed(func() { must(s.Start(s.ctx)) })
		s.settle()
		t.note(true, "ready in %s, and then %.0f MiB resident", took, s.mebibytes("VmRSS"))
	})
}
