package bmc

import (
	"context"
	"errors"
	"net"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/drivertest"
	"example.com/reeve/bmc/sim"
)

// simulators serve a simulated BMC in each protocol.
var simulators = map[spec.Protocol]func(*testing.T, *sim.BMC) (address string){
	spec.Redfish: func(t *testing.T, bmc *sim.BMC) string {
		server := httptest.NewTLSServer(bmc)
		t.Cleanup(server.Close)
		return server.URL
	},
	spec.IPMI: func(t *testing.T, bmc *sim.BMC) string {
		conn, err := net.ListenPacket("udp4", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		bmc.ServeIPMI(conn)
		return "ipmi://" + conn.LocalAddr().String()
	},
}

func open(t *testing.T) *Drivers {
	drivers, err := Open(driver.Options{Timeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { drivers.Close(context.Background()) })
	return drivers
}

func TestEveryDriverKeepsTheContract(t *testing.T) {
	for protocol := range openers {
		t.Run(string(protocol), func(t *testing.T) {
			if simulators[protocol] == nil {
				t.Fatal("add a simulator for this protocol to simulators")
			}
			drivertest.Run(t, drivertest.Subject{
				Open:  func(t *testing.T) driver.Driver { return open(t).byProtocol[protocol] },
				Serve: simulators[protocol],
			})
		})
	}
}

func TestEveryAddressThatCanBeRegisteredHasItsDriver(t *testing.T) {
	drivers := open(t)
	for protocol, schemes := range spec.Protocols {
		for _, scheme := range schemes {
			endpoint, invalid := spec.NewEndpoint(spec.EndpointFields{Address: spec.Some(scheme + "://127.0.0.1")})
			if invalid != nil {
				t.Fatal(invalid)
			}
			if picked, err := drivers.Pick(endpoint); err != nil || picked != drivers.byProtocol[protocol] {
				t.Errorf("%s gets %T, %v; want the driver for %s", endpoint.Address, picked, err, protocol)
			}
		}
	}
}

func TestAnAddressOfAnUnknownProtocolIsUnsupported(t *testing.T) {
	_, err := open(t).Pick(spec.Endpoint{Address: "gopher://127.0.0.1"})
	if bmcErr, ok := errors.AsType[*driver.BMCError](err); !ok || bmcErr.Kind != driver.Unsupported ||
		!strings.Contains(bmcErr.Message, "no driver for gopher://127.0.0.1") {
		t.Errorf("got %#v", err)
	}
}

func TestOpenFailsWhenADriverDoes(t *testing.T) {
	_, err := Open(driver.Options{CAFile: filepath.Join(t.TempDir(), "missing.pem")})
	if err == nil || !strings.Contains(err.Error(), "missing.pem") {
		t.Errorf("got %v", err)
	}
}
