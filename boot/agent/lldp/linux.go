package lldp

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// Linux is the running kernel's network stack, with one socket for all ports that gets no frames but LLDP's.
type Linux struct {
	socket int
	// socketErr is why there is no socket.
	socketErr  error
	isPhysical func(name string) bool
	// buffer holds a jumbo frame.
	buffer [9216]byte
}

// OpenLinux leaves alone the interfaces that are not physical ports. If it fails, so does Receive.
func OpenLinux(isPhysical func(name string) bool) *Linux {
	inNetworkOrder := binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, etherType))
	socket, err := unix.Socket(unix.AF_PACKET, unix.SOCK_RAW|unix.SOCK_CLOEXEC, int(inNetworkOrder))
	return &Linux{socket: socket, socketErr: err, isPhysical: isPhysical}
}

// Ports gives none if the kernel cannot be asked.
func (l *Linux) Ports() (ports []Port) {
	all, _ := net.Interfaces()
	for _, port := range slices.DeleteFunc(all, func(port net.Interface) bool { return !l.isPhysical(port.Name) }) {
		ports = append(ports, Port{
			Name: port.Name, MAC: port.HardwareAddr.String(), Index: port.Index,
			Up: port.Flags&net.FlagUp != 0, Link: port.Flags&net.FlagRunning != 0,
		})
	}
	return ports
}

// Join adds one address to the card's filter, and needs no promiscuous mode.
func (l *Linux) Join(port Port) error {
	group := unix.PacketMreq{Ifindex: int32(port.Index), Type: unix.PACKET_MR_MULTICAST, Alen: uint16(len(nearestBridge))}
	copy(group.Address[:], nearestBridge)
	return unix.SetsockoptPacketMreq(l.socket, unix.SOL_PACKET, unix.PACKET_ADD_MEMBERSHIP, &group)
}

// SetUpSilently leaves a port down that cannot be kept silent.
func (*Linux) SetUpSilently(port Port) error {
	// IPv6 would take addresses and routes by itself. A kernel may have been booted without it.
	err := os.WriteFile("/proc/sys/net/ipv6/conf/"+port.Name+"/disable_ipv6", []byte("1"), 0)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// Linux answers ARP for any of its addresses on every port, which would draw the boot port's traffic here.
	link := &netlink.Device{LinkAttrs: netlink.LinkAttrs{Index: port.Index}}
	if err := netlink.LinkSetARPOff(link); err != nil {
		return err
	}
	return netlink.LinkSetUp(link)
}

// Receive gives a frame that is valid until the next call.
func (l *Linux) Receive() (index int, frame []byte, err error) {
	if l.socketErr != nil {
		return 0, nil, fmt.Errorf("open a packet socket: %w", l.socketErr)
	}
	for {
		length, from, err := unix.Recvfrom(l.socket, l.buffer[:], 0)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return 0, nil, err
		}
		if port, ok := from.(*unix.SockaddrLinklayer); ok {
			return port.Ifindex, l.buffer[:length], nil
		}
	}
}
