package spec

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// TLSMode is how a BMC's certificate is trusted.
type TLSMode string

// The TLS modes.
const (
	TLSVerify   TLSMode = "verify"
	TLSFirstUse TLSMode = "trust-on-first-use"
	TLSInsecure TLSMode = "insecure"
)

// MaxCredentialLength bounds a BMC's address, user name, password and system id.
const MaxCredentialLength = 512

// Endpoint is how to reach a BMC.
type Endpoint struct {
	// Address is a scheme and a host, with a port unless that is the scheme's own.
	Address  string `json:"address"`
	Username string `json:"username,omitzero"`
	Password Secret `json:"-"`
	SystemID string `json:"systemId,omitzero"`
	// TLS is empty for IPMI.
	TLS TLSMode `json:"tls"`
	// LegacyCiphers allows RSA key exchange, for BMCs that offer nothing else.
	LegacyCiphers bool `json:"legacyCiphers,omitzero"`
	// Console is the IPMI address of a Redfish host's serial port, which takes the same login.
	Console  string   `json:"console,omitzero"`
	BootMode BootMode `json:"bootMode,omitzero"`
}

// EndpointFields is an [Endpoint], or a change to one, as it was typed.
type EndpointFields struct {
	Address       Optional[string]
	Username      Optional[string]
	Password      Optional[Secret]
	SystemID      Optional[string]
	TLS           Optional[TLSMode]
	LegacyCiphers Optional[bool]
	Console       Optional[string]
	BootMode      Optional[BootMode]
}

// NewEndpoint checks and normalises an endpoint on its own.
func NewEndpoint(fields EndpointFields) (Endpoint, *RequestError) {
	var errs errorList
	endpoint := Endpoint{}.with("bmc", fields, &errs)
	if len(errs) > 0 {
		return Endpoint{}, errs[0]
	}
	return endpoint, nil
}

func (e Endpoint) with(field string, fields EndpointFields, errs *errorList) Endpoint {
	before := e
	e = Endpoint{
		Address: fields.Address.Or(e.Address), Username: fields.Username.Or(e.Username),
		Password: fields.Password.Or(e.Password), SystemID: fields.SystemID.Or(e.SystemID),
		TLS: fields.TLS.Or(e.TLS), LegacyCiphers: fields.LegacyCiphers.Or(e.LegacyCiphers),
		Console: fields.Console.Or(e.Console), BootMode: fields.BootMode.Or(e.BootMode),
	}
	var err error
	if e.Address, err = parseBMCAddress(e.Address, "https"); err != nil {
		errs.add(Invalid(field+".address", err.Error()))
	}
	for _, part := range [...]struct{ name, value string }{
		{"username", e.Username}, {"password", string(e.Password)}, {"systemId", e.SystemID},
	} {
		if len(part.value) > MaxCredentialLength || !IsPrintable(part.value) {
			errs.add(Invalid(field+"."+part.name,
				fmt.Sprintf("must be at most %d bytes, with no line break or control character", MaxCredentialLength)))
		}
	}
	switch e.TLS {
	case "":
		e.TLS = TLSVerify
	case TLSVerify, TLSFirstUse, TLSInsecure:
	default:
		errs.add(Invalid(field+".tls", Quoted(string(e.TLS))+" is none of verify, trust-on-first-use and insecure"))
	}
	switch e.Protocol() {
	case IPMI:
		e = e.asIPMI(field, fields, errs)
	case Redfish:
		e = e.asRedfish(field, before, fields, errs)
	}
	errs.add(e.checkIPMILength(field+".username", len(e.Username), MaxIPMIUsername))
	errs.add(e.CheckIPMIPassword(field+".password", e.Password))
	return e
}

func (e Endpoint) SameSystem(other Endpoint) bool {
	return e.Address == other.Address && e.SystemID == other.SystemID
}

// SameLogin says that both log in to the same BMC in the same way.
func (e Endpoint) SameLogin(other Endpoint) bool {
	return e.Address == other.Address && e.Username == other.Username && e.Password == other.Password
}

// HostAndPort takes a normalised address apart. An IPv6 address keeps its brackets.
func HostAndPort(address string) (host string, port uint16) {
	scheme, host, _ := strings.Cut(address, "://")
	if colon := strings.LastIndexByte(host, ':'); colon >= 0 {
		if port, err := strconv.ParseUint(host[colon+1:], 10, 16); err == nil {
			return host[:colon], uint16(port)
		}
	}
	return host, defaultPorts[scheme]
}

// parseBMCAddress never quotes its input, which may hold a password.
func parseBMCAddress(text, defaultScheme string) (string, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return "", errors.New("is required")
	}
	if address, err := netip.ParseAddr(text); err == nil && address.Is6() {
		text = "[" + text + "]"
	}
	if !strings.Contains(text, "://") {
		text = defaultScheme + "://" + text
	}
	parsed, err := url.Parse(text)
	switch {
	case strings.Contains(text, "@"):
		return "", errors.New("must not hold credentials; give them as username and password")
	case err != nil || len(text) > MaxCredentialLength:
		return "",
			errors.New("is not an address; write a name or an IP address, with a port if need be and brackets around IPv6")
	case protocolOf(parsed.Scheme) == "":
		return "", errors.New("must be " + describeProtocols())
	case parsed.Scheme == ipmiScheme && (strings.TrimSuffix(parsed.Path, "/") != "" || strings.ContainsAny(text, "?#")):
		return "", errors.New("must have no path; write ipmi://HOST or ipmi://HOST:PORT")
	case parsed.RawQuery != "" || parsed.Fragment != "" ||
		!strings.HasPrefix("/redfish/v1/", strings.TrimSuffix(parsed.Path, "/")+"/"):
		return "", errors.New("must have no path; to choose one of a BMC's systems, give systemId")
	case strings.HasSuffix(parsed.Host, ":"):
		return "", errors.New("ends in a colon with no port")
	}
	host, err := parseBMCHost(parsed)
	if err != nil || parsed.Port() == "" {
		return parsed.Scheme + "://" + host, err
	}
	port, err := strconv.ParseUint(parsed.Port(), 10, 16)
	switch {
	case err != nil || port == 0:
		return "", errors.New("has a port outside 1 to 65535")
	case uint16(port) == defaultPorts[parsed.Scheme]:
		return parsed.Scheme + "://" + host, nil
	}
	return fmt.Sprintf("%s://%s:%d", parsed.Scheme, host, port), nil
}

func parseBMCHost(parsed *url.URL) (string, error) {
	host := strings.ToLower(parsed.Hostname())
	address, err := netip.ParseAddr(host)
	switch {
	case err == nil && address.Is4():
		return host, nil
	case err == nil && strings.HasPrefix(parsed.Host, "["):
		return "[" + strings.Replace(address.String(), "%", "%25", 1) + "]", nil
	case strings.Contains(host, ":"):
		return "", errors.New("needs brackets around its IPv6 address, as in https://[2001:db8::1]")
	case strings.Trim(host, "0123456789.") == "" || checkWord("", host, MaxHostNameLength, "._-") != nil:
		return "", errors.New("holds neither a host name nor an IP address")
	}
	return host, nil
}
