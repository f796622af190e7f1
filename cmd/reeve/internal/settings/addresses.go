package settings

import (
	"net"
	"net/url"
	"os"

	"example.com/reeve/cmd/reeve/internal/datadir"
)

// Announcement tells clients on this machine how to reach the API that listens on addr.
func (s *Settings) Announcement(addr net.Addr) datadir.Server {
	return datadir.Server{URL: s.apiURL(addr, "127.0.0.1"), Token: s.AdminToken, CertFile: s.APITLSCertFile}
}

// PeerURL is where other nodes reach the API that listens on addr.
func (s *Settings) PeerURL(addr net.Addr) string {
	if s.AdvertiseURL != "" {
		return s.AdvertiseURL
	}
	host, err := os.Hostname()
	if err != nil {
		host = "localhost"
	}
	return s.apiURL(addr, host)
}

// apiURL puts anyHost in place of an address that stands for every interface.
func (s *Settings) apiURL(addr net.Addr, anyHost string) string {
	address := url.URL{Scheme: "http", Host: addr.String()}
	if s.APITLSCertFile != "" {
		address.Scheme = "https"
	}
	if net.ParseIP(address.Hostname()).IsUnspecified() {
		address.Host = net.JoinHostPort(anyHost, address.Port())
	}
	return address.String()
}
