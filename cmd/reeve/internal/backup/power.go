package backup

import (
	"context"

	"golang.org/x/sync/errgroup"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

const (
	concurrentReads = 256
	maxProblemBytes = 300
)

// ComparePower reads each host's BMC once, and notes the hosts that are not as the backup has them.
func (r *Report) ComparePower(ctx context.Context, drivers driver.Picker) {
	findings := make([]Finding, len(r.hosts))
	var reads errgroup.Group
	reads.SetLimit(concurrentReads)
	for i := range r.hosts {
		reads.Go(func() error {
			findings[i] = readPower(ctx, drivers, &r.hosts[i])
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

func readPower(ctx context.Context, drivers driver.Picker, host *lifecycle.Host) Finding {
	finding := findingOf(host)
	access := host.Access(spec.HostTarget)
	var reading driver.Reading
	bmc, err := drivers.Pick(access.Endpoint)
	if err == nil && access.SystemURI == "" {
		var system driver.System
		system, err = bmc.Identify(ctx, access)
		access.SystemURI, access.Pin = system.URI, system.Pin
	}
	if err == nil {
		reading, err = bmc.Read(ctx, access)
	}
	serial := host.Hardware.Of(spec.HostTarget).Serial
	switch {
	case err != nil:
		finding.Problem = spec.Printable(err.Error(), maxProblemBytes)
	case serial != "" && reading.Serial != "" && spec.Printable(reading.Serial, spec.MaxLabelValueLength) != serial:
		finding.Problem = "another machine is behind its BMC's address now"
	default:
		finding.PowerNow = reading.Power
	}
	return finding
}

// differs also counts a host that matches its last reading but not its desired state, since a resume would switch it.
func differs(host *lifecycle.Host, now driver.PowerState) bool {
	if host.Power != driver.PowerUnknown && host.Power != now {
		return true
	}
	return host.Holder() == lifecycle.HolderPowerManager && !host.Maintenance &&
		(host.DesiredPower == spec.DesiredOn && now == driver.Off || host.DesiredPower == spec.DesiredOff && now == driver.On)
}
