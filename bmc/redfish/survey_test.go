package redfish

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"example.com/reeve/actors/driver"
)

func neverAnswer(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func TestHangingFactsHoldUpNoPollAndNoCommand(t *testing.T) {
	for _, c := range []struct {
		name     string
		sessions bool
		address  func(host int) string
	}{
		{"one BMC under Basic authentication", false, func(int) string { return "http://127.0.0.1" }},
		{"one BMC with sessions", true, func(int) string { return "http://127.0.0.1" }},
		{"many BMCs", true, func(host int) string { return fmt.Sprint("http://127.0.0.", host+1) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			onFakeTime(t, pace{}, func(t *testing.T, p *plain) {
				if p.furnish(); c.sessions {
					p.resource(rootPath, `{"Links": {"Sessions": `+ref("/sessions")+`}}`)
					p.on("POST /sessions", respond(http.StatusCreated, "{}", "X-Auth-Token", "token"))
				}
				if c.address(0) != c.address(1) {
					p.connections = newConnectionLimit(fewConnections, p.closeIdleConnections)
				}
				p.on("GET "+cpusPath, neverAnswer)
				ctx, cancel := context.WithCancel(t.Context())
				var surveys sync.WaitGroup
				for host := range 2 * maxRequestsPerBMC {
					surveys.Go(func() { _, _ = p.Facts(ctx, accessTo(c.address(host))) })
				}
				// Some of their requests run out of time meanwhile.
				for range 3 {
					synctest.Wait()
					began := time.Now()
					ok(t, errorOf(p.Read(t.Context(), p.access)))
					ok(t, errorOf(p.Reset(t.Context(), p.access, driver.ForceOff)))
					equal(t, "time for a poll and a command", time.Since(began), 0)
					time.Sleep(defaultTimeout)
					synctest.Wait()
					equal(t, "taken for silent", p.services[p.access.Address].silent.Load(), false)
				}
				cancel()
				surveys.Wait()
			})
		})
	}
}

func TestAHangingPartCostsNoOther(t *testing.T) {
	onFakeTime(t, pace{}, func(t *testing.T, p *plain) {
		p.furnish().on("GET "+memoryPath+"/0", neverAnswer)
		facts, err := p.Facts(t.Context(), p.access)
		ok(t, err)
		equal(t, "facts", totalsOf(facts, ""), totals{
			cpus: 1, cores: 8, cpuModel: "Xeon 1", arch: "amd64", disks: 1, nics: 1,
		})
		equal(t, "says why", strings.Contains(facts.Unread[0], "memory is unknown: the BMC at"), true)
	})
}

func TestASlowBMCGivesWhatWasReadInTime(t *testing.T) {
	onFakeTime(t, pace{replying: 5 * time.Second}, func(t *testing.T, p *plain) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		facts, err := p.furnish().Facts(ctx, p.access)
		ok(t, err)
		equal(t, "memory", facts.MemoryMiB, 1024)
		equal(t, "NICs", countOf(facts.NICs), unknownCount)
		equal(t, "says why", strings.Contains(join(facts.Unread), "too slow"), true)
	})
}

func TestFactsAskNoMoreOfABMCThatHasStoppedAnsweringOrRefusesThePassword(t *testing.T) {
	for name, c := range map[string]struct {
		answer http.HandlerFunc
		asked  int64
	}{
		"silent":   {neverAnswer, factsLimits.maxUnanswered},
		"refusing": {respond(http.StatusUnauthorized, ""), 1},
	} {
		t.Run(name, func(t *testing.T) {
			onFakeTime(t, pace{}, func(t *testing.T, p *plain) {
				var asked atomic.Int64
				p.furnish().collection(cpusPath, "0", "1", "2", "3", "4")
				for i := range 5 {
					p.on(fmt.Sprintf("GET %s/%d", cpusPath, i), func(w http.ResponseWriter, r *http.Request) {
						asked.Add(1)
						c.answer(w, r)
					})
				}
				facts, err := p.Facts(t.Context(), p.access)
				ok(t, err)
				equal(t, "requests", asked.Load(), c.asked)
				equal(t, "NICs", countOf(facts.NICs), unknownCount)
			})
		})
	}
}

func TestFactsFailWithTheirSystemOrTheirContext(t *testing.T) {
	p := newPlain(t).furnish()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	p.on("GET "+memoryPath, func(http.ResponseWriter, *http.Request) { cancel() })
	wantError(t, errorOf(p.Facts(ctx, p.access)), driver.Temporary, "interrupted")
	p.on("GET "+systemPath, http.NotFound)
	equal(t, "gone", wantError(t, errorOf(p.Facts(t.Context(), p.access)), driver.Temporary, "404").SystemGone, true)
}

func TestFactsExpandAListIfTheBMCWill(t *testing.T) {
	p := newPlain(t).furnish()
	p.resource(rootPath, `{"ProtocolFeaturesSupported": {"ExpandQuery": {"NoLinks": true}}}`)
	p.resource(memoryPath+"?$expand=.",
		`{"Members": [{"@odata.id": "/nowhere", "Id": "A", "CapacityMiB": 2048}, `+ref(memoryPath+"/0")+`]}`)
	facts, err := p.Facts(t.Context(), p.access)
	ok(t, err)
	equal(t, "memory, of which one module was expanded", facts.MemoryMiB, 3072)
	equal(t, "cores, whose list was not", facts.Cores, 8)
}

func TestFactsStopAtTheirLimitOfRequests(t *testing.T) {
	onFakeTime(t, pace{}, func(t *testing.T, p *plain) {
		cards := make([]card, driver.MaxParts)
		for i := range cards {
			cards[i] = videoCard
		}
		p.furnish().cards(devicesPath, cards...)
		facts, err := p.Facts(t.Context(), p.access)
		ok(t, err)
		equal(t, "says why", strings.Contains(facts.Unread[0], "GPUs are unknown: the BMC's hardware takes more than"), true)
	})
}
