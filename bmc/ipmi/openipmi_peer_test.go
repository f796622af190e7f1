package ipmi

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/bougou/go-ipmi/pkg/protocol"
	"github.com/bougou/go-ipmi/pkg/types"
	"github.com/google/uuid"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/drivertest"
	"example.com/reeve/bmc/ipmi/ipmitest"
	"example.com/reeve/bmc/sim"
)

// openIPMIPeer is ipmi_sim as the BMC of a simulated machine. A relay before it counts datagrams, and makes the faults.
type openIPMIPeer struct {
	t       *testing.T
	machine *sim.Machine
	bmc     *ipmitest.OpenIPMI
	address string
	// connected tells that ipmi_sim has the machine's serial port.
	connected chan struct{}

	mu                      sync.Mutex
	requests, logins        int
	challenged              map[uint32]bool
	away, losing, replyLost bool
	bootDevice              string
	serial                  net.Conn
}

func serveOpenIPMI(t *testing.T, machine *sim.Machine) drivertest.Peer {
	p := &openIPMIPeer{
		t: t, machine: machine, connected: make(chan struct{}, 1), challenged: map[uint32]bool{}, bootDevice: "none",
	}
	p.bmc = ipmitest.StartOpenIPMI(t, ipmitest.Machine{
		ChassisScript: p.chassisScript(), SerialAddress: p.serialPort(),
		Vendor: "Simulated", Model: "Server 1U", Serial: "OPEN-1", UUID: uuid.New(),
		Username: sim.DefaultUsername, Password: sim.DefaultPassword,
	})
	<-p.connected
	p.address = ipmitest.Relay(t, p.bmc.Address, p.passes)
	return p
}

func (p *openIPMIPeer) Address() string { return p.address }

func (p *openIPMIPeer) EndSessions() {
	p.bmc.Restart()
	<-p.connected
}

func (p *openIPMIPeer) Counts() sim.Counts {
	p.mu.Lock()
	defer p.mu.Unlock()
	return sim.Counts{Requests: p.requests, Logins: p.logins, FailedLogins: len(p.challenged) - p.logins}
}

func (p *openIPMIPeer) Inject(faults ...sim.Fault) {
	for _, fault := range faults {
		if fault == sim.SerialSwapped {
			p.bmc.Machine.Serial = "OPEN-2"
			p.EndSessions()
		} else {
			p.setFault(fault, true)
		}
	}
}

func (p *openIPMIPeer) Clear(fault sim.Fault) { p.setFault(fault, false) }

func (p *openIPMIPeer) setFault(fault sim.Fault, on bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch fault {
	case sim.Unreachable:
		p.away = on
	case sim.LostReply:
		p.losing = on
	default:
		p.t.Fatalf("ipmi_sim cannot have the fault %s", fault)
	}
}

func (p *openIPMIPeer) passes(way ipmitest.Direction, datagram []byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	kind, payload := kindOf(datagram)
	if way == ipmitest.ToBMC {
		p.requests++
	}
	switch {
	case kind == types.PayloadTypeRAKPMessage1:
		p.challenged[binary.LittleEndian.Uint32(payload[4:])] = true
	case kind == types.PayloadTypeRAKPMessage4 && payload[1] == 0:
		p.logins++
	case way == ipmitest.FromBMC && p.replyLost:
		p.replyLost = false
		return false
	}
	return !p.away
}

// kindOf takes a datagram of IPMI 1.5 for a command.
func kindOf(datagram []byte) (types.PayloadType, []byte) {
	_, _, kind, _, payload, parsed := protocol.ParseRMCPPlusHeader(datagram)
	if !parsed || datagram[4] != byte(types.AuthTypeRMCPPlus) {
		return types.PayloadTypeIPMI, nil
	}
	return types.PayloadType(kind), payload
}

func (p *openIPMIPeer) listen(handle func(net.Conn)) net.Addr {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		p.t.Fatal(err)
	}
	var handling sync.WaitGroup
	p.t.Cleanup(func() {
		_ = listener.Close()
		handling.Wait()
	})
	handling.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			handle(conn)
			_ = conn.Close()
		}
	})
	return listener.Addr()
}

// chassisScript hands its arguments to this process, and prints the answer.
func (p *openIPMIPeer) chassisScript() (path string) {
	address := p.listen(func(conn net.Conn) {
		if line, err := bufio.NewReader(conn).ReadString('\n'); err == nil {
			_, _ = io.WriteString(conn, p.chassis(strings.TrimSpace(line))+"\n")
		}
	})
	script := fmt.Sprintf("#!/bin/bash\nexec 3<>/dev/tcp/%s\necho \"$*\" >&3\nread -r answer <&3\necho \"$answer\"\n",
		strings.Replace(address.String(), ":", "/", 1))
	path = filepath.Join(p.t.TempDir(), "chassis")
	// A child that another test starts meanwhile would hold the file open for writing, and it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := os.WriteFile(path, []byte(script), 0o700); err != nil {
		p.t.Fatal(err)
	}
	return path
}

var (
	resetTypes = map[string]string{
		"set power 0": "ForceOff", "set power 1": "On", "set reset 1": "ForceRestart", "set shutdown 1": "GracefulShutdown",
	}
	bootTargets = map[string]string{"set boot pxe": "Pxe", "set boot default": "Hdd"}
)

func (p *openIPMIPeer) chassis(request string) (answer string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case request == "get power" && p.machine.Status().Power == sim.On:
		return "power:1"
	case request == "get power":
		return "power:0"
	case request == "get boot":
		return "boot:" + p.bootDevice
	case resetTypes[request] != "":
		p.redfish(http.MethodPost, "/Actions/ComputerSystem.Reset", `{"ResetType": "`+resetTypes[request]+`"}`)
	case bootTargets[request] != "":
		p.bootDevice = strings.TrimPrefix(request, "set boot ")
		p.redfish(http.MethodPatch, "",
			`{"Boot": {"BootSourceOverrideEnabled": "Once", "BootSourceOverrideTarget": "`+bootTargets[request]+`"}}`)
	default:
		p.t.Errorf("ipmi_sim asked its script to %s", request)
	}
	p.replyLost, p.losing = p.losing, false
	return ""
}

func (p *openIPMIPeer) redfish(method, path, body string) {
	bmc, reply := p.machine.BMC(), httptest.NewRecorder()
	request := httptest.NewRequest(method, "/redfish/v1/Systems/"+bmc.SystemID()+path, strings.NewReader(body))
	request.SetBasicAuth(sim.DefaultUsername, sim.DefaultPassword)
	request.Header.Set("Content-Type", "application/json")
	if bmc.ServeHTTP(reply, request); reply.Code >= http.StatusBadRequest {
		p.t.Errorf("the machine answered %s with %d: %s", body, reply.Code, reply.Body)
	}
}

// serialPort offers the machine's serial port over TCP. Only Serial over LAN reaches that, so the machine's own BMC and
// a second client carry it.
func (p *openIPMIPeer) serialPort() (address string) {
	access := accessTo(ipmitest.Serve(p.t, p.machine.BMC().ServeIPMI))
	port, err := openClient(p.t).OpenConsole(p.t.Context(), access, driver.KeepBacklog)
	if err != nil {
		p.t.Fatal(err)
	}
	go func() {
		buffer := make([]byte, maxUnread)
		for size, err := port.Read(buffer); err == nil; size, err = port.Read(buffer) {
			p.mu.Lock()
			conn := p.serial
			p.mu.Unlock()
			if conn != nil {
				_, _ = conn.Write(buffer[:size]) // What ipmi_sim is not there for is lost, as on a real port.
			}
		}
	}()
	return p.listen(func(conn net.Conn) {
		p.mu.Lock()
		p.serial = conn
		p.mu.Unlock()
		p.connected <- struct{}{}
		_, _ = io.Copy(port, conn) // It ends with ipmi_sim.
	}).String()
}

func accessTo(address string) (access driver.Access) {
	access.Address, access.Username, access.Password = address, sim.DefaultUsername, sim.DefaultPassword
	return access
}
