package spec

import (
	"fmt"
	"strings"
)

// What an IPMI 2.0 login has room for, in bytes.
const (
	MaxIPMIUsername = 16
	MaxIPMIPassword = 20
)

// BootMode is how the firmware of an IPMI host boots, which its BMC cannot always tell. Empty leaves it to the driver.
type BootMode string

// The boot modes.
const (
	BootUEFI BootMode = "uefi"
	BootBIOS BootMode = "bios"
)

// SerialPort gives the endpoint at which the system's serial port is reached, if it has one.
func (e Endpoint) SerialPort() (port Endpoint, found bool) {
	if e.Protocol() == IPMI {
		return e, true
	}
	return Endpoint{Address: e.Console, Username: e.Username, Password: e.Password}, e.Console != ""
}

// CheckIPMIPassword refuses a password with which IPMI could not log in, if it has to.
func (e Endpoint) CheckIPMIPassword(field string, password Secret) *RequestError {
	return e.checkIPMILength(field, len(password), MaxIPMIPassword)
}

func (e Endpoint) checkIPMILength(field string, length, limit int) *RequestError {
	if _, logsIn := e.SerialPort(); !logsIn || length <= limit {
		return nil
	}
	message := fmt.Sprintf("is longer than the %d bytes that IPMI allows", limit)
	if e.Console != "" {
		message += ", and the serial console logs in with it"
	}
	return Invalid(field, message)
}

// asIPMI drops what only Redfish has. A system id or a console that is typed is refused, since it would not be
// followed. TLS settings are not, so that one column of an inventory can serve a mixed fleet.
func (e Endpoint) asIPMI(field string, typed EndpointFields, errs *errorList) Endpoint {
	if typed.SystemID.Value != "" {
		errs.add(Invalid(field+".systemId", "is for Redfish; an IPMI address has one system behind it"))
	}
	if console, _ := parseConsole(typed.Console.Value); typed.Console.Value != "" && console != e.Address {
		errs.add(Invalid(field+".console", "is for Redfish hosts; the console of an IPMI host is at its BMC's address"))
	}
	if e.BootMode != "" && e.BootMode != BootUEFI && e.BootMode != BootBIOS {
		errs.add(Invalid(field+".bootMode", Quoted(string(e.BootMode))+" is neither uefi nor bios"))
	}
	e.SystemID, e.Console, e.TLS, e.LegacyCiphers = "", "", "", false
	return e
}

// asRedfish drops what only IPMI has, and checks the console.
func (e Endpoint) asRedfish(field string, before Endpoint, typed EndpointFields, errs *errorList) Endpoint {
	if e.BootMode = ""; typed.BootMode.Value != "" {
		errs.add(Invalid(field+".bootMode", "is for ipmi:// addresses; a Redfish BMC shows the mode itself"))
	}
	// Left at the old address, the console would soon be another machine's.
	was, _ := HostAndPort(before.Address)
	if host, port := HostAndPort(e.Console); !typed.Console.Set && e.Console != "" && host == was {
		host, _ = HostAndPort(e.Address)
		e.Console = fmt.Sprintf("%s:%d", host, port)
	}
	var err error
	if e.Console, err = parseConsole(e.Console); err != nil {
		errs.add(Invalid(field+".console", err.Error()))
	}
	return e
}

// parseConsole takes an address without a scheme for an IPMI one.
func parseConsole(text string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return "", nil
	}
	scheme, _, written := strings.Cut(strings.TrimSpace(text), "://")
	if written && !strings.EqualFold(scheme, ipmiScheme) {
		return "", fmt.Errorf("must be %s://HOST[:PORT], since the serial port is reached over IPMI", ipmiScheme)
	}
	return parseBMCAddress(text, ipmiScheme)
}

// checkDPUsBMC refuses IPMI for a DPU, whose BMC is registered for the sake of its firmware.
func checkDPUsBMC(field string, bmc Endpoint) *RequestError {
	switch {
	case bmc.Protocol() == IPMI:
		return Invalid(field+".address", "must be Redfish, since IPMI can neither read nor update a DPU's firmware")
	case bmc.Console != "":
		return Invalid(field+".console", "is only for the host's own BMC")
	}
	return nil
}
