//go:build e2e

package process

import (
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
)

// idleConnections opens connections that each make one request, so that the node would hold them for minutes.
func idleConnections(t *testing.T, address string, count int) {
	t.Helper()
	for range count {
		conn, err := net.Dial("tcp", address)
		must(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		_, err = io.WriteString(conn, "GET /healthz HTTP/1.1\r\nHost: reeve\r\n\r\n")
		must(t, err)
		_, err = conn.Read(make([]byte, 1))
		must(t, err)
	}
}

func TestIdleConnectionsBeyondTheDescriptorLimitStopNothing(t *testing.T) {
	network := rig.Network(t, sim.NetworkConfig{TLS: true})
	// Each request is a newcomer.
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Minute}
	n := rig.Run(t, rig.Options{Prefix: []string{"prlimit", "--nofile=1024"}, Settings: quickPolls, Client: client})
	if !strings.Contains(n.Log(), "LimitNOFILE=65536") {
		t.Error("the start did not warn of the limit")
	}
	machine := addMachine(t, n, network, 1)
	idleConnections(t, n.Settings["api_listen"], 1100)
	idleConnections(t, n.Settings["boot_listen"], 1100)

	boot, err := client.Get(n.BootURL + "/api/v0/pxe/boot?mac=" + machine.MACs()[0])
	must(t, err)
	defer boot.Body.Close()
	if boot.StatusCode != http.StatusOK {
		t.Errorf("a boot got %s", boot.Status)
	}
	call(t, n, http.MethodPatch, "/hosts/"+machine.Name(), wire.HostFields{DesiredPowerState: new("on")}, nil)
	waitForPower(t, n, machine, "On")
	cli(t, n, "site", "pause")
	if strings.Contains(n.Log(), "too many open files") {
		t.Error("the node ran out of descriptors")
	}
}

func TestTooFewDescriptorsStopTheStart(t *testing.T) {
	expectRefusal(t, rig.Prepare(t, rig.Options{Prefix: []string{"prlimit", "--nofile=128"}}),
		"the limit on open files is 128, and Reeve needs at least 256")
}
