package run

import (
	"context"
	"net/http"

	"example.com/reeve/boot/agent/disk"
	"example.com/reeve/boot/agent/download"
	"example.com/reeve/boot/agent/efi"
	"example.com/reeve/boot/agent/image"
	"example.com/reeve/boot/agent/protocol"
)

// install does all that can fail for a reason of the job's own before it touches the disk.
func (s *session) install(ctx context.Context, job protocol.ImageJob) error {
	if job.Arch != "" && job.Arch != s.Arch {
		return protocol.Fail(protocol.WrongArch, "the image is for %s, and the machine is %s", job.Arch, s.Arch)
	}
	seed, err := s.fetchSeed(ctx, job.SeedURL)
	if err != nil {
		return err
	}
	// A hint that matches nothing need not wait for a download.
	if _, _, err := s.chooseRoot(ctx, job, 0); err != nil {
		return err
	}
	source, err := s.openImage(ctx, job)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := source.CheckMachine(image.Machine{Arch: s.Arch, Firmware: s.Firmware}); err != nil {
		return err
	}
	root, disks, err := s.chooseRoot(ctx, job, source.MinDiskBytes(seed))
	if err != nil {
		return err
	}
	if err := source.CheckDisk(root.Bytes, root.SectorSize, seed); err != nil {
		return err
	}
	installed := protocol.Report{Phase: protocol.Installed, Percent: 100, RootDisk: &root}
	if s.Firmware == protocol.BIOS {
		installed.BIOSDrive = s.Disks.BIOSDrive(root)
	}

	if err := s.reporter.ask(ctx, protocol.Report{Phase: protocol.Writing, Disks: disks, RootDisk: &root}); err != nil {
		return err
	}
	s.log.Info("Writing the image to " + disk.Describe(root))
	if installed.Warnings, err = s.write(ctx, source, root, seed); err != nil {
		return err
	}
	for _, warning := range installed.Warnings {
		s.log.Warn(warning)
	}
	s.log.Info("The image is installed")
	diskMayCome := s.diskMayCome(job.Expected)
	if installed.Facts = s.lastFacts(ctx); installed.Facts != nil && diskMayCome {
		installed.Facts.Disks = nil
	}
	return s.reporter.ask(ctx, installed)
}

func (s *session) fetchSeed(ctx context.Context, seedURL string) (seed image.Seed, err error) {
	s.Console.HideToken(seedURL)
	for name, content := range map[string]*[]byte{
		"meta-data": &seed.MetaData, "user-data": &seed.UserData,
		"vendor-data": &seed.VendorData, "network-config": &seed.NetworkConfig,
	} {
		if err := s.client.retry(ctx, func() (err error) {
			*content, err = s.client.do(ctx, http.MethodGet, seedURL+name, nil)
			return err
		}); err != nil {
			return seed, protocol.FailRetryable(protocol.AgentError, "the seed's %s cannot be fetched: %v", name, err)
		}
	}
	return seed, nil
}

// chooseRoot also gives all disks.
func (s *session) chooseRoot(
	ctx context.Context, job protocol.ImageJob, needed int64,
) (root protocol.Disk, disks []protocol.Disk, err error) {
	disks, err = s.awaitDisks(ctx, func(present []protocol.Disk) string {
		// The second choice follows a first, which has waited for the last disk.
		if last := job.LastDisk; needed == 0 && last != nil && disk.Matches(*last, job.RootDisk) &&
			len(disk.Missing([]protocol.Disk{*last}, present)) > 0 {
			return disk.Describe(*last) + ", where the last image went"
		}
		if _, err := s.Disks.ChooseRoot(present, job, needed); err != nil {
			return "a disk that fits"
		}
		return ""
	})
	if err == nil {
		root, err = s.Disks.ChooseRoot(disks, job, needed)
	}
	return root, disks, err
}

func (s *session) openImage(ctx context.Context, job protocol.ImageJob) (*image.Image, error) {
	s.log.Info("Fetching " + download.PrintableURL(job.URL))
	downloading := false
	return image.Open(ctx, image.Source{
		URL: job.URL, Checksum: job.Checksum, Client: &http.Client{Transport: s.Network}, MemoryLimit: s.FreeMemory(),
		Progress: func(percent int) {
			if !downloading {
				downloading = true
				s.reporter.enter(protocol.Report{Phase: protocol.Downloading})
			}
			s.reporter.progress(percent)
		},
	})
}

func (s *session) write(
	ctx context.Context, source *image.Image, root protocol.Disk, seed image.Seed,
) (warnings []string, err error) {
	file, err := s.Disks.Open(root, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	result, err := source.Write(ctx, image.Job{
		Target:  image.Target{File: file, Bytes: root.Bytes, SectorSize: root.SectorSize},
		Machine: image.Machine{Arch: s.Arch, Firmware: s.Firmware}, Seed: seed, Progress: s.reporter.progress,
		BeforeBootable: func(ctx context.Context) error {
			return s.reporter.ask(ctx, protocol.Report{Phase: protocol.Finishing, RootDisk: &root, ImageBytes: source.Size()})
		},
	})
	if err != nil {
		return nil, err
	}
	warnings = append(result.Warnings, s.Disks.Leftovers(root)...)
	if result.Loader != nil {
		if warning := efi.AddEntry(s.EFIVariables, *result.Loader); warning != "" {
			warnings = append(warnings, warning)
		}
	}
	return warnings, nil
}
