//go:build e2e

package console

import (
	"net/http"

	"example.com/reeve/bmc/sim"
)

func (s scene) showsPools() {
	const h100 = `[data-pool="h100"]`
	s.click(`#navigation [data-page="pools"]`)
	s.lists(".pool h2", "default", "h100", "spare")
	s.sees(h100, "2 of 3 free", "1 in-use", "8 × "+sim.DefaultGPUModel, "2,048 GiB of memory")
	s.lists(h100+" .kinds b", "2 hosts")
	s.sees(`[data-pool="default"]`, "1 locked", "1 maintenance")
	s.photograph("pools")

	s.call(http.MethodPatch, "/hosts/"+freeLong, object{"maintenance": true})
	s.sees(h100, "1 of 3 free")
	s.lists(h100+" .kinds b", "1 host")
	s.call(http.MethodPatch, "/hosts/"+freeLong, object{"maintenance": false})
	// Another free host has the label pool=h100.
	s.click(h100 + ` h2 a`)
	s.shows(failedLong, freeLong, longest)
	s.goTo("#/pools")
	s.click(h100 + ` a[href$="free"]`)
	s.shows(freeLong, longest)
}
