//go:build e2e && linux

package vm

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/google/uuid"

	"example.com/reeve/bmc/ipmi/ipmitest"
)

// startIPMISite is a site whose machine is behind OpenIPMI's ipmi_sim, serial port and all.
func startIPMISite(t *testing.T, vm *machine, settings map[string]string) (*site, *ipmitest.OpenIPMI) {
	t.Helper()
	power, sim := startIPMI(t, vm)
	return startSiteAt(t, power, sim.Address, settings, guestIP), sim
}

func startIPMI(t *testing.T, vm *machine) (*bmc, *ipmitest.OpenIPMI) {
	t.Helper()
	power := newBMC(t, vm.boot)
	t.Cleanup(power.powerOff)
	server := httptest.NewServer(http.HandlerFunc(power.chassisControl))
	t.Cleanup(server.Close)
	script := filepath.Join(t.TempDir(), "chassis")
	call := "#!/bin/sh\nexec curl --silent --fail --noproxy '*' --data \"$*\" " + server.URL + "\n"
	if err := os.WriteFile(script, []byte(call), 0o700); err != nil {
		t.Fatal(err)
	}
	vm.serial = startSerialLine(t)
	return power, ipmitest.StartOpenIPMI(t, ipmitest.Machine{
		ChassisScript: script, SerialAddress: vm.serial.address,
		Vendor: "QEMU", Model: "q35", Serial: "vm-1", UUID: uuid.New(), Username: bmcUser, Password: bmcPassword,
	})
}

// chassisControl carries out the arguments of ipmi_sim's chassis script.
func (b *bmc) chassisControl(w http.ResponseWriter, r *http.Request) {
	command, _ := io.ReadAll(r.Body)
	switch string(command) {
	case "get power":
		_, _ = fmt.Fprintln(w, map[bool]string{false: "power:0", true: "power:1"}[b.isOn()])
	case "set power 1":
		b.powerOn()
	case "set power 0":
		b.powerOff()
	case "set shutdown 1":
		// Neither iPXE nor the test OS listens to the power button.
	case "get boot":
		b.mu.Lock()
		defer b.mu.Unlock()
		_, _ = fmt.Fprintln(w, "boot:"+map[string]string{"None": "none", "Pxe": "pxe", "Hdd": "default"}[b.override.Target])
	case "set boot none":
		b.bootOnce("None")
	case "set boot pxe":
		b.bootOnce("Pxe")
	case "set boot default":
		b.bootOnce("Hdd")
	default:
		b.t.Errorf("ipmi_sim was asked to %s", command)
		w.WriteHeader(http.StatusBadRequest)
	}
}

// bootOnce stands for every choice of a boot device, since ipmi_sim does not pass on for how many boots it is.
func (b *bmc) bootOnce(target string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.override = bootOverride{"Once", target}
}

// serialLine joins a machine's serial port to its BMC. Each boot is a QEMU process of its own, and ipmi_sim would
// take 10 s to connect to the next, so the line outlasts both. What is sent while the other end is away is lost.
type serialLine struct {
	address     string
	toBMC, toVM lineEnd
}

func startSerialLine(t *testing.T) *serialLine {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	line := &serialLine{address: listener.Addr().String()}
	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			line.toBMC.plug(conn)
			_, _ = io.Copy(&line.toVM, conn) // It ends with ipmi_sim.
			_ = conn.Close()
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		serving.Wait()
	})
	return line
}

// lineEnd writes to whatever was last plugged into it, and never fails.
type lineEnd struct {
	mu sync.Mutex
	to io.Writer
}

func (e *lineEnd) plug(to io.Writer) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.to = to
}

func (e *lineEnd) Write(p []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.to != nil {
		_, _ = e.to.Write(p)
	}
	return len(p), nil
}
