package redfish

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"path"
	"sync/atomic"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// newImageClient shares nothing with the BMCs' transports, so no credential can reach an image's server.
func newImageClient(timeout time.Duration, limit *connectionLimit) *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			DialContext: limit.dialer(&net.Dialer{Timeout: timeout}), TLSHandshakeTimeout: timeout,
			DisableKeepAlives: true, DisableCompression: true,
		},
	}
}

// upload is a firmware image on its way from its server to a BMC.
type upload struct {
	io.Reader
	contentType string
	length      int64 // -1 if the image's server does not say
	source      *download
}

func (u *upload) close() { u.source.cancel(nil) }

// broken says why the download failed, if it did. The BMC then got a body that was cut short.
func (u *upload) broken() *failure { return u.source.failure.Load() }

// download gives up on a server that stalls, however long the whole transfer may take.
type download struct {
	ctx        context.Context
	cancel     context.CancelCauseFunc
	stallLimit time.Duration
	name       string
	body       io.Reader
	ended      bool
	failure    atomic.Pointer[failure]
}

var errStalled = errors.New("its server stopped answering")

func (d *download) watch() (stop func() bool) {
	return time.AfterFunc(d.stallLimit, func() { d.cancel(errStalled) }).Stop
}

func (d *download) Read(p []byte) (int, error) {
	// Once the BMC may have the whole image, nothing may call it cut short.
	if d.ended {
		return 0, io.EOF
	}
	defer d.watch()()
	n, err := d.body.Read(p)
	if d.ended = errors.Is(err, io.EOF); err != nil && !d.ended {
		d.failure.Store(d.failed(err))
	}
	return n, err
}

func (d *download) failed(err error) *failure {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	switch cause := context.Cause(d.ctx); {
	case errors.Is(cause, errStalled):
		err = cause
	case cause != nil:
		return fail(driver.Temporary, "the transfer of the image %s was broken off", d.name)
	}
	return fail(driver.Refused, "Reeve cannot fetch the image %s to push it to the BMC: %s",
		d.name, spec.Printable(err.Error(), maxQuoteBytes))
}

func (v *conversation) openImage(uri string, wrapping *form, maxBytes int64) (*upload, *failure) {
	address, err := url.Parse(uri)
	if err != nil {
		return nil, failPermanently(driver.Refused, "the image's URI is not a URL")
	}
	d := &download{stallLimit: v.client.timeout, name: address.Scheme + "://" + address.Host + address.EscapedPath()}
	d.ctx, d.cancel = context.WithCancelCause(v.ctx)
	length, err := d.start(v.client.images, uri)
	var f *failure
	switch {
	case err != nil:
		f = d.failed(err)
	case length == 0:
		f = fail(driver.Refused, "the image %s is empty", d.name)
	case maxBytes > 0 && length > maxBytes:
		f = failPermanently(driver.Refused, "the image %s has %d bytes, and the BMC takes at most %d",
			d.name, length, maxBytes)
	}
	if f != nil {
		d.cancel(nil)
		return nil, f
	}
	image := &upload{Reader: d, contentType: "application/octet-stream", length: length, source: d}
	if wrapping != nil {
		image.wrapIn(wrapping, path.Base(address.Path))
	}
	return image, nil
}

func (d *download) start(client *http.Client, uri string) (length int64, err error) {
	r, err := http.NewRequestWithContext(d.ctx, http.MethodGet, uri, nil)
	if err != nil {
		return 0, err
	}
	defer d.watch()()
	response, err := client.Do(r)
	if err != nil {
		return 0, err
	}
	context.AfterFunc(d.ctx, func() { _ = response.Body.Close() })
	if response.StatusCode != http.StatusOK {
		return 0, errors.New("its server answered " + response.Status)
	}
	d.body = response.Body
	return response.ContentLength, nil
}
