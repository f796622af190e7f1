//go:build e2e

package simulated

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"example.com/reeve/bmc/sim"
)

func TestNoTenantGetsAnothersDisks(t *testing.T) {
	t.Parallel()
	site := newSite(t, map[string]string{"release_erase": "redfish"})
	on := func(config sim.Config, test func(*subject)) func(*testing.T) {
		return func(t *testing.T) { test(site.rack(t, config)) }
	}
	together(t, map[string]func(*testing.T){
		"host erase": on(sim.Config{OS: "old", Faults: []sim.Fault{sim.LateDrive}}, func(m *subject) {
			m.register()
			m.cli("host", "erase", m.Name(), "--yes", "--wait")
			m.expect(m.Disk().Blank && m.Status().Boots == 1, "the erase is over, and the drives are not blank")
		}),
		"a host that is removed and registered again": on(sim.Config{}, dataOutlastsItsHost),
		"a host that is pointed at another machine":   on(sim.Config{}, dataStaysWithItsMachine),
		"another machine's BMC":                       on(sim.Config{OS: "somebody's", On: true}, swappedBMCIsBlocked),
		"one BMC at two addresses":                    on(sim.Config{}, secondAddressIsBlocked),
	})
}

func (m *subject) orderAs(tenant string) int {
	m.call(http.MethodPost, "/tenants", object{"name": tenant})
	m.call(http.MethodPatch, m.hostPath(), object{"labels": object{"only": m.Name()}})
	return m.status(http.MethodPost, "/instances", object{
		"name": "wanted", "tenant": tenant, "selector": object{"only": m.Name()}, "completion": "none",
	})
}

func dataOutlastsItsHost(m *subject) {
	m.register()
	m.provision(1)
	m.cli("host", "remove", m.Name(), "--force", "--yes")
	m.register()
	m.expect(m.host().DataOwner == "default", "the data's owner is %q", m.host().DataOwner)
	m.expect(m.orderAs("second") == http.StatusConflict, "another tenant got the host")
	m.cli("host", "erase", m.Name(), "--yes", "--wait")
	m.expect(m.Disk().Blank && m.orderAs("third") == http.StatusCreated, "the erased host is not back in the pool")
}

func dataStaysWithItsMachine(m *subject) {
	m.register()
	m.provision(1)
	other := m.site.rack(m.t, sim.Config{})
	m.call(http.MethodPatch, m.hostPath(), object{"macs": other.MACs(), "bmc": m.endpoint(other.addresses.Host)})
	m.call(http.MethodPost, "/hosts", object{"name": "again", "macs": m.MACs(), "bmc": m.endpoint(m.addresses.Host)})
	var again view
	m.await("the machine to be registered again", func() bool {
		again = m.call(http.MethodGet, "/hosts/again", nil)
		return again.State == "Ready"
	})
	m.expect(again.DataOwner == "default", "the data's owner is %q", again.DataOwner)
}

// registerAs registers the machine's BMC under another name and MAC, and expects a blocking condition.
func (m *subject) registerAs(name, mac, address, code string) {
	m.t.Helper()
	m.call(http.MethodPost, "/hosts", object{
		"name": name, "macs": []string{mac}, "bmc": m.endpoint(address), "maintenance": false,
	})
	m.await("the condition "+code, func() bool {
		host := m.call(http.MethodGet, "/hosts/"+name, nil)
		return host.Availability == "blocked" &&
			slices.ContainsFunc(host.Conditions, func(c condition) bool { return c.Code == code && c.Blocking })
	})
	status := m.status(http.MethodPost, "/hosts/"+name+"/erase", object{})
	m.expect(status == http.StatusConflict, "an erase of %s got %d", name, status)
}

func swappedBMCIsBlocked(m *subject) {
	m.registerAs(m.Name(), "02:aa:00:00:00:01", m.addresses.Host, "other-macs")
	m.expect(m.orderAs("unlucky") == http.StatusConflict, "a tenant got the host")
	m.expect(len(m.BMC().PowerLog()) == 0 && !m.Disk().Blank, "the other machine was touched")
}

func secondAddressIsBlocked(m *subject) {
	m.register()
	second := httptest.NewServer(m.BMC())
	m.t.Cleanup(second.Close)
	m.registerAs("twin", "02:aa:00:00:00:02", second.URL, "duplicate-machine")
	m.provision(1)
	status := m.status(http.MethodPost, "/instances", object{"name": "twin", "host": "twin", "completion": "none"})
	m.expect(status == http.StatusConflict, "an order for the second host got %d", status)
	cycle := m.status(http.MethodPost, "/hosts/twin/power-cycle", nil)
	lock := m.status(http.MethodPut, "/hosts/twin/lock", object{"reason": lockReason, "off": true})
	m.expect(cycle == http.StatusConflict && lock == cycle, "its power cycle got %d, and its lock %d", cycle, lock)
}
