package sim

import (
	"encoding/csv"
	"fmt"
	"io"
	"strings"
)

type racked struct {
	machine   *Machine
	addresses Addresses
}

// WriteInventory writes the attached machines as CSV, in the columns that Reeve imports.
func (n *Network) WriteInventory(w io.Writer) error {
	n.mu.RLock()
	defer n.mu.RUnlock()
	header := []string{
		"name", "mac", "bmc_address", "bmc_username", "bmc_password", "bmc_system_id", "bmc_tls", "label.simulated",
	}
	dpus := 0
	for _, r := range n.racked {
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
	for _, r := range n.racked {
		m := r.machine
		login, system := m.bmc.front().m.config, ""
		if m.sharesBMC() {
			system = m.bmc.SystemID()
		}
		row := []string{
			m.Name(), strings.Join(m.MACs(), " "), r.addresses.Host, login.Username, login.Password, system, trust, "true",
		}
		for _, address := range r.addresses.DPUs {
			row = append(row, address, m.config.Username, m.config.Password)
		}
		rows = append(rows, append(row, make([]string, len(header)-len(row))...))
	}
	return csv.NewWriter(w).WriteAll(rows)
}
