package backup

import (
	"context"

	"golang.org/x/sync/errgroup"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
)

const (
	concurrentReads = 256
	maxProblemBytes = 300
)

// ComparePower reads each host's BMC once, and notes the hosts that are not as the backup has them.
func (r *Report) ComparePower(ctx context.Context, bmc actors.BMCReader) {
	findings := make([]Finding, len(r.hosts))
	var reads errgroup.Group
	reads.SetLimit(concurrentReads)
	for i := range r.hosts {
		reads.Go(func() error {
			findings[i] = readPower(ctx, bmc, &r.hosts[i])
			return nil
		})
	}
	_ = reads.Wait() // Failures are findings.
	r.PowerChecked = true
	for i, finding := range findings {
		switch {
		case finding.Problem != "":
			r.Unread = append(r.Unread, finding)
		case differs(&r.hosts[i], finding.PowerNow):
			r.PowerDiffers = append(r.PowerDiffers, finding)
		}
	}
}

func readPower(ctx context.Context, bmc actors.BMCReader, host *lifecycle.Host) Finding {
	finding := findingOf(host)
	access := host.Access(lifecycle.HostTarget)
	var reading lifecycle.Reading
	var err error
	if access.SystemURI == "" {
		var system lifecycle.System
		system, err = bmc.Identify(ctx, access)
		access.SystemURI, access.Pin = system.URI, system.Pin
	}
	if err == nil {
		reading, err = bmc.Read(ctx, access)
	}
	serial := host.Hardware.Of(lifecycle.HostTarget).Serial
	switch {
	case err != nil:
		finding.Problem = lifecycle.Printable(err.Error(), maxProblemBytes)
	case serial != "" && reading.Serial != "" && lifecycle.Printable(reading.Serial, lifecycle.MaxLabelValueLength) != serial:
		finding.Problem = "another machine is behind its BMC's address now"
	default:
		finding.PowerNow = reading.Power
	}
	return finding
}

// differs also counts a host that matches its last reading but not its desired state, since a resume would switch it.
func differs(host *lifecycle.Host, now lifecycle.PowerState) bool {
	if host.Power != lifecycle.PowerUnknown && host.Power != now {
		return true
	}
	return host.Holder() == lifecycle.HolderPowerManager && !host.Maintenance &&
		(host.DesiredPower == lifecycle.DesiredOn && now == lifecycle.Off || host.DesiredPower == lifecycle.DesiredOff && now == lifecycle.On)
}
