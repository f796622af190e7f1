package download

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"

	"example.com/reeve/boot/agent/protocol"
)

var (
	errSilent     = fmt.Errorf("the server sent nothing for %.0f seconds", maxSilence.Seconds())
	errWrongRange = errors.New("the server sent another range than was asked for")
	errRedirects  = fmt.Errorf("it redirects more than %d times", maxRedirects)
)

type statusError int

func (s statusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", int(s), http.StatusText(int(s)))
}

func (s statusError) temporary() bool {
	return s >= 500 || s == http.StatusRequestTimeout || s == http.StatusTooManyRequests
}

// failure says what err means for the tenant, should it be the last try.
func (f *File) failure(err error) *protocol.Failure {
	status, answered := errors.AsType[statusError](err)
	certificate, distrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case status == http.StatusNotFound || status == http.StatusGone:
		return protocol.Fail(protocol.ImageNotFound, "there is no image at %s: %v; check the URL", f.name, status)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return protocol.Fail(protocol.ImageUnreachable,
			"access to %s was refused: %v; check that the URL's password or signature is right and has not expired",
			f.name, status)
	case answered && !status.temporary(), errors.Is(err, errRedirects), errors.Is(err, http.ErrSchemeMismatch):
		return protocol.Fail(protocol.ImageUnreachable, "cannot fetch %s: %s; check the URL", f.name, reason(err))
	case distrusted:
		return protocol.Fail(protocol.ImageUnreachable,
			"cannot fetch %s: its certificate is not trusted (%v); use one from a public authority, or plain HTTP",
			f.name, certificate.Err)
	case f.Offset() == 0:
		return protocol.FailRetryable(protocol.ImageUnreachable,
			"cannot fetch %s in %d tries: %s; check that the host's network reaches it", f.name, maxTries, reason(err))
	}
	return protocol.FailRetryable(protocol.DownloadCut,
		"the download of %s broke off after %d bytes, and %d tries did not finish it: %s",
		f.name, f.Offset(), maxTries, reason(err))
}

// reason passes on only errors that cannot quote a URL. Those of net/http do, and a redirect's too.
func reason(err error) string {
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Error()
	}
	if status, ok := errors.AsType[statusError](err); ok {
		return status.Error()
	}
	for _, known := range []error{errSilent, errWrongRange, errRedirects, http.ErrSchemeMismatch} {
		if errors.Is(err, known) {
			return known.Error()
		}
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return "the server did not answer in time"
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return "the server closed the connection"
	}
	return "the server's answer could not be read"
}
