package node

import (
	"fmt"
	"log/slog"
	"syscall"

	"example.com/reeve/actors/console"
	"example.com/reeve/actors/spec"
)

// Limits on open files.
const (
	// minDescriptors leaves every part of the node a few.
	minDescriptors = 256
	// lowDescriptors is where a large site's ordinary work starts to queue.
	lowDescriptors = 16_384
	// ampleDescriptors gives every part all that it can use.
	ampleDescriptors = 65_536
	// reservedDescriptors are for the database, the listening sockets, name lookups and files that are open briefly.
	reservedDescriptors = 96
)

// descriptors is how many open files each part of the node may have. The driver of each protocol has bmcs.
type descriptors struct{ api, boot, downloads, tftp, bmcs, consoles, peers int }

// splitDescriptors gives each part a percentage, up to what the node's memory can carry, and the API what is left.
func splitDescriptors(limit int) descriptors {
	free := limit - reservedDescriptors
	part := func(percent, most int) int { return min(free*percent/100, most) }
	d := descriptors{
		boot: part(23, 10_240), downloads: part(3, 1800), tftp: part(2, 512), bmcs: part(13, 8192), peers: part(2, 1200),
		consoles: part(7, console.MaxSessions),
	}
	// Seven eighths of this, which is what its callers share, hold all the waits and streams that the API allows.
	const mostForAPI = 24_000
	d.api = min(free-d.boot-d.downloads-d.tftp-len(spec.Protocols)*d.bmcs-d.consoles-d.peers, mostForAPI)
	return d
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
			"api_connections", d.api, "boot_connections", d.boot, "downloads", d.downloads, "bmc_connections", d.bmcs,
			"serial_consoles", d.consoles)
	}
	return d, nil
}
