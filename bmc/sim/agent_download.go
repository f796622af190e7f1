package sim

import (
	"bufio"
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"hash"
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
	// qcow2 cannot be streamed, so all of it is fetched and checked before a disk is touched.
	qcow2 bool

	checksum string
	digest   hash.Hash
}

// open never names the URL, which may hold a secret.
func (a *agent) open(ctx context.Context, job imageJob) (*download, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, job.URL, nil)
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
	image := &download{
		Reader: body, Closer: resp.Body, os: path.Base(req.URL.Path), size: resp.ContentLength,
		qcow2: strings.HasPrefix(string(head), qcow2Magic), checksum: job.Checksum, digest: sha256.New(),
	}
	if strings.HasPrefix(job.Checksum, "sha512:") {
		image.digest = sha512.New()
	}
	if _, rest, simulated := strings.Cut(string(head), osImageHead); simulated {
		image.os, _, _ = strings.Cut(rest, "\n")
	}
	return image, nil
}

// receive reads the quarter of an image that ends at percent, and after the last checks the digest.
func (a *agent) receive(ctx context.Context, image *download, percent int) error {
	part := io.LimitReader(image, image.size/4)
	if percent == 100 {
		part = image
	}
	if _, err := io.Copy(image.digest, part); err != nil || percent == 50 && a.m.strikes(ctx, DownloadCut) {
		return failForNow("download-cut", "the download broke off, and could not be resumed")
	}
	algorithm, _, _ := strings.Cut(image.checksum, ":")
	if got := fmt.Sprintf("%s:%x", algorithm, image.digest.Sum(nil)); percent == 100 && got != image.checksum {
		return failForGood("wrong-digest", "the image has the checksum %s, and not %s", got, image.checksum)
	}
	return nil
}
