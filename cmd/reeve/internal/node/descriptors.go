package node

import (
	"fmt"
	"log/slog"
	"syscall"

	"example.com/reeve/actors/console"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc"
)

// Limits on open files.
const (
	// minDescriptors leaves every part of the node a few.
	minDescriptors = 256
	// lowDescriptors is where a large site's ordinary work starts to queue.
	lowDescriptors = 16_384
	// usualDescriptors carries 8,000 streams of one tenant, 4,500 booting machines and 1,000 recorded consoles.
	usualDescriptors = 20_000
	// ampleDescriptors gives every part all that it can use.
	ampleDescriptors = 65_536
	// reservedDescriptors are for the database, the listening sockets, name lookups and files that are open briefly.
	reservedDescriptors = 96
)

// descriptors is how many open files each part of the node may have.
type descriptors struct{ api, boot, downloads, tftp, redfish, ipmi, consoles, peers int }

// splitDescriptors gives the API what the other parts leave. Each of those has a number at usualDescriptors, and grows
// from there to what the node's memory can carry at ampleDescriptors. Below, it shrinks in proportion.
func splitDescriptors(limit int) descriptors {
	free := limit - reservedDescriptors
	part := func(least, usual, most int) int {
		if limit <= usualDescriptors {
			return max(usual*free/(usualDescriptors-reservedDescriptors), least)
		}
		// The runtime may leave the soft limit one below the hard one.
		return min(usual+(most-usual)*(limit-usualDescriptors)/(ampleDescriptors-1-usualDescriptors), most)
	}
	d := descriptors{
		boot: part(16, 4560, 10_240), downloads: part(4, 300, 1800), tftp: part(2, 256, 512),
		redfish: part(16, 2048, 8192), ipmi: part(16, 880, 8192), consoles: part(11, 1160, console.MaxSessions),
		peers: part(3, 200, 1200),
	}
	// Seven eighths of this, which is what its callers share, hold all the waits and streams that the API allows.
	const mostForAPI = 24_000
	d.api = min(free-d.boot-d.downloads-d.tftp-d.redfish-d.ipmi-d.consoles-d.peers, mostForAPI)
	return d
}

func (d descriptors) bmcSockets() bmc.MaxConnections {
	return bmc.MaxConnections{spec.Redfish: d.redfish, spec.IPMI: d.ipmi}
}

// planDescriptors splits the process's limit, which the Go runtime has raised to the hard limit or one below it.
func planDescriptors(log *slog.Logger) (descriptors, error) {
	var limits syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limits); err != nil {
		return descriptors{}, fmt.Errorf("reading the limit on open files: %w", err)
	}
	advice := fmt.Sprintf("raise the hard limit to %[1]d or more, with LimitNOFILE=%[1]d in a systemd unit, "+
		"--ulimit nofile=%[1]d for a container, or `ulimit -n %[1]d` in a shell", ampleDescriptors)
	if limits.Max < minDescriptors {
		return descriptors{}, fmt.Errorf("the limit on open files is %d, and Reeve needs at least %d; %s",
			limits.Max, minDescriptors, advice)
	}
	d := splitDescriptors(int(min(limits.Cur, ampleDescriptors)))
	if limits.Max < lowDescriptors {
		log.Warn("the limit on open files is low, so this node takes few connections; "+advice, "limit", limits.Max,
			"api_connections", d.api, "boot_connections", d.boot, "downloads", d.downloads, "bmc_connections", d.redfish,
			"ipmi_sockets", d.ipmi, "serial_consoles", d.consoles)
	}
	return d, nil
}
