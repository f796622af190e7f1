//go:build e2e

package console

import (
	"fmt"
	"net/http"

	"github.com/chromedp/chromedp"

	"example.com/reeve/bmc/sim"
)

func (s scene) keepsActivity() {
	for edit := range 250 {
		s.call(http.MethodPatch, "/hosts/serviced", object{"setLabels": object{"edit": fmt.Sprint(edit)}})
	}
	s.do(chromedp.Reload())
	s.await("document.querySelectorAll('#activity .brief').length == 8")
	s.sees("#activity", "leaves")
}

func (s scene) keepsTheSelection() {
	s.goTo("#/hosts/panics")
	s.sees("#timeline pre", sim.PanicLine)
	s.await(`(window.lines = document.querySelector('#timeline pre'), lines.focus(),
		getSelection().selectAllChildren(lines), true)`)
	s.call(http.MethodPatch, "/hosts/panics", object{"setLabels": object{"seen": "yes"}})
	s.sees("#timeline li:nth-child(2)", "labels")
	s.await("document.activeElement == lines && getSelection().toString().includes(%q)", sim.PanicLine)
}

// outlastsUnreadRollouts holds a reading of the roll-outs in the page, and then fails it.
func (s scene) outlastsUnreadRollouts() {
	s.await(`window.fetch = ((fetch) => (url, options) => url.pathname.endsWith('/firmware-baselines')
		? new Promise((_, reject) => { window.fail = reject; }) : fetch(url, options))(fetch)`)
	s.await("window.fail")
	s.call(http.MethodPatch, "/hosts/fw-1", object{"maintenance": true})
	s.sees(cell("fw-1") + ".maintenance")
	s.await("(fail(new TypeError()), true)")
	s.sees("#rollouts-unread", "out of date")
	s.sees("#connection", "Live")
	s.sees("#unfinished", "bios")
}

func (s scene) showsOverdueHosts() {
	// The page takes its time from the Date header, which is the only one that it reads.
	s.await("Headers.prototype.get = () => new Date(Date.now() + 86_400_000).toUTCString()")
	s.search("overdue writes")
	s.sees(cell("writes") + ".problem")
	s.call(http.MethodPost, "/site/pause", nil)
	defer s.call(http.MethodPost, "/site/resume", nil)
	s.sees("#paused")
	s.shows()
}

// noticesAFrozenNode tells the page's own watch from the time limit of a request by what has happened, not by a clock:
// when the banner shows, no request has been given up.
func (s scene) noticesAFrozenNode() {
	s.do(onPhone)
	s.await(`window.fetch = ((fetch) => (...request) => fetch(...request).catch((error) => {
		window.gaveUp = true;
		throw error;
	}))(fetch)`)
	s.await("(scrollTo(0, document.body.scrollHeight), scrollY > innerHeight)")
	must(s.t, s.Freeze())
	thaw := func() { must(s.t, s.Thaw()) }
	defer thaw()
	s.sees("#offline", "Reeve does not answer", "as of")
	s.sees("#connection", "Disconnected")
	if s.holds("window.gaveUp") {
		s.t.Error("the page was Live until a request ran out of time")
	}
	s.isOnScreen("#offline")
	s.photograph("frozen")
	thaw()
	s.sees("#connection", "Live")
}
