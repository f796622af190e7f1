package download

import (
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"example.com/reeve/boot/agent/protocol"
)

const (
	// maxTries is how many requests in a row may fail. The waits between them double from firstWait.
	maxTries  = 6
	firstWait = time.Second
	// A download has its tries back once it has gained this much, so one that only trickles does end.
	minGain = 1 << 20
	// maxSilence is how long a server may keep a read waiting.
	maxSilence = time.Minute
)

// File is a download. It ends with io.EOF only if its digest is right.
type File struct {
	ctx    context.Context
	client http.Client
	url    *url.URL
	// name is the URL without its secrets.
	name string

	algorithm, want string
	digest          hash.Hash

	response *response
	// size is -1 if the server has not said.
	size atomic.Int64
	// validator tells the server which version of the file a range must come from.
	validator string
	offset    atomic.Int64

	failures int
	failedAt int64
	// unframedEnd is where the last response ended that had no way to tell its end from a cut.
	unframedEnd int64
	err         error
}

// Open makes the first request. The download lasts until ctx ends or it is closed.
func Open(ctx context.Context, client *http.Client, address, checksum string) (*File, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return nil, protocol.Fail(protocol.ImageUnreachable, "the image's URL is not an http or https URL")
	}
	f := &File{ctx: ctx, client: *client, url: parsed, name: PrintableURL(address), unframedEnd: -1}
	f.client.CheckRedirect = checkRedirect
	f.size.Store(-1)
	f.algorithm, f.want, _ = strings.Cut(checksum, ":")
	switch f.algorithm {
	case "sha256":
		f.digest = sha256.New()
	case "sha512":
		f.digest = sha512.New()
	default:
		return nil, protocol.Fail(protocol.WrongDigest, "the image's checksum must begin with sha256: or sha512:")
	}
	for f.response == nil && f.err == nil {
		f.handleOutcome(f.request())
	}
	if f.err != nil {
		return nil, f.err
	}
	return f, nil
}

// PrintableURL leaves out the user and the query, which may hold a secret.
func PrintableURL(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return "the image"
	}
	return (&url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: parsed.Path}).String()
}

// Size is the file's length, or -1 if the server has not said.
func (f *File) Size() int64 { return f.size.Load() }

// Offset is how much has been read. It may be called during a Read.
func (f *File) Offset() int64 { return f.offset.Load() }

func (f *File) Read(p []byte) (n int, err error) {
	for n == 0 && len(p) > 0 && f.err == nil {
		if f.response == nil {
			f.handleOutcome(f.request())
			continue
		}
		n, err = f.response.Read(p)
		f.digest.Write(p[:n])
		f.offset.Add(int64(n))
		f.handleOutcome(err)
	}
	if n > 0 {
		return n, nil
	}
	return 0, f.err
}

// Finish reads what is left, and returns nil if the whole file has come with the right digest.
func (f *File) Finish() error {
	_, err := io.Copy(io.Discard, f)
	return err
}

// Close ends the request that is under way.
func (f *File) Close() {
	if f.response != nil {
		f.response.close()
		f.response = nil
	}
}

// handleOutcome follows each request and read. After an error the download has ended, or is ready for a request.
func (f *File) handleOutcome(err error) {
	if err == nil {
		return
	}
	unframed := f.response != nil && f.response.unframed
	f.Close()
	if err == io.EOF { //nolint:errorlint // a wrapped one is a connection that closed before its answer
		got := hex.EncodeToString(f.digest.Sum(nil))
		switch {
		case got == f.want:
			f.err = io.EOF
			return
		case f.Offset() < f.Size():
			err = io.ErrUnexpectedEOF
		case unframed && f.Size() < 0 && f.unframedEnd != f.Offset():
			// Only a second response that ends at the same byte shows that this was no cut.
			f.unframedEnd, err = f.Offset(), io.ErrUnexpectedEOF
		default:
			f.err = protocol.Fail(protocol.WrongDigest,
				"%s has the digest %s:%s, not %[2]s:%[4]s; give the checksum of the file as it is served, still packed",
				f.name, f.algorithm, got, f.want)
			return
		}
	}
	f.err = f.waitToRetry(f.failure(err))
}

func (f *File) waitToRetry(failure *protocol.Failure) error {
	if f.Offset()-f.failedAt >= minGain {
		f.failures, f.failedAt = 0, f.Offset()
	}
	f.failures++
	switch {
	case f.ctx.Err() != nil:
		return context.Cause(f.ctx)
	case !failure.Retryable || f.failures == maxTries:
		return failure
	}
	select {
	case <-time.After(firstWait << (f.failures - 1)):
		return nil
	case <-f.ctx.Done():
		return context.Cause(f.ctx)
	}
}
