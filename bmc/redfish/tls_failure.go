package redfish

import (
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"strings"

	"example.com/reeve/actors/driver"
)

// handshakeError comes from a BMC that was reached, so neither its address nor the network is at fault.
type handshakeError struct{ error }

func (e handshakeError) Unwrap() error { return e.error }

// crypto/tls tells most of its errors apart only by their text.
var (
	nothingShared = []string{
		"handshake failure", "protocol version", "insufficient security", "unconfigured cipher suite", "unsupported curve",
		"signature algorithm",
	}
	unusableCertificate = []string{
		"failed to parse certificate", "crypto/rsa", "public key", "RSA key", "incorrect key type", "invalid signature by",
	}
	wantsCertificate = []string{"remote error: tls: certificate required", "remote error: tls: bad certificate"}
)

// tlsFailure gives nothing for an error that is not of TLS.
func (v *conversation) tlsFailure(err error) *failure {
	at, text := "the BMC at "+v.access.Address, err.Error()
	says := func(signs []string) bool {
		return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) })
	}
	_, inHandshake := errors.AsType[handshakeError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	if invalid, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fail(driver.Refused, "the certificate of %s is not trusted (%s); "+
			"give its authority in bmc_ca_file, or set the BMC's tls to trust-on-first-use", at, v.quote(invalid.Err.Error()))
	}
	switch {
	case !inHandshake && !strings.Contains(text, "tls: "), isTimeout(err):
		return nil
	case inHandshake && notTLS:
		return fail(driver.Refused, "%s does not speak TLS; if it is meant to be plain HTTP, write the address with http://",
			at)
	case says(nothingShared) && v.access.LegacyCiphers:
		return fail(driver.Refused,
			"%s shares no TLS version or cipher with Reeve, not even a legacy one (%s); update its firmware", at, v.quote(text))
	case says(nothingShared):
		return fail(driver.Refused, "%s shares no TLS version or cipher with Reeve (%s); "+
			"if it offers only RSA key exchange or old TLS, set its legacyCiphers", at, v.quote(text))
	case says(unusableCertificate):
		return fail(driver.Refused, "the certificate of %s cannot be used under any TLS setting (%s); "+
			"give the BMC a new one, with an RSA key of 2048 bits", at, v.quote(text))
	case says(wantsCertificate):
		return fail(driver.Refused, "%s demands a client certificate, and Reeve has none; switch that demand off on the BMC",
			at)
	case isDropped(err) && !v.access.LegacyCiphers:
		return fail(driver.Temporary, "%s dropped the connection in the TLS handshake, as it does while it restarts; "+
			"if this goes on and its firmware is old, set its legacyCiphers", at)
	case isDropped(err):
		return fail(driver.Temporary, "%s dropped the connection in the TLS handshake, as it does while it restarts", at)
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		text = operation.Err.Error()
	}
	return fail(driver.Temporary, "TLS with %s failed (%s); if this goes on, restart the BMC or update its firmware", at,
		v.quote(text))
}
