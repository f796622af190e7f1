package sim

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strings"
)

// attachment is a machine on a network.
type attachment struct {
	machine   *Machine
	addresses Addresses
}

// WriteInventory writes the attached machines as CSV, in the columns that Reeve imports. It has the MACs and
// passwords with which they were made.
func (n *Network) WriteInventory(w io.Writer) error {
	n.mu.RLock()
	defer n.mu.RUnlock()
	header := []string{
		"name", "mac", "bmc_address", "bmc_username", "bmc_password", "bmc_system_id", "bmc_tls", "label.simulated",
	}
	consoles := slices.ContainsFunc(n.attached, func(r attachment) bool { return r.addresses.Console != "" })
	if consoles {
		header = append(header, "bmc_console")
	}
	bootModes := slices.ContainsFunc(n.attached, func(r attachment) bool { return r.machine.config.IPMI })
	if bootModes {
		header = append(header, "bmc_boot_mode")
	}
	pools := slices.ContainsFunc(n.attached, func(r attachment) bool { return r.machine.config.Pool != "" })
	if pools {
		header = append(header, "pool")
	}
	dpus := 0
	for _, r := range n.attached {
		dpus = max(dpus, len(r.addresses.DPUs))
	}
	for i := range dpus {
		header = append(header, fmt.Sprintf("dpu%d_bmc_address", i), fmt.Sprintf("dpu%d_bmc_username", i),
			fmt.Sprintf("dpu%d_bmc_password", i))
	}
	trust := ""
	if n.config.TLS {
		trust = "trust-on-first-use"
	}
	rows := [][]string{header}
	for _, r := range n.attached {
		m := r.machine
		login, system := m.bmc.front().m.config, ""
		if m.sharesBMC() {
			system = m.bmc.SystemID()
		}
		macs := strings.Join(macTexts(m.factoryPorts(0)), " ")
		row := []string{m.Name(), macs, r.addresses.Host, login.Username, login.Password, system, trust, "true"}
		if m.config.IPMI {
			row[slices.Index(header, "bmc_system_id")], row[slices.Index(header, "bmc_tls")] = "", ""
		}
		if consoles {
			row = append(row, r.addresses.Console)
		}
		if bootModes {
			row = append(row, m.bootModeCell())
		}
		if pools {
			row = append(row, m.config.Pool)
		}
		for _, address := range r.addresses.DPUs {
			row = append(row, address, m.config.Username, m.config.Password)
		}
		rows = append(rows, append(row, make([]string, len(header)-len(row))...))
	}
	if n.config.OmitMACs {
		column := slices.Index(header, "mac")
		for i, row := range rows {
			rows[i] = slices.Delete(row, column, column+1)
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// bootModeCell tells Reeve what an IPMI BMC cannot.
func (m *Machine) bootModeCell() string {
	switch {
	case !m.config.IPMI:
		return ""
	case m.config.UEFI:
		return "uefi"
	default:
		return "bios"
	}
}
