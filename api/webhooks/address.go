package webhooks

import (
	"errors"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"syscall"

	"example.com/reeve/actors/spec"
)

// MaxURLBytes bounds a webhook's URL.
const MaxURLBytes = 2048

var errForbiddenAddress = errors.New("its address is link-local, multicast or a cloud's metadata service, " +
	"to which Reeve sends nothing")

// These metadata addresses are not link-local, unlike the usual one.
var (
	awsMetadataIPv6 = netip.MustParseAddr("fd00:ec2::254")
	alibabaMetadata = netip.MustParseAddr("100.100.100.200")
)

// forbidden leaves loopback and private addresses alone, because that is where a site's own tools are.
func forbidden(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	return address.IsLinkLocalUnicast() || address.IsMulticast() ||
		address == awsMetadataIPv6 || address == alibabaMetadata
}

// checkDial sees the address that a name has resolved to, before anything is sent to it.
func checkDial(_, address string, _ syscall.RawConn) error {
	if resolved, err := netip.ParseAddrPort(address); err != nil || forbidden(resolved.Addr()) {
		return errForbiddenAddress
	}
	return nil
}

// CheckURL refuses a URL that nothing could be sent to. The refusal quotes none of it.
func CheckURL(text string) *spec.RequestError {
	if len(text) > MaxURLBytes {
		return spec.TooLarge("url", len(text), MaxURLBytes)
	}
	invalid := func(cause string) *spec.RequestError { return spec.Invalid("url", cause) }
	if !spec.IsPrintable(text) || strings.Contains(text, " ") {
		return invalid("has a space or a control character; remove it, or write it as %20")
	}
	parsed, err := url.Parse(text)
	switch {
	case err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "":
		return invalid("must be an http or https URL, such as https://hooks.example/reeve")
	case strings.Contains(text, "#"):
		return invalid("has a #, after which nothing would be sent; remove that part, or write it as %23")
	}
	if port, err := strconv.ParseUint(parsed.Port(), 10, 16); parsed.Port() != "" && (err != nil || port == 0) {
		return invalid("has a port that is not from 1 to 65535")
	}
	if address, err := netip.ParseAddr(parsed.Hostname()); err == nil && forbidden(address) {
		return invalid(errForbiddenAddress.Error())
	}
	return nil
}
