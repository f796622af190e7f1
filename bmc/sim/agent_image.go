package sim

import (
	"bufio"
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
)

// download is an image on its way, of which nothing is kept.
type download struct {
	io.Reader
	io.Closer
	os string
	// size is negative if the server has not said.
	size int64
}

func (a *agent) install(ctx context.Context, job imageJob) error {
	m := a.m
	if job.Arch != "" && job.Arch != a.arch() {
		return failForGood("wrong-architecture", "the image is for %s, and the machine is %s", job.Arch, a.arch())
	}
	seed, err := m.fetchSeed(ctx, job.SeedURL)
	if err != nil {
		return failForNow("agent-error", "%v", err)
	}
	image, err := a.open(ctx, job.URL)
	if err != nil {
		return err
	}
	defer func() { _ = image.Close() }()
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
	if err := a.write(ctx, image, job.Checksum); err != nil {
		return err
	}
	if err := a.announce(ctx, agentReport{Phase: phaseFinishing, RootDisk: &root}); err != nil {
		return err
	}
	installed := agentReport{Phase: phaseInstalled, Percent: 100, RootDisk: &root}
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

// open never names the URL, which may hold a secret.
func (a *agent) open(ctx context.Context, address string) (*download, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, failForGood("image-unreachable", "the image's URL cannot be read")
	}
	// The digest is that of the file as it is served.
	req.Header.Set("Accept-Encoding", "identity")
	resp, err := a.m.config.Client.Do(req)
	if err != nil {
		return nil, failForNow("image-unreachable", "the image's server cannot be reached: %v", errors.Unwrap(err))
	}
	body := bufio.NewReader(resp.Body)
	head, _ := body.Peek(512) // A short file has a short head, and a cut shows again later.
	switch status := statusError(resp.StatusCode); {
	case status.refuses():
		err = failForGood("image-not-found", "the image's server answers %v", status)
	case status != http.StatusOK:
		err = failForNow("image-unreachable", "the image's server answers %v", status)
	case strings.HasPrefix(string(head), "<"):
		err = failForGood("not-a-disk-image", "the file is a web page, and not a disk image")
	}
	if err != nil {
		_ = resp.Body.Close()
		return nil, err
	}
	image := &download{Reader: body, Closer: resp.Body, os: path.Base(req.URL.Path), size: resp.ContentLength}
	if rest, simulated := strings.CutPrefix(string(head), osImageHead); simulated {
		image.os, _, _ = strings.Cut(rest, "\n")
	}
	return image, nil
}

func (a *agent) write(ctx context.Context, image *download, checksum string) error {
	algorithm, _, _ := strings.Cut(checksum, ":")
	digest := sha256.New()
	if algorithm == "sha512" {
		digest = sha512.New()
	}
	if err := a.advance(ctx, func(percent int) error {
		part := io.LimitReader(image, image.size/4)
		if percent == 100 {
			part = image
		}
		_, err := io.Copy(digest, part)
		switch {
		case err != nil || percent == 50 && a.m.strikes(ctx, DownloadCut):
			return failForNow("download-cut", "the download broke off, and could not be resumed")
		case percent == 50 && a.m.strikes(ctx, DiskWriteFails):
			return failForGood("disk-error", "writing the root disk: input/output error")
		}
		return nil
	}); err != nil {
		return err
	}
	if got := fmt.Sprintf("%s:%x", algorithm, digest.Sum(nil)); got != checksum {
		return failForGood("wrong-digest", "the image has the checksum %s, and not %s", got, checksum)
	}
	return nil
}
