//go:build e2e

package simulated

import (
	"fmt"
	"maps"
	"net/http"
	"strings"

	"example.com/reeve/bmc/sim"
)

const (
	tenantOS   = "tenant-os"
	newVersion = "99.1"
)

func (m *subject) endpoint(address string) object {
	endpoint := object{"address": address, "username": sim.DefaultUsername, "password": sim.DefaultPassword}
	maps.Copy(endpoint, m.login)
	return endpoint
}

func (m *subject) submit() {
	m.t.Helper()
	dpus := []object{}
	for i, address := range m.addresses.DPUs {
		dpus = append(dpus, object{"name": fmt.Sprint("dpu", i), "bmc": m.endpoint(address)})
	}
	bmc := m.endpoint(m.addresses.Host)
	if m.systemID != "" {
		bmc["systemId"] = m.systemID
	}
	host := object{"name": m.Name(), "macs": m.MACs(), "bmc": bmc, "dpus": dpus, "maintenance": false}
	if m.withoutMACs {
		delete(host, "macs")
	}
	m.call(http.MethodPost, "/hosts", host)
}

func (m *subject) register() {
	m.t.Helper()
	m.submit()
	m.awaitState("Ready")
}

// awaitState gives up at once on a host that has failed.
func (m *subject) awaitState(state string) (host view) {
	m.t.Helper()
	m.await("the state "+state, func() bool {
		host = m.host()
		m.expect(host.State != "Failed" || state == "Failed", "the host failed: %+v", host.Failure)
		return host.State == state
	})
	return host
}

func (m *subject) awaitProblem(words string) {
	m.t.Helper()
	m.await(fmt.Sprintf("a problem that says %q", words), func() bool {
		return strings.Contains(strings.ToLower(m.host().Problem), words)
	})
}

func (m *subject) awaitNoProblem() {
	m.t.Helper()
	m.await("the host's problems to clear", func() bool {
		host := m.host()
		return host.Problem == "" && len(host.Conditions) == 0
	})
}

// awaitReadings gives Reeve the chance to do what it must not.
func (m *subject) awaitReadings(count int) {
	m.t.Helper()
	goal := m.BMC().Counts().Reads + count
	m.await("more readings", func() bool { return m.BMC().Counts().Reads >= goal })
}

func (m *subject) create(script sim.Script, more object) {
	m.t.Helper()
	script.Images, script.OS = m.site.images, tenantOS
	order := object{"ipxeScript": script.String(), "completion": "phone-home"}
	maps.Copy(order, more)
	m.order(order)
}

func (m *subject) order(fields object) {
	m.t.Helper()
	order := object{"name": "on-" + m.Name(), "host": m.Name()}
	maps.Copy(order, fields)
	m.await("the host to be allocated", func() bool {
		var created view
		_, err := m.site.Call(m.t.Context(), http.MethodPost, "/api/v1/instances", order, &created)
		// After two failed polls in a row, Reeve rightly gives the host to nobody until one succeeds.
		m.expect(err == nil || m.glitching && strings.Contains(err.Error(), " unreachable"), "%v", err)
		m.instance = created.ID
		return err == nil
	})
}

// awaitInstalled holds Reeve's Ready against the machine.
func (m *subject) awaitInstalled(serves int) {
	m.t.Helper()
	var instance view
	m.await("the instance to be Ready", func() bool {
		instance = m.instanceView()
		m.expect(instance.Status != "Failed", "the instance failed: %+v", instance.Failure)
		return instance.Status == "Ready"
	})
	m.expect(m.Status().Running == tenantOS && m.Disk().OS == tenantOS,
		"Ready, but the tenant's OS is not running from the disk")
	m.expect(instance.CustomPxeServeCount == serves, "%d serves, want %d", instance.CustomPxeServeCount, serves)
}

func (m *subject) provision(serves int) {
	m.t.Helper()
	m.create(sim.Script{}, nil)
	m.awaitInstalled(serves)
}

// release expects a site that erases.
func (m *subject) release() {
	m.t.Helper()
	m.call(http.MethodDelete, m.instancePath(), nil)
	m.awaitState("Ready")
	m.expect(m.Disk().Blank, "the host is back in the pool with data on its drives")
	m.await("the host to be off", func() bool { return m.Status().Power == sim.Off })
}

// workflow is a kind of reprovisioning.
type workflow struct{ kind, component, holder, powerDown string }

var (
	dpuWorkflow  = workflow{"dpu", sim.DPUFirmware, "dpu-reprovisioning", "Reprovisioning/PowerDown"}
	hostWorkflow = workflow{"host", sim.HostFirmware, "host-reprovisioning", "HostReprovisioning/PowerDown"}
)

func (m *subject) askForUpdate(w workflow) {
	m.t.Helper()
	m.call(http.MethodPost, m.hostPath()+"/reprovision", object{
		"kind": w.kind, "imageUri": sim.FirmwareURL(m.site.images, w.component, newVersion),
		"versions": object{w.component: newVersion},
	})
}

func (m *subject) targets(w workflow) []*sim.BMC {
	if w.kind == hostWorkflow.kind {
		return []*sim.BMC{m.BMC()}
	}
	return m.DPUs()
}

func (m *subject) expectUpdated(w workflow) {
	m.t.Helper()
	for _, bmc := range m.targets(w) {
		m.expect(bmc.Firmware()[w.component] == newVersion, "the update is over, but this runs: %v", bmc.Firmware())
	}
}

func (m *subject) update(w workflow) {
	m.t.Helper()
	m.askForUpdate(w)
	m.awaitState("Ready")
	m.expectUpdated(w)
}
