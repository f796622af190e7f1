//go:build e2e

package simulated

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/bmc/sim"
)

// oldOS is on the drives of a machine that has been used.
const oldOS = "old"

// newAgentSite has the agent's boot files, and erases by the agent.
func newAgentSite(t *testing.T, settings map[string]string) *site {
	t.Helper()
	all := map[string]string{"release_erase": "agent"}
	maps.Copy(all, settings)
	s := newSite(t, all)
	s.buildAgent(t, "amd64")
	return s
}

func (s *site) buildAgent(t *testing.T, arch string) {
	t.Helper()
	_, err := s.CLI(t.Context(), "agent", "build", "--simulated", "--arch", arch)
	must(t, err)
}

// on gives a test that gets a registered machine.
func (s *site) on(config sim.Config, test func(*subject)) func(*testing.T) {
	return func(t *testing.T) {
		m := s.rack(t, config)
		m.register()
		test(m)
	}
}

func (m *subject) imageOf(os string) object {
	address, checksum := sim.OSImage(m.site.images, os)
	return object{"url": address, "checksum": checksum}
}

// storeImage stores it under the machine's name, so that tests do not meet.
func (m *subject) storeImage(image object) {
	m.t.Helper()
	m.call(http.MethodPut, "/images/"+m.Name(), image)
}

func (m *subject) createFrom(image, more object) {
	m.t.Helper()
	m.storeImage(image)
	order := object{"image": m.Name()}
	maps.Copy(order, more)
	m.order(order)
}

func (m *subject) installImage(serves int) {
	m.t.Helper()
	m.createFrom(m.imageOf(tenantOS), nil)
	m.awaitInstalled(serves)
}

func (m *subject) reinstall(change object) {
	m.t.Helper()
	all := object{"rebootWithCustomIpxe": true}
	maps.Copy(all, change)
	m.call(http.MethodPatch, m.instancePath(), all)
}

func (m *subject) timesPrinted(words string) (count int) {
	for _, line := range m.Console() {
		if strings.Contains(line.Text, words) {
			count++
		}
	}
	return count
}

func (m *subject) awaitScreen(words string) {
	m.t.Helper()
	m.await("the screen to say: "+words, func() bool { return m.timesPrinted(words) > 0 })
}

// expectDrives takes each drive as OS/DATA.
func (m *subject) expectDrives(want ...string) {
	m.t.Helper()
	var got []string
	for _, drive := range m.Drives() {
		got = append(got, drive.OS+"/"+drive.Data)
	}
	m.expect(slices.Equal(got, want), "the drives hold %q, want %q", got, want)
}

func (m *subject) expectUntouched() {
	m.t.Helper()
	m.expectDrives(oldOS+"/"+oldOS, "/"+oldOS)
}

// expectHostKeys holds what the tenant is shown against what the OS has.
func (m *subject) expectHostKeys(count int) []string {
	m.t.Helper()
	var shown []string
	for _, line := range m.instanceView().SSHHostKeys {
		shown = append(shown, strings.Join(strings.Fields(line)[:2], " "))
	}
	slices.Sort(shown)
	has := slices.Sorted(slices.Values(m.SSH().HostKeys))
	m.expect(len(has) == count && slices.Equal(shown, has), "the host keys read %q, and are %q", shown, has)
	return shown
}

// expectFailsAtOnce wants an install's failure after one serve.
func (m *subject) expectFailsAtOnce(reason string) {
	m.t.Helper()
	m.awaitFailure("ProvisioningFailed", reason)
	instance := m.instanceView()
	m.expect(instance.Status == "Failed" && instance.Failure.Reason == reason && instance.CustomPxeServeCount == 1,
		"the tenant is shown %+v", instance)
}
