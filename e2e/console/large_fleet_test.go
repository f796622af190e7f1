//go:build e2e

package console

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"example.com/reeve/bmc/sim"
)

const largeFleet = 10_000

// painted waits for the frame after the next, by when all that came before is on the screen.
func (b *browser) painted() {
	_, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](
		"new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))",
		chromedp.EvalAwaitPromise))
	must(b.t, err)
}

// BenchmarkLargeFleet times the console from its address to a painted map, and from a change of one
// host to its cell. The baseline is reading the same fleet through GET /hosts.
func BenchmarkLargeFleet(b *testing.B) {
	s := newSite(b, sim.NetworkConfig{OneListener: true}, "5m")
	s.addLargeFleet()
	page := newBrowser(b)
	page.do(chromedp.Navigate(s.APIURL + "/console/#token=" + s.Token()))
	page.sees("#connection", "Live")

	var load, change, baseline time.Duration
	timed := func(total *time.Duration, work func()) {
		began := time.Now()
		work()
		*total += time.Since(began)
	}
	for i := 0; b.Loop(); i++ {
		page.do(chromedp.Navigate("about:blank"))
		timed(&baseline, func() { s.count("") })
		timed(&load, func() {
			page.do(chromedp.Navigate(s.APIURL + "/console/"))
			page.await("document.getElementsByClassName('cell').length == %d", largeFleet)
			page.painted()
		})
		timed(&change, func() {
			name := fmt.Sprint("sim-", largeFleet-i)
			s.call(http.MethodPatch, "/hosts/"+name, object{"maintenance": true})
			page.await("document.querySelector(%q)", cell(name)+".maintenance")
			page.painted()
		})
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(load.Seconds()/float64(b.N), "s/load")
	b.ReportMetric(change.Seconds()/float64(b.N), "s/change")
	b.ReportMetric(load.Seconds()/baseline.Seconds(), "load/baseline")

	s.install("late", "sim-9000", sim.Script{NoPhoneHome: true})
	page.sees(cell("sim-9000") + ".provisioning")
	page.photograph("large")
	page.await("document.documentElement.dataset.theme = 'dark'")
	page.tabTo("#group")
	page.press(kb.End, kb.Tab)
	page.sees("#map h3")
	page.photograph("large-grouped")
}

func (s *site) addLargeFleet() {
	const perRow, inUse, broken = 500, 600, 4
	var hosts []object
	for number := 1; number <= largeFleet; number++ {
		hosts = append(hosts, s.rack(number, object{"row": fmt.Sprint("row-", (number-1)/perRow+1), "gpu": "h100"}))
	}
	s.call(http.MethodPost, "/hosts/import", object{"hosts": hosts})
	s.await("the hosts to be registered", func() bool { return s.count("Registering") == 0 })
	s.call(http.MethodPost, "/instances/batch", object{"namePrefix": "job", "count": inUse, "completion": "none"})
	for i := range broken {
		s.install(fmt.Sprint("broken-", i), fmt.Sprint("sim-", 2100+1777*i), sim.Script{Broken: true})
	}
	s.await("the installs to end", func() bool { return s.count("Assigned/Ready")+s.count("Failed") == inUse+broken })
}

func (s *site) await(what string, done func() bool) {
	for deadline := time.Now().Add(10 * patience); !done(); time.Sleep(time.Second) {
		if time.Now().After(deadline) {
			s.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// count pages through the hosts in a state, or through all.
func (s *site) count(state string) (hosts int) {
	for query := (url.Values{"state": {state}, "limit": {"5000"}}); ; {
		var page struct {
			Items []struct{}
			Next  string
		}
		_, err := s.Call(s.t.Context(), http.MethodGet, "/api/v1/hosts?"+query.Encode(), nil, &page)
		must(s.t, err)
		if hosts += len(page.Items); page.Next == "" {
			return hosts
		}
		query.Set("cursor", page.Next)
	}
}
