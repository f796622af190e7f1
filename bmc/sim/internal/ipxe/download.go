package ipxe

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	// maxScript is how much of a script is kept, and headBytes how much of any other file.
	maxScript, headBytes = 4 << 20, 16
	// tcpTimeout bounds a download that has no --timeout.
	tcpTimeout = 2 * time.Minute
)

func resolve(base *url.URL, ref string) (*url.URL, errno) {
	// iPXE reads whatever precedes a colon as the scheme, even in a query.
	if scheme, _, found := strings.Cut(ref, ":"); found && scheme != "http" {
		return nil, errScheme
	}
	address, err := base.Parse(strings.ReplaceAll(ref, " ", "%20"))
	if err != nil {
		return nil, errInvalid
	}
	return address, check(address.Scheme == "http", errScheme)
}

// download obeys Retry-After without end, unless there is a timeout. The timeout itself is not
// scaled like a sleep, because the server at the other end runs in real time.
func (in *interpreter) download(ctx context.Context, address *url.URL, timeout time.Duration) ([]byte, errno) {
	if in.Fetching != nil {
		in.Fetching(address.String())
	}
	for waited := time.Duration(0); ; {
		data, retryAfter, code := in.get(ctx, address, cmp.Or(timeout, tcpTimeout))
		if retryAfter == 0 {
			return data, code
		}
		in.pause(ctx, time.Duration(retryAfter)*in.Second)
		waited += time.Duration(retryAfter) * time.Second
		if timeout > 0 && waited >= timeout {
			return nil, errTimedOut
		}
	}
}

func (in *interpreter) get(
	ctx context.Context, address *url.URL, timeout time.Duration,
) (data []byte, retryAfter int, code errno) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, 0, errInvalid
	}
	maps.Copy(req.Header, in.Header)
	req.Header.Set("User-Agent", "iPXE/1.0.0+ (simulated)")
	resp, err := in.Client.Do(req)
	if err != nil {
		return nil, 0, networkErrno(err)
	}
	defer func() { _ = resp.Body.Close() }()
	if data, err = receive(resp.Body); err != nil {
		return nil, 0, networkErrno(err)
	}
	code = httpErrno(resp.StatusCode)
	if seconds, err := strconv.Atoi(resp.Header.Get("Retry-After")); err == nil && code != 0 {
		retryAfter = max(seconds, 1)
	}
	return data, retryAfter, code
}

// receive takes the whole file, as iPXE does, and keeps only what a machine needs of it.
func receive(body io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, headBytes))
	if err != nil {
		return nil, err
	}
	if !isScript(data) {
		_, err = io.Copy(io.Discard, body)
		return data, err
	}
	rest, err := io.ReadAll(io.LimitReader(body, maxScript))
	return append(data, rest...), err
}

func networkErrno(err error) errno {
	if errors.Is(err, context.DeadlineExceeded) {
		return errTimedOut
	}
	return errRefused
}
