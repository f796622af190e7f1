package bmc

import (
	"context"
	"errors"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/drivertest"
	"example.com/reeve/bmc/ipmi/ipmitest"
	"example.com/reeve/bmc/sim"
)

// subjects serve a simulated BMC in each protocol.
var subjects = map[spec.Protocol]drivertest.Subject{
	spec.Redfish: {
		Serve: func(t *testing.T, machine *sim.Machine) drivertest.Peer {
			server := httptest.NewTLSServer(machine.BMC())
			t.Cleanup(server.Close)
			return drivertest.Simulated(machine, server.URL)
		},
	},
	// This is go-ipmi's server. Package ipmi runs the same tests on other peers.
	spec.IPMI: {
		Serve: func(t *testing.T, machine *sim.Machine) drivertest.Peer {
			return drivertest.Simulated(machine, ipmitest.Serve(t, machine.BMC().ServeIPMI))
		},
		Cannot: map[drivertest.Ability]string{drivertest.TellPowerControl: "IPMI has no dependable list of commands"},
	},
}

func open(t *testing.T) *Drivers {
	drivers, err := Open(driver.Options{Timeout: time.Minute}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { drivers.Close(context.Background()) })
	return drivers
}

func TestEveryDriverKeepsTheContract(t *testing.T) {
	for protocol := range openers {
		t.Run(string(protocol), func(t *testing.T) {
			subject, listed := subjects[protocol]
			if !listed {
				t.Fatal("add a simulator for this protocol to subjects")
			}
			subject.Open = func(t *testing.T) driver.Driver { return open(t).byProtocol[protocol] }
			drivertest.Run(t, subject)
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
	_, err := Open(driver.Options{CAFile: filepath.Join(t.TempDir(), "missing.pem")}, nil)
	if err == nil || !strings.Contains(err.Error(), "missing.pem") {
		t.Errorf("got %v", err)
	}
}

func TestAWrongPasswordIsTriedTwiceByABMCAndItsConsoleTogether(t *testing.T) {
	machine := sim.New(sim.Config{})
	t.Cleanup(machine.Close)
	server := httptest.NewTLSServer(machine.BMC())
	t.Cleanup(server.Close)
	host := driver.Access{Endpoint: spec.Endpoint{
		Address: server.URL, Console: ipmitest.Serve(t, machine.BMC().ServeIPMI),
		Username: sim.DefaultUsername, Password: "not-the-password", TLS: spec.TLSInsecure,
	}}
	port, _ := host.SerialPort()
	drivers := open(t)
	for range 5 {
		_, consoleErr := driver.ConsolesOf(drivers.byProtocol[spec.IPMI]).
			OpenConsole(t.Context(), driver.Access{Endpoint: port}, driver.DiscardBacklog)
		_, hostErr := drivers.byProtocol[spec.Redfish].Identify(t.Context(), host)
		for _, err := range []error{consoleErr, hostErr} {
			if bmcErr, ok := errors.AsType[*driver.BMCError](err); !ok || bmcErr.Kind != driver.Credentials {
				t.Fatalf("got %#v", err)
			}
		}
	}
	if failed := machine.BMC().Counts().FailedLogins; failed != 2 {
		t.Errorf("the BMC has refused %d logins, and the strictest lock an account at 3", failed)
	}
}
