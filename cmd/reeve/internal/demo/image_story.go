package demo

import (
	"context"
	"fmt"
	"strings"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

func imageInstall(ctx context.Context, s *scene) ([]check, error) {
	var image wire.ImageFields
	image.URL, image.Checksum = sim.OSImage(s.images, tenantOS)
	s.act("add the image %q, by its URL and checksum", tenantOS)
	if _, err := s.api.Images("").Put(ctx, tenantOS, image); err != nil {
		return nil, err
	}
	instance, err := s.create(ctx, "web", wire.InstanceFields{Image: tenantOS})
	if err != nil {
		return nil, err
	}
	s.say(reeve, "", fmt.Sprintf("%s is at %s, and has posted %d SSH host keys", instance.Name, instance.LastSeenAddress,
		len(instance.SSHHostKeys)))
	return append(judgeInstall(instance, 1, s.machine.Status(), s.machine.Disk()),
		judgeHostKeys(instance.SSHHostKeys, s.machine.SSH().HostKeys)), nil
}

// showProgress adds a bar to the timeline whenever Reeve tells of a new percent.
func (s *scene) showProgress(now *wire.Progress) {
	const percentPerCell = 5
	if now == nil || now.Percent == 0 || now.Phase != "writing" || *now == s.progress {
		return
	}
	s.progress = *now
	done := now.Percent / percentPerCell
	bar := strings.Repeat("█", done) + strings.Repeat("░", 100/percentPerCell-done)
	s.say(reeve, cyan, fmt.Sprintf("%s %s %d%%", now.Phase, bar, now.Percent))
}
