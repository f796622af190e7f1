//go:build e2e

package console

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"example.com/reeve/bmc/sim"
)

func cell(host string) string { return fmt.Sprintf(`.cell[data-host=%q]`, host) }

const stranger = "02:00:00:00:00:bb"

// visit is one operator's time at the console, all by keyboard.
type visit struct {
	*browser
	site  *site
	token string
}

func TestConsole(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.NetworkConfig{}, "2s")
	for number := 1; number <= 12; number++ {
		s.call(http.MethodPost, "/hosts", s.rack(number, object{"rack": fmt.Sprint("r", (number+5)/6)}))
	}
	s.addComplainer("z-complains", bmcMarkup)
	s.call(http.MethodPatch, "/hosts/sim-2", object{"labels": object{"rack": "r1", "note": labelMarkup}})
	s.bootStranger(stranger)
	v := visit{
		browser: newBrowser(t), site: s,
		token: s.call(http.MethodPost, "/operator-tokens", object{"name": "wall", "readOnly": true}),
	}

	v.signIn()
	v.watchChanges()
	v.openTimeline()
	v.filter()
	v.readMarkup()
	v.turnPages()
	v.outlastRestart()
	v.loseToken()
	v.arriveWithToken()

	requests, _ := v.recorded()
	if len(requests) == 0 {
		t.Error("no request was recorded")
	}
	for _, request := range requests {
		if !strings.HasPrefix(request, "GET "+s.APIURL+"/") || strings.Contains(request, v.token) ||
			strings.Contains(request, s.Token()) {
			t.Errorf("the console must only read, from Reeve, with no token in the address: %s", request)
		}
	}
}

func (v visit) signIn() {
	v.do(chromedp.Navigate(v.site.APIURL))
	v.focusIsOn("#token")
	v.press("not-the-token", kb.Enter)
	v.sees("#refusal", "does not know")
	v.photograph("sign-in")
	v.press(v.site.call(http.MethodPost, "/tenants", object{"name": "blue"}), kb.Enter)
	v.sees("#refusal", "tenant's token")
	v.press(v.token, kb.Enter)
	v.sees("#connection", "Live")
	v.sees("#shown", "13")
}

func (v visit) watchChanges() {
	v.await("window.sameLoad = true")
	v.sees(cell("sim-1") + ".ready")
	v.sees(cell("sim-3") + ".ready")
	v.site.install("web", "sim-1", sim.Script{Forbidden: 1})
	v.site.install("broken", "sim-3", sim.Script{Broken: true})
	v.sees(cell("sim-1")+".in-use", "In use", "web")
	v.sees(cell("sim-3")+".failed", "Failed")
	v.sees("#attention-list li:first-child", "sim-3")
	v.sees("#activity", "sim-1")
	v.sees("#unknown", stranger)
	v.keepsPlace(func() {
		v.site.call(http.MethodDelete, "/hosts/sim-12", nil)
		v.sees("#activity", "sim-12")
	})
	v.sees("#shown", "12")
	v.await("window.sameLoad && document.title.startsWith('(2)')")
	v.photograph("fleet")
}

// keepsPlace stands on the second of a host's entries while news pushes it down the list.
func (v visit) keepsPlace(news func()) {
	const (
		second = `document.querySelectorAll('#activity a[href$="/sim-3"]')[1]`
		entry  = `document.activeElement.closest('#activity li').textContent`
	)
	v.sees("#activity .failed")
	v.await("(%s.focus(), window.place = %s)", second, entry)
	news()
	v.await("window.place == %s", entry)
}

func (v visit) openTimeline() {
	v.tabTo(cell("sim-1"))
	v.press(kb.End)
	v.focusIsOn(cell("z-complains"))
	v.press(kb.Home, kb.ArrowDown, kb.ArrowUp, kb.ArrowRight, kb.ArrowRight)
	v.focusIsOn(cell("sim-3"))
	v.sees("#readout", "sim-3", "Failed")
	v.press(kb.Enter)
	v.sees("#explanation", "ProvisioningFailed", "--custom-ipxe")
	v.sees("#timeline", "Assigned/WaitingForProvisioningComplete", "the script was served",
		"the power token passes from power-manager to provisioning", "provisioning sends on")
	v.photograph("host")

	v.tabTo("#lanes button:nth-child(2)")
	v.press(" ")
	v.await(
		"[...document.querySelectorAll('#timeline .lane')].map((lane) => lane.textContent).join() == 'Token,Token,Token'")
	v.press(" ")
	v.site.call(http.MethodPatch, "/hosts/sim-3", object{"maintenance": true})
	v.sees("#timeline", "changed maintenance")
	v.press(kb.Escape)
	v.focusIsOn(cell("sim-3"))
}

func (v visit) filter() {
	v.press("/")
	v.focusIsOn("#search")
	// Unlike a keyboard, chromedp types a character even when its key press was handled.
	v.press(kb.Backspace, "rack=r2")
	v.shows("sim-7", "sim-8", "sim-9", "sim-10", "sim-11")
	v.tabTo("#clear")
	v.press(kb.Enter)
	v.tabTo(".tile.failed")
	v.press(kb.Enter)
	v.shows("sim-3")
	v.do(chromedp.Reload())
	v.shows("sim-3")
	v.tabTo("#clear")
	v.press(kb.Enter)
	v.sees(cell("sim-1"))
}

func (v visit) readMarkup() {
	onlyText := func() {
		v.t.Helper()
		if !v.holds("!document.querySelector('.injected')") {
			v.t.Error("markup became part of the page")
		}
	}
	v.sees("#attention", bmcMarkup)
	v.tabTo("#group")
	v.press(kb.End, kb.ArrowUp)
	v.sees("#map h3", labelMarkup)
	onlyText()
	v.tabTo(`#attention a[href$="z-complains"]`)
	v.press(kb.Enter)
	v.sees("#explanation", bmcMarkup)
	v.sees("#timeline", bmcMarkup)
	onlyText()
	v.await("location.hash = '#/hosts/sim-2'")
	v.sees("#facts", "note="+labelMarkup)
	onlyText()
	v.press(kb.Escape)
}

func (v visit) turnPages() {
	v.tabTo(`#navigation [data-page="pools"]`)
	v.press(kb.Enter)
	v.focusIsOn("#pools-title")
	v.tabTo(`.legend a[href$="in-use"]`)
	v.press(kb.Enter)
	v.shows("sim-1", "sim-3")
	v.tabTo("#clear")
	v.press(kb.Enter)
	v.tabTo(`#navigation [data-page="rollouts"]`)
	v.press(kb.Enter)
	v.sees("#rollout-list", "reeve firmware set")
	v.press(kb.Escape)
	v.sees(cell("sim-1"))
}

func (v visit) outlastRestart() {
	v.await("window.sameLoad = true")
	must(v.t, v.site.Stop(v.t.Context()))
	v.sees("#offline", "Disconnected", "as of")
	v.sees(cell("sim-1"))
	v.photograph("disconnected")
	must(v.t, v.site.Start(v.t.Context()))
	v.site.call(http.MethodPatch, "/hosts/sim-4", object{"maintenance": true})
	v.sees(cell("sim-4") + ".maintenance")
	v.site.call(http.MethodPost, "/site/pause", nil)
	v.sees("#paused", "reeve site resume")
	v.await("window.sameLoad && document.querySelector('#offline').hidden")
}

func (v visit) loseToken() {
	v.site.call(http.MethodDelete, "/operator-tokens/wall", nil)
	v.sees("#refusal", "no longer accepts")
	v.await("!document.body.textContent.includes('sim-1') && !sessionStorage.getItem('reeve-token')")
}

func (v visit) arriveWithToken() {
	v.do(chromedp.Navigate("about:blank"), chromedp.Navigate(v.site.APIURL+"/console/#token="+v.site.Token()))
	v.sees("#connection", "Live")
	v.await("location.hash == '#/'")
	v.tabTo("#sign-out")
	v.press(kb.Enter)
	v.focusIsOn("#token")
}
