// Package spelling says which texts Reeve takes for the same. Each function gives one spelling for all that mean the
// same, or says what is wrong with the text.
package spelling

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/api/imagefields"
	"example.com/reeve/api/sshkey"
)

// withoutField leaves out the API's name for the field, which is not the attribute's.
func withoutField(refusal *spec.RequestError) error {
	if refusal == nil {
		return nil
	}
	return errors.New(refusal.Message)
}

// Name is that of an instance, a tenant, a pool, an image, a key, a DPU or a baseline.
func Name(text string) (string, error) { return text, withoutField(spec.CheckName("", text)) }

// HostName may be longer than other names.
func HostName(text string) (string, error) { return text, withoutField(spec.CheckHostName(text)) }

// OneOf takes some words, and no others.
func OneOf(words ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if !slices.Contains(words, text) {
			return "", fmt.Errorf("%s is none of %s", spec.Quoted(text), strings.Join(words, ", "))
		}
		return text, nil
	}
}

// Trimmed is a text whose surrounding space does not count.
func Trimmed(text string) (string, error) { return strings.TrimSpace(text), nil }

// MAC is an Ethernet address.
func MAC(text string) (string, error) {
	mac, err := spec.ParseMAC(text)
	return string(mac), err
}

// BMCAddress is the address of a host's or a DPU's BMC.
func BMCAddress(text string) (string, error) {
	endpoint, refusal := spec.NewEndpoint(spec.EndpointFields{Address: spec.Some(text)})
	return endpoint.Address, withoutField(refusal)
}

// IsIPMI says whether a BMC's address is an IPMI one.
func IsIPMI(text string) bool {
	address, _ := BMCAddress(text)
	return spec.Endpoint{Address: address}.Protocol() == spec.IPMI
}

// ConsoleAddress is where a Redfish host's serial port is reached.
func ConsoleAddress(text string) (string, error) {
	endpoint, refusal := spec.NewEndpoint(spec.EndpointFields{Address: spec.Some("bmc"), Console: spec.Some(text)})
	return endpoint.Console, withoutField(refusal)
}

// BootAddress is an IP address, or a range of them.
func BootAddress(text string) (string, error) {
	prefix, err := spec.ParseBootAddress(text)
	return prefix.String(), err
}

// Requirement is one thing that is asked of a host's hardware.
func Requirement(text string) (string, error) {
	requirements, refusal := spec.ParseRequirements("", []string{text})
	if refusal != nil {
		return "", withoutField(refusal)
	}
	return requirements[0].String(), nil
}

// Script is an iPXE script.
func Script(text string) (string, error) {
	script, refusal := lifecycle.ParseScript("", text)
	return string(script), withoutField(refusal)
}

// Deadline is how long an install may take.
func Deadline(text string) (string, error) {
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 || duration > lifecycle.MaxProvisioningDeadline {
		return "", fmt.Errorf("must be a duration such as 90m or 2h, of at most %s", lifecycle.MaxProvisioningDeadline)
	}
	return duration.String(), nil
}

// PublicKey is one public key, with its comment.
func PublicKey(text string) (string, error) {
	key, err := sshkey.ParseOne(text)
	if err != nil {
		return "", err
	}
	return key.Line(), nil
}

// KeyOrName gives the name of a stored key, or the fingerprint of a public key, which no name looks like.
func KeyOrName(text string) (string, error) {
	if name, err := Name(strings.TrimSpace(text)); err == nil {
		return name, nil
	}
	key, err := sshkey.ParseOne(text)
	if err != nil {
		return "", err
	}
	return key.Fingerprint(), nil
}

// Arch is an image's architecture.
var Arch = imagefields.ParseArch

// Checksum is an image's.
var Checksum = imagefields.ParseChecksum

// TLSMode is how a BMC's certificate is trusted.
var TLSMode = OneOf(string(spec.TLSVerify), string(spec.TLSFirstUse), string(spec.TLSInsecure))
