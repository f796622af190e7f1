package inventory

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"example.com/reeve/api/wire"
)

// These two columns spell bmc_address as Ironic does.
const (
	ipmiAddressColumn = "ipmi_address"
	ipmiPortColumn    = "ipmi_port"
)

// otherNames has what other tools and people call some columns.
var otherNames = map[string]string{
	"ipmi_ip": ipmiAddressColumn, "ipmi_host": ipmiAddressColumn,
	"ipmi_username": "bmc_username", "ipmi_user": "bmc_username",
	"ipmi_password": "bmc_password", "ipmi_pass": "bmc_password",
	"ipmi_console": "bmc_console", "boot_mode": "bmc_boot_mode", "ipmi_boot_mode": "bmc_boot_mode",
}

// readingOrder puts the two columns last, since each builds on the address so far.
func readingOrder(columns []*column) (order []int) {
	for i, c := range columns {
		if c != nil {
			order = append(order, i)
		}
	}
	rank := func(i int) int { return slices.Index([]string{ipmiAddressColumn, ipmiPortColumn}, columns[i].name) }
	slices.SortStableFunc(order, func(a, b int) int { return rank(a) - rank(b) })
	return order
}

// setIPMIAddress keeps a scheme that is written out, since many call every BMC "the IPMI".
func setIPMIAddress(bmc *wire.BMCFields, address string) error {
	if bmc.Address != nil {
		return errors.New("is filled in beside bmc_address; empty one of them, " +
			"or name this column bmc_console if it is for the serial port of Redfish hosts")
	}
	if !strings.Contains(address, "://") {
		if parsed, err := netip.ParseAddr(address); err == nil && parsed.Is6() {
			address = "[" + address + "]"
		}
		address = "ipmi://" + address
	}
	bmc.Address = &address
	return nil
}

func setIPMIPort(bmc *wire.BMCFields, text string) error {
	// A spreadsheet may write a whole number with a decimal.
	port, err := strconv.ParseUint(strings.TrimSuffix(text, ".0"), 10, 16)
	if err != nil || port == 0 {
		return errors.New("must be a port from 1 to 65535")
	}
	if bmc.Address == nil || !strings.HasPrefix(strings.ToLower(*bmc.Address), "ipmi://") {
		return errors.New("goes only with an IPMI address in the same row")
	}
	address := strings.TrimSuffix(*bmc.Address, "/")
	if _, _, err := net.SplitHostPort(address[len("ipmi://"):]); err == nil {
		return errors.New("is filled in, and the address has a port too; leave one of them out")
	}
	bmc.Address = new(address + ":" + strconv.FormatUint(port, 10))
	return nil
}
