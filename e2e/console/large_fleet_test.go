//go:build e2e

package console

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"example.com/reeve/bmc/sim"
)

const (
	largeFleet      = 10_000
	largeFleetInUse = 600
)

// painted waits for the frame after the next, by when all that came before is on the screen.
func (b *browser) painted() {
	_, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](
		"new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))",
		chromedp.EvalAwaitPromise))
	must(b.t, err)
}

// BenchmarkLargeFleet times the console from its address to a painted map, from a change of one
// host to its cell, and from a filter's text to its result.
// The baseline is reading the same fleet through GET /hosts.
func BenchmarkLargeFleet(b *testing.B) {
	s := newSite(b, sim.NetworkConfig{OneListener: true}, "5m")
	s.addLargeFleet()
	page := newBrowser(b)
	page.do(chromedp.Navigate(s.APIURL + "/console/#token=" + s.Token()))
	page.sees("#connection", "Live")

	var load, change, filter, baseline time.Duration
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
		timed(&filter, func() {
			page.search("in use gpu=h100")
			page.await("document.getElementsByClassName('cell').length == %d", largeFleetInUse)
			page.painted()
		})
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(load.Seconds()/float64(b.N), "s/load")
	b.ReportMetric(change.Seconds()/float64(b.N), "s/change")
	b.ReportMetric(filter.Seconds()/float64(b.N), "s/filter")
	b.ReportMetric(load.Seconds()/baseline.Seconds(), "load/baseline")

	page.search("")
	s.install("late", "sim-9000", sim.Script{NoPhoneHome: true})
	page.sees(cell("sim-9000") + ".provisioning")
	page.await("getComputedStyle(document.querySelector('.problem + .problem')).boxShadow == 'none'")
	page.photograph("large")
	page.await("document.documentElement.dataset.theme = 'dark'")
	page.tabTo("#group")
	page.press(kb.End, kb.Tab)
	page.sees("#map h3")
	page.photograph("large-grouped")
	page.do(onPhone)
	page.fits()
	page.photograph("large-phone")
	page.goTo("#/pools")
	page.sees("#pool-list", "500 no-power-control")
	page.photograph("large-pools")
}

func (s *site) addLargeFleet() {
	const perRow, troubledRow, broken = 500, 7, 4
	var hosts []object
	for number := 1; number <= largeFleet; number++ {
		row, config := (number-1)/perRow+1, sim.Config{Number: number}
		if row == troubledRow {
			config.Faults = []sim.Fault{sim.NoResetAction}
		}
		_, host := s.rackWith(config, object{"row": fmt.Sprint("row-", row), "gpu": "h100"})
		hosts = append(hosts, host)
	}
	s.call(http.MethodPost, "/hosts/import", object{"hosts": hosts})
	s.until("the hosts to be registered", func() bool { return s.count("Registering") == 0 })
	s.call(http.MethodPost, "/instances/batch",
		object{"namePrefix": "job", "count": largeFleetInUse, "completion": "none"})
	for i := range broken {
		s.install(fmt.Sprint("broken-", i), fmt.Sprint("sim-", 2100+1777*i), sim.Script{Broken: true})
	}
	s.until("the installs to end", func() bool {
		return s.count("Assigned/Ready")+s.count("Failed") == largeFleetInUse+broken
	})
}
