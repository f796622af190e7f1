package machine

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"strings"

	"example.com/reeve/boot/agent/protocol"
)

// kernelLine is what the agent was booted with.
type kernelLine struct {
	words []string
	// url ends in a slash, and server is its HOST:PORT.
	url, server string
	// bootMAC is empty if the line does not name the interface that booted.
	bootMAC string
	// bootPortOnly leaves the other ports down.
	bootPortOnly bool
}

// parseKernelLine quotes nothing in its error, since the URL holds a token.
func parseKernelLine(text string) (kernelLine, error) {
	line := kernelLine{words: strings.Fields(text)}
	for _, word := range line.words {
		switch name, value, _ := strings.Cut(word, "="); name {
		case protocol.URLParameter:
			line.url = value
		case protocol.PortsParameter:
			line.bootPortOnly = value == "boot"
		case protocol.InterfaceParameter:
			if mac, err := net.ParseMAC(strings.TrimPrefix(value, "01-")); err == nil {
				line.bootMAC = mac.String()
			}
		}
	}
	address, err := url.Parse(line.url)
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return line, errors.New("the kernel line has no " + protocol.URLParameter + "=http://...; only Reeve boots the agent")
	}
	port := "80"
	if address.Scheme == "https" {
		port = "443"
	}
	line.url = strings.TrimSuffix(line.url, "/") + "/"
	line.server = net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), port))
	return line, nil
}
