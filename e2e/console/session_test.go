//go:build e2e

package console

import (
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func (s scene) opensKioskLinks() {
	token := "token=" + s.Token()
	for link, view := range map[string]string{
		"#" + token + "&group=pool&show=failed": "#/?group=pool&show=failed",
		"#group=pool&" + token:                  "#/?group=pool",
		"#/?group=pool&" + token:                "#/?group=pool",
		"#/?" + token + "&group=pool&q=in+use":  "#/?group=pool&q=in+use",
		"#/?group=pool#" + token:                "#/?group=pool",
		"#/?group=pool?" + token:                "#/?group=pool",
		"#" + token + "#/?group=pool":           "#/?group=pool",
		"#/hosts/held?" + token:                 "#/hosts/held",
		"#/pools&" + token:                      "#/pools",
		"?" + token + "#/?group=pool&" + token:  "#/?group=pool",
	} {
		s.await("(sessionStorage.clear(), true)")
		s.arrive(link)
		s.await("location.hash == %q && !location.search", view)
		s.await("!location.hash.includes('group') || document.querySelector('#map h3').textContent.startsWith('default')")
	}
	s.await("(sessionStorage.clear(), true)")
	s.do(chromedp.Navigate(s.APIURL + "/console/?" + token + "#/pools"))
	s.sees("#refusal", "before the #")
	s.await("location.hash == '#/pools' && !location.search")
}

func (s scene) keepsTheView() {
	const view = "#/?q=gpu%3DNone&group=pool"
	for _, goBack := range []func(){
		func() { s.click("#back") },
		func() { s.click("#to-fleet") },
		func() { s.press(kb.Escape) },
		func() { s.await("(history.back(), true)") },
	} {
		s.goTo(view)
		s.click(cell("rented"))
		s.sees("#facts", "acme/web-1")
		s.do(chromedp.Reload())
		s.sees("#facts", "acme/web-1")
		goBack()
		s.await("location.hash == %q", view)
		s.shows("rented", failedLong)
	}
}

func (s scene) returnsToTheEntry() {
	const last = "#attention-list li:nth-child(6) a"
	s.do(onPhone)
	s.click("#attention-more")
	s.focusIsOn(last)
	s.press(kb.Enter)
	s.sees("#facts")
	s.press(kb.Escape)
	s.focusIsOn(last)
	s.isOnScreen(last)
}

func (s scene) signsOutEverywhere() {
	inSameProfile := chromedp.WithExistingBrowserContext(chromedp.FromContext(s.ctx).BrowserContextID)
	other, asleep := s, s
	other.browser, asleep.browser = openTab(s.t, s.first.ctx, inSameProfile), openTab(s.t, s.first.ctx, inSameProfile)
	other.arrive("#token=" + s.Token())
	asleep.arrive("#token=" + s.Token())
	// A tab that the browser has unloaded hears nothing, and keeps its storage.
	asleep.do(chromedp.Navigate(s.APIURL + "/healthz"))

	s.click("#sign-out")
	s.sees("#token")
	other.sees("#token")
	other.await("!document.body.textContent.includes('rented')")
	asleep.do(chromedp.Navigate(s.APIURL + "/console/"))
	asleep.sees("#token")
	other.arrive("#token=" + s.Token())
}
