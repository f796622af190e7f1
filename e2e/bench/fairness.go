//go:build bench

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"time"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/wire"
)

const (
	bystanderInstances = 100
	// samplesInTurn is how many creates, and lists, a turn has. It has one pause.
	samplesInTurn = 6
)

// floodKind is one of a tenant's costliest requests.
type floodKind struct {
	part, name string
	// status is what the request gets when it is let in. A flood that never gets it has not cost what it should.
	status   int
	requests floodRequests
}

// bystanders are the times of another tenant and an operator.
type bystanders struct{ create, list, pause timings }

// benchFairness measures others' requests while one tenant floods.
func benchFairness(ctx context.Context) {
	const kinds = 10
	rounds, owned := max(2, int(7*min(1, *scale))), max(floodClients, scaled(wire.MaxPageSize))
	// The other tenant keeps what it creates, so that no release runs during a turn.
	needed := owned + bystanderInstances + kinds*rounds*2*samplesInTurn
	withSite(ctx, siteOptions{settings: unpolled, hosts: max(scaled(10_000), needed+100), rateLimited: true},
		func(s *site) {
			s.register()
			token := s.newTenant("bystander")
			s.createFor("bystander", "own", bystanderInstances, smallInstance)
			floods := s.floodKinds(owned)
			wanted := chosenParts(numbered(len(floods), func(i int) string { return floods[i].part }))
			for _, kind := range floods {
				if slices.Contains(wanted, kind.part) {
					s.measureFlood(kind, token, rounds)
				}
			}
		})
}

func (s *site) floodKinds(owned int) []floodKind {
	token, labelled := s.newTenant("flooder"), smallInstance
	labelled.Labels = longLabels()
	ids := s.createFor("flooder", "labelled", owned, labelled)
	s.awaitHosts("Assigned/Ready", bystanderInstances+owned)

	costliest := s.costliestFields(token, ids[0])
	got(s.api.UpdateInstance(s.ctx, ids[0], changeTo(costliest)))
	nowhere := smallInstance
	nowhere.Selector = noSuchLabel
	unmet := smallInstance
	unmet.Requires = numbered(spec.MaxRequirements, func(i int) string { return fmt.Sprint("gpus>", 100+i) })
	parsed := wire.InstanceFields{
		IPXEScript: shortScript, Completion: "phone-home", UserData: costliest.UserData, Selector: noSuchLabel,
	}
	// Each client has its own instance, and two bodies take turns, so that each request changes something.
	changes := numbered(2, func(int) request {
		fields := largeFields()
		fields.Labels = longLabels()
		return s.request(token, http.MethodPatch, "/instances/", changeTo(fields)).withKey()
	})
	list := s.request(token, http.MethodGet, fmt.Sprint("/instances?limit=", wire.MaxPageSize), nil)
	replay := s.request(token, http.MethodGet, "/events?after=0", nil)
	// A tenant's streams are paced, so each is dropped early. Otherwise none would end within a turn.
	replay.streamed = min(s.historyBytes(replay), 128<<10)

	const noHost = http.StatusConflict
	kinds := []floodKind{
		{"batches", "batches that do not fit", noHost, always(s.batchOfOneTooMany(token))},
		{"selectors", "creates that no host matches", noHost, always(s.createRequest(token, "nowhere", nowhere))},
		{"requires", "creates whose requirements no host meets", noHost, always(s.createRequest(token, "unmet", unmet))},
		{"capacity", "counts of the free hosts", ok, always(s.request(token, http.MethodGet, "/capacity", nil))},
		{"user-data", "creates with the costliest user data", noHost, always(s.createRequest(token, "parsed", parsed))},
		{"lists", fmt.Sprintf("lists of %d with long labels", owned), ok, always(list)},
		{"reads", "reads of the largest instance", ok, always(s.request(token, http.MethodGet, "/instances/"+ids[0], nil))},
		{"changes", "large changes with keys", ok, func(client, n int) request {
			change := changes[n%2]
			change.path += ids[1+client%(len(ids)-1)]
			return change
		}},
		{"streams", fmt.Sprintf("streams that replay %d KiB of history", replay.streamed>>10), ok, always(replay)},
	}
	return append(slices.Clone(kinds), floodKind{"mixed", "all of those, mixed", ok, func(client, n int) request {
		return kinds[client%len(kinds)].requests(client, n)
	}})
}

// historyBytes is what a stream gives before it falls silent, less what may differ from one time to the next.
func (s *site) historyBytes(stream request) (n int64) {
	const silence, margin = 2 * time.Second, 1 << 10
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	r := got(http.NewRequestWithContext(ctx, stream.method, s.APIURL+stream.path, nil))
	r.Header.Set("Authorization", "Bearer "+stream.token)
	response, err := manyConnections.Do(r)
	must(err)
	defer response.Body.Close()
	for timer := time.AfterFunc(silence, cancel); err == nil; timer.Reset(silence) {
		_, err = io.CopyN(io.Discard, response.Body, margin)
		n += margin
	}
	if n -= 2 * margin; n <= 0 {
		must(fmt.Errorf("the stream of history got %s, and no events", response.Status))
	}
	return n
}

func (s *site) measureFlood(kind floodKind, token string, rounds int) {
	const most, warmUp, longestWarmUp = 5, 500 * time.Millisecond, 30 * time.Second
	letIn := false
	var quiet, flooded bystanders
	var replies []reply
	var lasted, nodeCPU, ownCPU time.Duration
	floodedTurn := func() {
		began, node, own := time.Now(), cpuTime(s.PID()), cpuTime(os.Getpid())
		f := startFlood(s.ctx, kind.requests)
		defer func() {
			lasted += time.Since(began)
			nodeCPU += max(0, cpuTime(s.PID())-node)
			ownCPU += cpuTime(os.Getpid()) - own
			replies = append(replies, f.abandon()...)
		}()
		// The first turn also waits to see that the requests are what they are meant to be.
		for warm := false; !warm; warm = letIn || !s.Running() || time.Since(began) > longestWarmUp {
			sleep(s.ctx, warmUp)
			letIn = letIn || f.hasGot(kind.status)
		}
		s.bystandersTurn(token, &flooded)
	}
	node := s.withinMemory(func() {
		for round := 0; round < rounds && s.Running(); round++ {
			s.resumeAndSettle()
			s.bystandersTurn(token, &quiet)
			s.resumeAndSettle()
			floodedTurn()
		}
	})
	s.resumeAndSettle()

	what := "a flood of " + kind.name
	report(what, node.lived && letIn, node.String(),
		"%s in %s (some must be %d); the node took %.2f cores, and the clients and the simulator %.2f", statuses(replies),
		lasted.Round(time.Second), kind.status, nodeCPU.Seconds()/lasted.Seconds(), ownCPU.Seconds()/lasted.Seconds())
	compare := func(request string, with, without timings) {
		ratio := with.against(without)
		report("  "+request+", against without it", ratio <= most && len(with.took) > 0 && with.failed+without.failed == 0,
			fmt.Sprintf("%.3g (target at most %d)", ratio, most), "%s, against %s", with, without)
	}
	compare("another tenant's create", flooded.create, quiet.create)
	compare("another tenant's list", flooded.list, quiet.list)
	compare("an operator's pause", flooded.pause, quiet.pause)
}

// bystandersTurn ends with the pause, which refuses creates and wakes every host.
func (s *site) bystandersTurn(token string, times *bystanders) {
	const gap, longest = 40 * time.Millisecond, 5 * time.Second
	var tenant, operator caller
	defer tenant.hangUp()
	defer operator.hangUp()
	list := s.request(token, http.MethodGet, fmt.Sprint("/instances?limit=", bystanderInstances), nil)
	for n, began := 0, time.Now(); n < samplesInTurn && time.Since(began) < longest; n++ {
		times.list.add(tenant.send(s.ctx, list))
		sleep(s.ctx, gap)
		times.create.add(tenant.send(s.ctx, s.createRequest(token, filled("new-", 20), smallInstance).withKey()))
		sleep(s.ctx, gap)
	}
	times.pause.add(operator.send(s.ctx, s.request(s.Token(), http.MethodPost, "/site/pause", nil)))
}

func (s *site) resumeAndSettle() {
	if !s.Running() {
		must(errors.New("the node has gone"))
	}
	got(s.api.ResumeSite(s.ctx))
	s.settle()
}
