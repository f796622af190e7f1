//go:build e2e

package console

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"example.com/reeve/bmc/sim"
)

// The first two are 71 characters long, and differ only in the middle. The third is as long as a name can be.
var (
	failedLong = "gpu-node.hall-a.frankfurt-datacentre-1.row-17.compute.internal.example1"
	freeLong   = "gpu-node.hall-a.frankfurt-datacentre-2.row-17.compute.internal.example1"
	longest    = strings.Repeat("w", 253)
)

const lockReason = "smoke was seen in the rack, and nobody may power on before the electrician has been"

// crowd is a site that has something of all that the console shows.
type crowd struct {
	*site
	machines map[string]*sim.Machine
	first    *browser
}

// scene is one test's tab on the crowd, with storage of its own.
type scene struct {
	*browser
	*crowd
	t *testing.T
}

// TestCrowd shares one site, which is costly to set up. Its parts run in order, and some build on the
// roll-out and the faults of earlier ones.
func TestCrowd(t *testing.T) {
	t.Parallel()
	c := newCrowd(t)
	for _, part := range []struct {
		name string
		run  func(scene)
	}{
		{"a label whose value is None is a group of its own", scene.groupsByNone},
		{"the filter takes quotes and phrases", scene.filtersByPhrases},
		{"the filter takes every word of a host", scene.filtersByPrintedWords},
		{"the advice for a broken script corrects it", scene.advisesACorrection},
		{"a lane that was chosen does not hide the next host's failure", scene.resetsLanes},
		{"a lock", scene.showsALock},
		{"pools and capacity", scene.showsPools},
		{"hardware", scene.showsHardware},
		{"progress", scene.showsProgress},
		{"the serial console's last lines", scene.showsLastLines},
		{"a roll-out and its stages", scene.showsARollout},
		{"a new problem of a resting host comes first, with its own time", scene.ordersProblemsByTheirTimes},
		{"long names stay within the page", scene.fitsLongNames},
		{"cards show whole names", scene.showsWholeNames},
		{"a tap on a count shows the map", scene.showsTheMapOnATap},
		{"a tap on a roll-out shows it", scene.showsARolloutOnATap},
		{"a code narrows the filter", scene.narrowsByCode},
		{"the way back from a host ends at its entry", scene.returnsToTheEntry},
		{"news leaves the selection and the focus alone", scene.keepsTheSelection},
		{"roll-outs that cannot be read hold nothing up", scene.outlastsUnreadRollouts},
		{"no host is overdue while the site is paused", scene.showsOverdueHosts},
		{"a kiosk link keeps its view and loses its token", scene.opensKioskLinks},
		{"the view outlasts a reload of a host's page", scene.keepsTheView},
		{"signing out ends every tab", scene.signsOutEverywhere},
		{"a removed host is not shown as it was", scene.dropsARemovedHost},
		{"activity outlasts many edits", scene.keepsActivity},
		{"a frozen node shows wherever the page is scrolled", scene.noticesAFrozenNode},
	} {
		t.Run(part.name, func(t *testing.T) {
			own := *c
			own.site = new(*c.site)
			own.site.t = t
			s := scene{browser: openTab(t, c.first.ctx, chromedp.WithNewBrowserContext()), crowd: &own, t: t}
			s.arrive("#token=" + c.Token())
			part.run(s)
		})
	}
}

// arrive loads the console anew.
func (s scene) arrive(fragment string) {
	s.t.Helper()
	s.do(chromedp.Navigate("about:blank"), chromedp.Navigate(s.APIURL+"/console/"+fragment))
	s.sees("#connection", "Live")
}

func newCrowd(t *testing.T) *crowd {
	c := &crowd{site: newSite(t, sim.NetworkConfig{}, "2s"), machines: map[string]*sim.Machine{}, first: newBrowser(t)}
	_, err := c.CLI(t.Context(), "agent", "build", "--simulated", "--arch", "amd64")
	must(t, err)
	gpus := sim.Config{GPUs: 8, MemoryGiB: 2048}
	// The console must have logged in before the kernel prints.
	withConsole := sim.Config{SOL: true, Timing: sim.Timing{POST: 2 * time.Second}}
	c.add("rented", "default", sim.Config{}, object{"room": "Hall A", "gpu": "None"})
	c.add("serviced", "default", sim.Config{}, object{"room": "Hall B", "size": `19" wide`})
	c.add("held", "default", sim.Config{}, object{"room": "Hall"})
	c.add("resting", "default", sim.Config{}, object{"gpu": "", "pool": "h100", "door": "unlocked"})
	c.add("panics", "default", withConsole, nil)
	c.add("writes", "default", sim.Config{Faults: []sim.Fault{sim.AgentStalls}}, nil)
	c.add("leaves", "default", sim.Config{}, nil)
	c.add(failedLong, "h100", gpus, object{"room": "Hall A", "gpu": "None", "note": strings.Repeat("m", 255)})
	c.add(freeLong, "h100", gpus, object{"gpu": "h100"})
	c.add(longest, "h100", gpus, object{"gpu": "h100"})
	c.add("fw-1", "spare", sim.Config{}, object{"fw": "yes", "rack": "r2"})
	c.add("fw-2", "spare", sim.Config{Faults: []sim.Fault{sim.UpdateFails}}, object{"fw": "yes", "rack": "r10"})
	c.add("fw-3", "spare", sim.Config{}, object{"fw": "yes"})
	c.until("the hosts to be registered", func() bool { return c.count("Ready") == len(c.machines) })
	c.addComplainer("complains", "the fan tray is missing")

	c.call(http.MethodPost, "/tenants", object{"name": "acme"})
	c.call(http.MethodPost, "/instances",
		object{"name": "web-1", "tenant": "acme", "host": "rented", "completion": "none"})
	c.install(strings.Repeat("i", 63), failedLong, sim.Script{Broken: true})
	c.install("db", "panics", sim.Script{Mode: sim.Panic, RebootsOnPanic: true})
	address, checksum := sim.OSImage(c.images, "debian")
	c.call(http.MethodPut, "/images/debian", object{"url": address, "checksum": checksum})
	c.call(http.MethodPost, "/instances", object{"name": "cache", "host": "writes", "image": "debian"})
	c.call(http.MethodPatch, "/hosts/serviced", object{"maintenanceReason": "a DIMM is being replaced"})
	c.call(http.MethodPut, "/hosts/held/lock", object{"reason": lockReason, "off": true})
	c.until("the installs to end", func() bool { return c.count("Failed") == 2 && c.count("Assigned/Ready") == 1 })
	return c
}

func (c *crowd) add(name, pool string, config sim.Config, labels object) {
	config.Number = len(c.machines) + 1
	if labels == nil {
		labels = object{}
	}
	machine, registration := c.rackWith(config, labels)
	registration["name"], registration["pool"], c.machines[name] = name, pool, machine
	c.call(http.MethodPost, "/hosts", registration)
}
