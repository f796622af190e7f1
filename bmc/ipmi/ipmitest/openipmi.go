// Package ipmitest gives tests IPMI peers on loopback: OpenIPMI's ipmi_sim, and a relay that loses datagrams.
package ipmitest

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bougou/go-ipmi/pkg/types"
	"github.com/google/uuid"
)

// The account that an [OpenIPMI] has unless it is given another.
const (
	Username = "admin"
	Password = "ipmi-sim-password"
)

// patience bounds the start of ipmi_sim, which takes milliseconds on an idle computer.
const patience = time.Minute

// Machine is what an [OpenIPMI] is the BMC of.
type Machine struct {
	// ChassisScript is the path of a program. It is called with "get power" and prints "power:0" or "power:1", with
	// "get boot" and prints "boot:none", "boot:pxe" or "boot:default" (the disk), and with "set power 0", "set power 1",
	// "set reset 1", "set shutdown 1" and "set boot DEVICE". The BMC answers nothing while it runs.
	ChassisScript string
	// SerialAddress is the HOST:PORT at which the machine's serial port listens, or empty for a BMC without Serial over
	// LAN. ipmi_sim connects when it starts, and only every 10 s after a failure or a hang-up.
	SerialAddress string
	// Vendor, Model and Serial are in the FRU's product area. Without a Serial there is no FRU.
	Vendor, Model, Serial string
	UUID                  uuid.UUID
	Username, Password    string
}

// OpenIPMI is a running ipmi_sim. It has cipher suite 3 but not 17, drops the EFI and once flags of a boot device, and
// refuses a cold reset.
type OpenIPMI struct {
	// Address is ipmi://IP:PORT, on a loopback address of its own.
	Address string
	// Machine takes effect at the next Restart.
	Machine Machine

	t        testing.TB
	hostPort string
	stop     func()
}

// StartOpenIPMI returns once the BMC answers, and ends it with the test.
func StartOpenIPMI(t testing.TB, machine Machine) *OpenIPMI {
	t.Helper()
	// The port is free whenever ipmi_sim starts, so on 127.0.0.1 any other socket could be given it.
	ownIP := net.IPv4(127, 2, rand.N[byte](255), 1+rand.N[byte](254))
	free, err := net.ListenUDP("udp4", &net.UDPAddr{IP: ownIP})
	must(t, err)
	must(t, free.Close())
	hostPort := free.LocalAddr().String()
	bmc := &OpenIPMI{Address: "ipmi://" + hostPort, t: t, Machine: machine, hostPort: hostPort, stop: func() {}}
	t.Cleanup(func() { bmc.stop() })
	bmc.Restart()
	return bmc
}

// Restart stands for a reset of the BMC: every session is forgotten, and the address stays.
func (b *OpenIPMI) Restart() {
	b.t.Helper()
	b.stop()
	dir := b.t.TempDir()
	config, commands := filepath.Join(dir, "lan.conf"), filepath.Join(dir, "sim.emu")
	output := filepath.Join(dir, "output")
	must(b.t, os.WriteFile(config, []byte(b.lanConfig()), 0o600))
	must(b.t, os.WriteFile(commands, []byte(b.commands()), 0o600))
	log, err := os.Create(output)
	must(b.t, err)
	defer log.Close()

	process := exec.Command("ipmi_sim", "-c", config, "-f", commands, "-s", dir, "-n")
	process.Stdout, process.Stderr = log, log
	process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := process.Start(); err != nil {
		b.t.Fatalf("%v; install the package openipmi", err)
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = process.Wait() // It ends only by being killed, or before it answers.
	}()
	b.stop = func() {
		_ = process.Process.Kill() // It may have exited.
		<-exited
	}
	if !b.awaitAnswer(exited) {
		said, _ := os.ReadFile(output)
		b.t.Fatalf("ipmi_sim does not answer at %s: %s", b.hostPort, said)
	}
}

func (b *OpenIPMI) awaitAnswer(exited <-chan struct{}) bool {
	conn, err := net.Dial("udp4", b.hostPort)
	must(b.t, err)
	defer conn.Close()
	presencePing := []byte{0x06, 0x00, 0xff, 0x06, 0x00, 0x00, 0x11, 0xbe, 0x80, 0x00, 0x00, 0x00}
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		must(b.t, conn.SetDeadline(time.Now().Add(time.Second)))
		if _, err := conn.Write(presencePing); err == nil {
			if _, err := conn.Read(make([]byte, 64)); err == nil {
				return true
			}
		}
		select {
		case <-exited:
			return false
		case <-time.After(10 * time.Millisecond):
		}
	}
	return false
}

func (b *OpenIPMI) lanConfig() string {
	m := b.Machine
	// The SMBIOS order is its own inverse, so reading the bytes in it also writes them in it.
	guid, err := types.ParseGUID(m.UUID[:], types.GUIDModeSMBIOS)
	must(b.t, err)
	lines := []string{
		`name "bmc"`, "set_working_mc 0x20", "startlan 1", "addr " + strings.Replace(b.hostPort, ":", " ", 1),
		"priv_limit admin", "allowed_auths_admin md5", "guid " + hex.EncodeToString(guid[:]), "endlan",
		fmt.Sprintf("chassis_control %q", m.ChassisScript),
		fmt.Sprintf("user 2 true %q %q admin 10 md5", cmp.Or(m.Username, Username), cmp.Or(m.Password, Password)),
	}
	if m.SerialAddress != "" {
		lines = append(lines, fmt.Sprintf(`sol "tcp:%s" 115200`, m.SerialAddress))
	}
	return strings.Join(lines, "\n") + "\n"
}

func (b *OpenIPMI) commands() string {
	m := b.Machine
	lines := []string{"mc_setbmc 0x20", "mc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02"}
	if m.Serial != "" {
		product := types.FRUPackProduct{Manufacturer: m.Vendor, Name: m.Model, Serial: m.Serial}
		fru, err := types.PackFRU(types.FRUPackConfig{Product: &product})
		must(b.t, err)
		lines = append(lines, fmt.Sprintf("mc_add_fru_data 0x20 0 %d data % #x", len(fru), fru))
	}
	return strings.Join(append(lines, "mc_enable 0x20"), "\n") + "\n"
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
