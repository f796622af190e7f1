package sim

import "net"

// MACs lists the host's two ports. It boots from the first, or under [MultiNIC] from the second.
func (m *Machine) MACs() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return macTexts(m.ports())
}

// ReplaceNIC gives both of the host's ports a new MAC. The machine's UUID and serial stay.
func (m *Machine) ReplaceNIC() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.nicsReplaced++
}

func (m *Machine) ports() []net.HardwareAddr {
	ports := m.factoryPorts(0)
	for _, mac := range ports {
		mac[1] += m.nicsReplaced
		if m.bmc.faults.has(NICReplaced) {
			mac[1]++
		}
	}
	return ports
}

// factoryPorts are those with which the host, in slot 0, or a DPU was made.
func (m *Machine) factoryPorts(slot int) []net.HardwareAddr {
	return []net.HardwareAddr{m.mac(slot, 0), m.mac(slot, 1)}
}

func (m *Machine) mac(slot, port int) net.HardwareAddr {
	n := m.config.Number
	return net.HardwareAddr{
		0x02, 0x5e, byte((slot<<4 | port) & 0xff), byte(n >> 16 & 0xff), byte(n >> 8 & 0xff), byte(n & 0xff),
	}
}

func macTexts(macs []net.HardwareAddr) []string {
	var texts []string
	for _, mac := range macs {
		texts = append(texts, mac.String())
	}
	return texts
}
