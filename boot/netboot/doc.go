// Package netboot takes a registered machine from its firmware to Reeve's
// entry script, with proxyDHCP and TFTP. It runs beside the site's own DHCP
// server and hands out no addresses.
package netboot
