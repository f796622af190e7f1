//go:build e2e && linux

package vm

import (
	"context"
	"strings"
	"testing"

	"example.com/reeve/e2e/rig"
)

func TestAPortThatCannotBeHadIsExplained(t *testing.T) {
	const listen = serverIP + ":8471"
	for name, c := range map[string]struct {
		dnsmasq            []string
		bootListen, advice string
	}{
		"DHCP":      {nil, listen, "restart it with --bind-interfaces"},
		"TFTP":      {[]string{"--bind-interfaces", "--enable-tftp"}, listen, "remove enable-tftp"},
		"proxyDHCP": {[]string{"--bind-interfaces", "--pxe-service=x86PC,disk"}, listen, "remove pxe-service"},
		"address":   {[]string{"--bind-interfaces"}, guestIP + ":8471", "no interface of this machine has that address"},
	} {
		t.Run(name, func(t *testing.T) {
			isolated(t, func(t *testing.T) {
				makeBridge(t)
				startDnsmasq(t, c.dnsmasq...)
				node := rig.Prepare(t, rig.Options{
					Settings: map[string]string{"boot_listen": c.bootListen, "proxy_dhcp_interface": bridge},
				})
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				if err := node.Start(ctx); err == nil || !strings.Contains(node.Log(), c.advice) {
					t.Errorf("got %v, want an exit that says %q", err, c.advice)
				}
			})
		})
	}
}
