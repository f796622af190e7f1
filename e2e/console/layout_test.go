//go:build e2e

package console

import (
	"fmt"
	"net/http"

	"github.com/chromedp/chromedp"

	"example.com/reeve/bmc/sim"
)

// fits waits until the page needs no scrolling sideways, and no text leaves its panel, card or button.
func (b *browser) fits() {
	b.t.Helper()
	b.await("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
	b.await(`[...document.querySelectorAll('main:not([hidden]) :is(.panel, .cards .cell, button)')].every((box) => {
		const content = document.createRange();
		content.selectNodeContents(box);
		return content.getBoundingClientRect().right <= box.getBoundingClientRect().right + 1;
	})`)
}

func (s scene) fitsLongNames() {
	for screen, size := range map[string]chromedp.Action[chromedp.Void]{
		"desktop": onDesktop, "tablet": chromedp.EmulateViewport(920, 700), "phone": onPhone,
	} {
		s.do(size)
		for _, page := range []struct{ name, fragment, ready, text string }{
			{"fleet", "#/", "#attention-list", longest},
			{"grouped", "#/?group=label.note", "#map", "no note label"},
			{"failed", "#/hosts/" + failedLong, "#explanation", "--ipxe-script"},
			{"longest", "#/hosts/" + longest, "#explanation", "reeve host refresh " + longest},
			{"pools", "#/pools", "#pool-list", "To rent now"},
			{"rollout", "#/rollouts/bios", "#rollout", "no rack label"},
		} {
			s.goTo(page.fragment)
			s.sees(page.ready, page.text)
			s.photograph(page.name + "-" + screen)
			s.fits()
		}
	}
}

func (s scene) showsWholeNames() {
	for _, size := range []chromedp.Action[chromedp.Void]{onDesktop, onPhone} {
		s.do(size)
		for _, name := range []string{failedLong, freeLong} {
			s.sees(cell(name)+" b", name)
			s.await("((name) => name.scrollWidth <= name.clientWidth && name.scrollHeight <= name.clientHeight)"+
				"(document.querySelector(%q))", cell(name)+" b")
		}
	}
}

func (s scene) showsTheMapOnATap() {
	sideways := chromedp.EmulateViewport(660, 320, chromedp.EmulateMobile, chromedp.EmulateTouch)
	for _, size := range []chromedp.Action[chromedp.Void]{sideways, onPhone} {
		s.do(size)
		s.goTo("#/")
		s.lacks("#shown", "of")
		s.do(chromedp.Tap(".tile.locked"))
		s.shows("held")
		s.isOnScreen(cell("held"))
	}
	s.photograph("tapped")
	s.do(sideways)
	s.goTo("#/pools")
	s.click(`[data-pool="default"] a[href$="in-use"]`)
	s.shows("panics", "rented", "writes")
	s.isOnScreen(cell("panics"))
}

func (s scene) showsARolloutOnATap() {
	for number := range 12 {
		path := fmt.Sprint("/firmware-baselines/paused-", number)
		s.call(http.MethodPut, path, object{
			"kind": "host", "imageUri": sim.FirmwareURL(s.images, sim.HostFirmware, "9.9"), "paused": true,
			"versions": object{sim.HostFirmware: "9.9"}, "selector": object{"fw": "no"},
		})
		defer s.call(http.MethodDelete, path, nil)
	}
	s.do(onPhone)
	s.arrive("#/rollouts")
	s.click(`#rollout-list [href$="paused-1"]`)
	s.sees("#rollout-name", "paused-1")
	s.isOnScreen("#rollout-name")
	s.photograph("rollout-tapped")
}
