package sim

import (
	"context"
	"fmt"
)

func (a *agent) install(ctx context.Context, job imageJob) error {
	m := a.m
	if job.Arch != "" && job.Arch != a.arch() {
		return failForGood("wrong-architecture", "the image is for %s, and the machine is %s", job.Arch, a.arch())
	}
	seed, err := m.fetchSeed(ctx, job.SeedURL)
	if err != nil {
		return failForNow("agent-error", "%v", err)
	}
	image, err := a.open(ctx, job)
	if err != nil {
		return err
	}
	defer func() { _ = image.Close() }()
	if image.qcow2 {
		if err := a.downloadWhole(ctx, image); err != nil {
			return err
		}
	}
	disks := a.disks(false)
	root, err := chooseRoot(disks, job, image.size)
	if err != nil {
		return err
	}

	if err := a.announce(ctx, agentReport{Phase: phaseWriting, Disks: disks, RootDisk: &root}); err != nil {
		return err
	}
	a.print(ctx, fmt.Sprintf("writing %s to %s", image.os, root.Name))
	m.do(ctx, func() { m.disk.drives[root.drive] = drive{data: image.os} })
	if err := a.write(ctx, image); err != nil {
		return err
	}
	if err := a.announce(ctx, agentReport{Phase: phaseFinishing, RootDisk: &root, ImageBytes: image.size}); err != nil {
		return err
	}
	installed := agentReport{Phase: phaseInstalled, Percent: 100, RootDisk: &root, Facts: a.facts(disks)}
	m.do(ctx, func() {
		os := &installation{name: image.os, seed: seed, broken: m.bmc.faults.strikes(DiskDoesNotBoot)}
		m.disk.root, m.disk.drives[root.drive].os = root.drive, os
		m.disk.installs++
		if first := m.firstBootable(); first != nil && first != os {
			installed.Warnings = []string{"Another disk has a boot sector, and the firmware may start it first."}
		}
	})
	if !m.config.UEFI {
		installed.BIOSDrive = 0x80 + root.drive
	}
	a.print(ctx, "installed "+image.os)
	return a.announce(ctx, installed)
}

func (a *agent) downloadWhole(ctx context.Context, image *download) error {
	if err := a.announce(ctx, agentReport{Phase: phaseDownloading}); err != nil {
		return err
	}
	for percent := 25; percent <= 100; percent += 25 {
		sleep(ctx, a.m.config.Timing.Install/4)
		if err := a.receive(ctx, image, percent); err != nil {
			return err
		}
		a.setPercent(percent)
	}
	return nil
}

func (a *agent) write(ctx context.Context, image *download) error {
	return a.advance(ctx, func(percent int) error {
		switch {
		case percent == 50 && a.m.strikes(ctx, DiskWriteFails):
			return failForGood("disk-error", "writing the root disk: input/output error")
		case image.qcow2:
			return nil
		}
		return a.receive(ctx, image, percent)
	})
}
