//go:build e2e

package console

import (
	"fmt"
	"net/http"

	"github.com/chromedp/chromedp"
)

func (s scene) keepsActivity() {
	for edit := range 250 {
		s.call(http.MethodPatch, "/hosts/serviced", object{"setLabels": object{"edit": fmt.Sprint(edit)}})
	}
	s.do(chromedp.Reload())
	s.await("document.querySelectorAll('#activity .brief').length == 8")
	s.sees("#activity", "leaves")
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
