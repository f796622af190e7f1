//go:build e2e

package console

import (
	"net/http"

	"github.com/chromedp/chromedp/kb"

	"example.com/reeve/bmc/sim"
)

func (s scene) advisesACorrection() {
	s.goTo("#/hosts/" + failedLong)
	s.sees("#explanation .command", "--custom-ipxe --ipxe-script FILE")
	s.lacks("#explanation", "power-cycle")
}

func (s scene) resetsLanes() {
	s.goTo("#/hosts/rented")
	s.sees("#timeline", "Assigned/Ready")
	s.click("#lanes button:nth-child(3)")
	s.lacks("#timeline", "Assigned/Ready")
	s.goTo("#/hosts/" + failedLong)
	s.sees("#timeline", "Failed", "the script was served")
	s.lists(`#lanes [aria-pressed="true"]`)
}

func (s scene) showsALock() {
	s.sees(".tile.locked", "1")
	s.sees(cell("held")+".locked", "Locked")
	s.sees("#locks", "held off: smoke was seen")
	s.click("#locks a")
	s.sees("#lock", "Locked and held off", lockReason)
	s.sees("#host-state", "operator")
	s.sees("#explanation .command", "reeve host unlock held")
}

func (s scene) showsHardware() {
	s.goTo("#/hosts/" + freeLong)
	s.sees("#hardware-facts", "8 × "+sim.DefaultGPUModel, "2,048 GiB", "From the BMC")
	s.tabTo("#hardware-nics summary")
	s.press(kb.Enter)
	s.sees("#hardware-nics dl", s.machines[freeLong].MACs()[0])
	// The list stays open while the page is drawn again.
	s.call(http.MethodPatch, "/hosts/"+freeLong, object{"setLabels": object{"seen": "yes"}})
	s.sees("#facts", "seen=yes")
	s.sees("#hardware-nics dl")
	s.focusIsOn("#hardware-nics summary")

	s.goTo("#/hosts/complains")
	s.sees("#host-name", "complains")
	s.sees("#hardware-note")
	s.lists("#hardware-facts dt")
}

func (s scene) showsProgress() {
	s.sees(cell("writes"), "Provisioning · writing")
	s.click(cell("writes"))
	s.sees("#progress", "writing 50%")
	s.await("document.querySelector('#progress progress').value == 50")
	s.photograph("progress")
}

func (s scene) showsLastLines() {
	s.goTo("#/hosts/panics")
	s.sees("#last-lines", sim.PanicLine)
	s.photograph("last-lines")
}

func (s scene) ordersProblemsByTheirTimes() {
	// The host has been Ready since before the other one's BMC first complained.
	s.machines["resting"].Inject(sim.NoResetAction)
	s.call(http.MethodPost, "/hosts/resting/refresh", nil)
	s.lists("#attention-list li:has(.mark.problem) a", "resting", "complains")
	s.sees(`#attention-list li:has([href$="resting"])`, "no-power-control", "blocking")

	var host struct{ Conditions []struct{ Since string } }
	_, err := s.Call(s.t.Context(), http.MethodGet, "/api/v1/hosts/resting", nil, &host)
	must(s.t, err)
	s.await(`document.querySelector('#attention-list li:has([href$="resting"]) time').dateTime == %q`,
		host.Conditions[0].Since)
	s.goTo("#/hosts/resting")
	s.sees("#conditions", "no-power-control", "blocking")
	s.await("document.querySelector('#conditions time').dateTime == %q", host.Conditions[0].Since)
	// The message stands once, under its condition.
	s.lists("#explanation > .error")

	s.machines["resting"].Inject(sim.Unreachable)
	s.sees("#conditions li:first-child", "bmc-unreachable")
	s.photograph("conditions")
	s.machines[longest].Inject(sim.Unreachable)
	s.goTo("#/")
	s.sees("#attention-codes", "bmc-unreachable 3")
	s.click(`#attention-codes [value="no-power-control"]`)
	s.shows("resting")
}

func (s scene) dropsARemovedHost() {
	s.goTo("#/hosts/leaves")
	s.sees("#facts", "free")
	s.call(http.MethodDelete, "/hosts/leaves", nil)
	s.sees("#host-error", "removed")
	s.await("!document.querySelector('#host-about').checkVisibility() && !document.querySelector('#host-state').innerText")
	s.sees("#timeline", "Ready")
	s.goTo("#/hosts/never-was")
	s.sees("#host-error", "no such host")
}
