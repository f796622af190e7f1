package download

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

const maxRedirects = 10

// response is a body that gives up on a silent server. Time in which nobody reads does not count.
type response struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	silence *time.Timer
	body    io.ReadCloser
	// unframed is set if only the end of the connection marks the end of the body.
	unframed bool
}

func (r *response) Read(p []byte) (int, error) {
	r.silence.Reset(maxSilence)
	n, err := r.body.Read(p)
	r.silence.Stop()
	return n, r.explain(err)
}

func (r *response) explain(err error) error {
	if err != nil && r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	return err
}

func (r *response) close() {
	r.silence.Stop()
	r.cancel(nil)
	if r.body != nil {
		r.body.Close()
	}
}

// request sets f.response to one that goes on at f's offset.
func (f *File) request() error {
	r := &response{}
	r.ctx, r.cancel = context.WithCancelCause(f.ctx)
	r.silence = time.AfterFunc(maxSilence, func() { r.cancel(errSilent) })
	f.response = r

	// With an encoding named, Go does not unpack the body, whose digest would then be another.
	header := http.Header{"Accept-Encoding": {"identity"}, "User-Agent": {"reeve-agent"}}
	if f.Offset() > 0 {
		header.Set("Range", fmt.Sprintf("bytes=%d-", f.Offset()))
		if f.validator != "" {
			header.Set("If-Range", f.validator)
		}
	}
	request := &http.Request{Method: http.MethodGet, URL: f.url, Header: header}
	answer, err := f.client.Do(request.WithContext(r.ctx)) //nolint:bodyclose // r.close does
	if err != nil {
		return r.explain(err)
	}
	r.silence.Stop()
	r.body = answer.Body
	r.unframed = answer.ContentLength < 0 && answer.ProtoMajor == 1 && len(answer.TransferEncoding) == 0

	var start int64
	switch status := answer.StatusCode; {
	case status == http.StatusOK:
		// The server may ignore ranges, or be another mirror with a validator of its own. Whether it still has the
		// same file is for the digest to say.
		f.size.Store(answer.ContentLength)
		f.validator = validator(answer.Header)
	case status == http.StatusPartialContent && f.Offset() > 0:
		_, err := fmt.Sscanf(answer.Header.Get("Content-Range"), "bytes %d-", &start)
		if err != nil || start < 0 || start > f.Offset() {
			return errWrongRange
		}
	case status == http.StatusRequestedRangeNotSatisfiable && f.Offset() > 0:
		r.unframed = false
		return io.EOF
	default:
		return statusError(status)
	}
	_, err = io.CopyN(io.Discard, r, f.Offset()-start)
	return err
}

// validator leaves out a weak ETag, which If-Range does not take.
func validator(header http.Header) string {
	if tag := header.Get("ETag"); tag != "" && !strings.HasPrefix(tag, "W/") {
		return tag
	}
	return header.Get("Last-Modified")
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	// It would give the first URL's query to the next server.
	next.Header.Del("Referer")
	if len(earlier) > maxRedirects {
		return errRedirects
	}
	return nil
}
