// Package network brings up the interface over which the agent reaches Reeve, and keeps its DHCP lease.
package network
