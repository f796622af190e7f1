package spec

import (
	"maps"
	"slices"
	"strings"
)

// Protocol is what a BMC is spoken to in. The scheme of its address says which.
type Protocol string

// The protocols. An address without a scheme is a Redfish one.
const (
	Redfish Protocol = "Redfish"
	IPMI    Protocol = "IPMI"
)

// Protocols lists the schemes that a BMC's address may have. Package bmc has a driver for each protocol.
var Protocols = map[Protocol][]string{
	Redfish: {"https", "http"},
	IPMI:    {ipmiScheme},
}

const ipmiScheme = "ipmi"

// The ports that an address leaves out.
const (
	HTTPSPort = 443
	HTTPPort  = 80
	IPMIPort  = 623
)

var defaultPorts = map[string]uint16{"https": HTTPSPort, "http": HTTPPort, ipmiScheme: IPMIPort}

// Protocol is empty for a scheme that this release does not know.
func (e Endpoint) Protocol() Protocol {
	scheme, _, _ := strings.Cut(e.Address, "://")
	return protocolOf(scheme)
}

func protocolOf(scheme string) Protocol {
	for protocol, schemes := range Protocols {
		if slices.Contains(schemes, scheme) {
			return protocol
		}
	}
	return ""
}

// describeProtocols gives a text such as "Redfish over https:// or http://".
func describeProtocols() string {
	var choices []string
	for _, protocol := range slices.Sorted(maps.Keys(Protocols)) {
		choices = append(choices, string(protocol)+" over "+strings.Join(Protocols[protocol], ":// or ")+"://")
	}
	return strings.Join(choices, ", or ")
}
