package image

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"example.com/reeve/boot/agent/protocol"
)

// breakingServer cuts its first answer short. Unless it recovers, it cuts all others before their first byte.
type breakingServer struct {
	file     []byte
	after    int64
	recovers bool
}

func (s breakingServer) RoundTrip(request *http.Request) (*http.Response, error) {
	recorded := httptest.NewRecorder()
	http.ServeContent(recorded, request, "", time.Time{}, bytes.NewReader(s.file))
	response := recorded.Result()
	if request.Header.Get("Range") != "" {
		if s.recovers {
			return response, nil
		}
		s.after = 0
	}
	cut := io.MultiReader(io.LimitReader(response.Body, s.after), iotest.ErrReader(io.ErrUnexpectedEOF))
	response.Body = io.NopCloser(cut)
	return response, nil
}

func TestACutDownloadIsResumedOrCalledCut(t *testing.T) {
	t.Parallel()
	raw := debian().make(t)
	for name, file := range map[string][]byte{
		"raw": raw, "zstd": run(t, raw, "zstd"), "gzip": run(t, raw, "gzip", "-1"), "xz": run(t, raw, "xz", "-0"),
		"qcow2": convert(t, raw, "-O", "qcow2"),
	} {
		source := serve(t, file)
		for _, server := range []breakingServer{
			{file, 20, false}, {file, int64(len(file) - 1), false}, {file, int64(len(file) * 9 / 10), true},
		} {
			synctest.Test(t, func(t *testing.T) {
				source.Client = &http.Client{Transport: server}
				disk := newRecorder(12*mib, 512)
				err := installOn(t, disk, source, uefi)
				if server.recovers {
					if err != nil || !bytes.Equal(disk.content[mib:8*mib], raw[mib:8*mib]) {
						t.Errorf("%s was not resumed: %v", name, err)
					}
					return
				}
				failure, ok := errors.AsType[*protocol.Failure](err)
				if !ok || failure.Cause != protocol.DownloadCut || !failure.Retryable || disk.hasTable() {
					t.Errorf("%s, cut after %d bytes: %#v; a table is there: %t", name, server.after, err, disk.hasTable())
				}
			})
		}
	}
}
