//go:build e2e

package https

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
)

// The client's other requests go over HTTP/2, which has no upgrade.
func TestATerminalAttachesOverTLS(t *testing.T) {
	certFile, keyFile := loopbackCertificate(t)
	node := rig.Prepare(t, rig.Options{Settings: map[string]string{
		"api_tls_cert_file": certFile, "api_tls_key_file": keyFile, "admin_token": rig.SharedToken}})
	must(t, node.Launch())
	_, address, _ := strings.Cut(node.APIURL, "://")
	admin, err := client.New(client.Options{Server: "https://" + address, Token: rig.SharedToken, CAFile: certFile})
	must(t, err)
	defer admin.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	for _, err := admin.WhoAmI(ctx); err != nil; _, err = admin.WhoAmI(ctx) {
		must(t, ctx.Err())
		time.Sleep(100 * time.Millisecond)
	}
	network := rig.Network(t, sim.NetworkConfig{})
	machine := sim.New(sim.Config{Number: 1, IPMI: true})
	bmcs, err := network.Attach(machine)
	must(t, err)
	_, err = admin.AddHost(ctx, wire.NewHost{Name: "a", HostFields: wire.HostFields{
		MACs: machine.MACs(),
		BMC:  wire.BMCFields{Address: &bmcs.Host, Username: new(sim.DefaultUsername), Password: new(sim.DefaultPassword)},
	}})
	must(t, err)

	terminal, err := admin.AttachHostConsole(ctx, "a", client.AttachOptions{})
	must(t, err)
	defer terminal.Close()
	for printed := ""; !strings.Contains(printed, "hello"); {
		output, err := terminal.Read(ctx)
		must(t, err)
		if printed += string(output.Data); strings.HasPrefix(output.Notice, "connected") {
			machine.WriteSerial([]byte("hello"))
		}
	}
	must(t, node.Stop(ctx))
	for err == nil {
		_, err = terminal.Read(ctx)
	}
	if ended, _ := errors.AsType[*client.SessionEndedError](err); ended == nil || ended.Code != wire.CodeUnavailable {
		t.Errorf("a node that has stopped left the terminal with: %v", err)
	}
}
